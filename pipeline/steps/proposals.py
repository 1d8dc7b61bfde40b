"""Tries changes to the metric on the whole data, and writes up the first that works."""

import itertools
from dataclasses import dataclass, field, replace

from ...checks.findings import figure
from ...checks.gates import outclassed
from ..measure.means import Calibration
from ..plan.target import metrics_of
from ..plan.target_text import replacement
from ..prepare import Examples
from ..tally.slices import WHOLE, Slicing
from ..tally.tagging import with_tags
from .changes import Change, Search
from .comparisons import compare_models, ranking
from .conflicts import Conflicts, conflicts_of, overall_values
from .gates import covers
from .metrics import measure_models
from .study import Study

MOST_TRIALS = 5


@dataclass
class _Trial(Study):
    """The study under another config, cut down to what the gates and preferences read."""

    changed: dict[str, Examples] = field(default_factory=dict)

    @property
    def datasets(self) -> dict[str, Examples]:
        return self.changed

    def segments(self) -> dict[str, dict[str, str]]:
        return {name: columns for name, columns in super().segments().items() if self._is_gated(name)}

    def slicings(self, examples: Examples) -> list[Slicing]:
        return [
            slicing
            for slicing in super().slicings(examples)
            if slicing is WHOLE or any(self._is_gated(one.segment) for one in slicing.slices[-1:] if one)
        ]

    def _is_gated(self, segment: str) -> bool:
        return any(covers(gate, segment) for gate in self.config.gates)


def advise(study: Study, examples: Examples, conflicts: Conflicts) -> tuple[str, str | None]:
    """What to do, and the TOML for it where a change was found to work."""
    search = Search(study, examples, conflicts)
    if search.barred >= set(search.models):
        return (
            "Every model misses a gate that another passes, so no metric can help. Mend a model, or a gate.",
            None,
        )
    for change in itertools.islice(search.changes(), MOST_TRIALS):
        trial = _tried(study, examples, change)
        changed, metric = trial.datasets[examples.name], trial.primary
        values, left = overall_values(trial, changed, metric.name), conflicts_of(trial, changed)
        barred = {name for name in search.models if any(outclassed(name, left.gates, search.models))}
        if not left.wanted and search.agrees({name: metric.badness(v) for name, v in values.items()}, barred):
            toml, where = replacement(study.config, change.config)
            shown = [
                name for name in ranking(trial, changed) if any(name in pair for pair in conflicts.wanted)
            ]
            result = ", ".join(f"{name} {figure(values[name], 4)}" for name in shown)
            return f"{change.words}. Recomputed that way, {metric.name} agrees: {result}. {where}", toml
    if barred_favourites := [better for better, _ in conflicts.held if better in search.barred]:
        return (
            f"Users prefer {barred_favourites[0]}, but it misses a gate that a rival passes, and no metric was found "
            "to agree with both. Mend the model, or the gate."
        ), None
    return (
        "No one tag's weight, slice to tag, cost or other primary metric was found to bring agreement. Find what "
        "sets the models apart with `boresight mistakes`, and tag it.",
        None,
    )


def _tried(study: Study, judged: Examples, change: Change) -> Study:
    config, task = change.config, study.plan.task
    metrics, primary = metrics_of(config, task)
    read = {primary.name, *(gate.metric for gate in config.gates)}
    # The step that measures fills `calibration` as it goes.
    needed = tuple(metric for metric in metrics if metric.name in read or isinstance(metric, Calibration))
    plan = replace(study.plan, config=config, metrics=needed, primary=primary)
    trial = _Trial(plan, study.prepared, study.date, study.definition, None)
    for examples in study.labelled if config.gates else [judged]:
        tagged = with_tags(examples, change.tags)
        spelled = {name.casefold(): name for name in tagged.tags}
        trial.changed[examples.name] = replace(
            tagged,
            weights={spelled.get(name.casefold(), name): w for name, w in config.metric.weights.items()},
            costs=task.cost_matrix(config.metric.costs, examples.classes),
        )
    measure_models(trial)
    compare_models(trial)
    return trial
