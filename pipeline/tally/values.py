"""Tallies of a measure's values, for percentiles: exact up to a million examples, and in narrow bins beyond."""

from collections import defaultdict
from collections.abc import Sequence

from ..measure.metric import Metric
from ..measure.percentiles import Percentile
from ..measure.tallies import Spread
from ..prepare import Examples, Model
from .ranks import EXACT
from .slices import Grain, Slice

RATIO = 1.001
"""Of the largest size in a bin to the smallest. A percentile is then off by at most a thousandth of itself."""


def spreads_of(
    examples: Examples, model: Model, metrics: Sequence[Metric], grain: Grain
) -> dict[Slice, dict[int, Spread]]:
    """By slice and measure, for the measures that have percentiles among these metrics."""
    found: dict[Slice, dict[int, Spread]] = defaultdict(dict)
    for measure in dict.fromkeys(metric.source for metric in metrics if isinstance(metric, Percentile)):
        frame = examples.engine.collect(
            "tally/values",
            sliced=grain.view(examples),
            model=model.number,
            value=model.column(measure.value),
            ratio=RATIO if examples.n_labelled > EXACT else None,
        ).sort("value", "cell")
        columns = [frame[name].to_numpy() for name in Spread._fields]
        for slice, rows in grain.split(frame["cell"].to_numpy()):
            found[slice][measure.number] = Spread(*(column[rows] for column in columns))
    return found
