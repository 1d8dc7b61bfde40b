"""How many examples it would take to tell two models apart. The decision, the findings and `compare` agree on it."""

from ....checks.decision import level_of
from ....checks.sets import Aim
from ....checks.values import Comparison
from ...prepare import Examples
from ...tally.slices import ALL
from ..night import Night
from .metrics import Measured


def is_nightly(night: Night, examples: Examples) -> bool:
    return examples.role == "production" or night.plan.datasets[examples.name].window is not None


def aim_of(night: Night, measured: Measured, examples: Examples, row: Comparison) -> Aim:
    """For an overall difference in the primary metric. What is too small to matter goes by the better model."""
    alarms = night.config.alarms
    scale = min(measured.scale(examples, model) for model in row.models)
    level = level_of(alarms.alpha, len(night.prepared.names.models), is_nightly(night, examples))
    return Aim(alarms.tolerance * scale, level)


def with_needed(night: Night, measured: Measured, examples: Examples, row: Comparison) -> Comparison:
    """The row with its count, if it is one that a decision could go by."""
    if (row.metric, row.segment) != (night.primary.name, ALL.segment) or row.low is None or row.high is None:
        return row
    if not row.models <= measured.values(examples).keys():
        return row
    aim = aim_of(night, measured, examples, row)
    sought, needed = aim.needs(row.n, (row.high - row.low) / 2, row.difference)
    return row._replace(n_needed=needed, difference_sought=sought)
