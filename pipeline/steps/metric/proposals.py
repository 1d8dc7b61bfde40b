"""Tries changes to the metric on the whole data, and writes up the first that works."""

import itertools
from dataclasses import dataclass, replace

from ...measure.means import Calibration
from ...plan.target import metrics_of
from ...plan.target_text import replacement
from ...prepare import Examples
from ...tally.slices import WHOLE, Slicing
from ...tally.tagging import with_tags
from ..models.comparisons import Compared, compare_models
from ..models.fairness import Fairness
from ..models.metrics import Measured, measure_models
from ..night import Night
from .changes import Change, Search
from .conflicts import Conflicts, conflicts_of
from .gates import covers
from .requirements import is_better_in_quality, propose_requirement

MOST_TRIALS = 5


@dataclass(frozen=True)
class _Trial(Night):
    """The night under another config, cut down to what the gates and preferences read."""

    changed: dict[str, Examples]

    @property
    def datasets(self) -> dict[str, Examples]:
        return self.changed

    def segments(self) -> dict[str, dict[str, str]]:
        return {name: columns for name, columns in super().segments().items() if self._is_gated(name)}

    def slicings(self, examples: Examples) -> list[Slicing]:
        return [
            slicing
            for slicing in super().slicings(examples)
            if slicing is WHOLE or ((last := slicing.slices[-1]) and self._is_gated(last.segment))
        ]

    def _is_gated(self, segment: str) -> bool:
        return any(covers(gate, segment) for gate in self.config.gates)


def advise(
    night: Night, measured: Measured, compared: Compared, fairness: Fairness, conflicts: Conflicts
) -> tuple[str, str | None]:
    """What to do, and the TOML for it where a change was found to work."""
    assert night.judged
    search = Search(night, measured, compared, night.judged, conflicts)
    if search.barred >= set(search.models):
        return (
            "Every model misses a gate that another passes, so no metric can help. Mend a model, or a gate.",
            None,
        )
    gate = propose_requirement(night, measured, compared, fairness, conflicts, conflicts.wanted)
    by_gate = gate and (f"{gate.words} Paste this at the end of the config.", gate.toml)
    if by_gate and not is_better_in_quality(night, compared, conflicts.wanted):
        return by_gate
    for change in itertools.islice(search.changes(), MOST_TRIALS):
        trial = _trial(night, night.judged, change)
        changed, remeasured = trial.datasets[night.judged.name], measure_models(trial)
        left = conflicts_of(trial, remeasured, compare_models(trial, remeasured), fairness)
        if not left.wanted and search.agrees(remeasured.badness(changed), left.barred(search.models)):
            toml, where = replacement(night.config, change.config)
            values = remeasured.values(changed)
            shown = [
                name for name in remeasured.ranking(changed) if any(name in pair for pair in conflicts.wanted)
            ]
            unit = trial.primary.unit.apart(*(values[name].value for name in shown))
            result = ", ".join(f"{unit.value(values[name].value)} for {name}" for name in shown)
            return (
                f"{change.words}. Measured that way, {trial.unit().named(trial.primary.name)} ranks the models "
                f"as wanted: {result}. {where}",
                toml,
            )
    if by_gate:
        return by_gate
    if barred_favourites := [better for better, _ in conflicts.held if better in search.barred]:
        return (
            f"Users prefer {barred_favourites[0]}, but it misses a gate that a rival passes, and no metric was found "
            "to agree with both. Mend the model, or the gate."
        ), None
    return (
        "No single change of a weight, a cost or the primary metric ranks the models as wanted. Find what sets them "
        "apart with `boresight mistakes`, and tag it.",
        None,
    )


def _trial(night: Night, judged: Examples, change: Change) -> Night:
    config, task = change.config, night.plan.task
    metrics, primary = metrics_of(config, task)
    read = {primary.name, *(gate.metric for gate in config.gates)}
    # The step that measures makes `calibration` as it goes.
    needed = tuple(metric for metric in metrics if metric.name in read or isinstance(metric, Calibration))
    changed = {}
    for examples in night.datasets.values() if config.gates else [judged]:
        tagged = with_tags(examples.whole, change.tags)
        spelled = {name.casefold(): name for name in tagged.tags}
        changed[examples.name] = replace(
            tagged,
            weights={spelled.get(name.casefold(), name): w for name, w in config.metric.weights.items()},
            costs=task.cost_matrix(config.metric.costs, examples.classes),
        ).seen_by(primary)
    plan = replace(night.plan, config=config, metrics=needed, primary=primary)
    return _Trial(plan, night.prepared, night.date, changed)
