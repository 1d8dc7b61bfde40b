"""Which examples of a dataset have each measure, and what their values show of its scale."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from ..engines import Engine
from ..measure.measures import Measure, Seen
from ..plan import DatasetPlan
from ..plan.measures import Answer
from ..tasks import Model, Task
from .joined import Joined


@dataclass(frozen=True)
class Valued:
    """One measure in one dataset. The mappings are by the model's name."""

    measure: Measure
    n: int
    """The examples that some model has a value for."""
    is_expected: bool
    """Whether the dataset has values, or the columns for them and no reason to leave those empty."""
    uses_label: bool
    unlabelled: int
    """How many of them have no label."""
    is_sampled: bool
    """Whether `sample_weight` speaks of them. In production it speaks only of which examples got a label."""
    dropped: Mapping[str, int]
    """Those of them that a model scored, and has no value for."""
    lacking: Mapping[str, int]
    """Of all the examples that a model scored, those with a row that has no value."""
    reasons: Mapping[str, str]
    """Why a model has no value at all."""
    seen: Seen
    weightless: Mapping[str, int]
    """The human values that lack their `sample_weight`."""
    most_tries: int
    """Of one model at one example."""

    def is_like(self, n_labelled: int) -> bool:
        """Whether it is on the very examples that the task's own metrics are."""
        return self.n == n_labelled and not self.unlabelled and not any(self.dropped.values())


def valued_of(
    engine: Engine, task: Task, dataset: DatasetPlan, joined: Joined, models: Sequence[Model]
) -> Iterator[Valued]:
    for measure in task.measures:
        uses_label = measure.number in dataset.measures.using_label
        row = engine.collect(
            "prepare/measure_overview",
            joined=joined.table,
            measure=measure,
            models=[model.number for model in models],
            uses_label=uses_label,
            sample_weight="sample_weight" if "sample_weight" in dataset.weights else 1.0,
        ).row(0, named=True)
        having = [model for model in models if row[model.column("n_valued")]]
        reasons = {
            model.name: f"there is no value of {measure.name}" for model in models if model not in having
        }
        if uses_label and not joined.ids["used"]:
            reasons = dict.fromkeys(reasons, f"{measure.name} needs a label")
        for model in having:
            if not model.predicts and _uses_prediction(dataset, model, measure):
                reasons[model.name] = f"{measure.name} needs a prediction: set `threshold`"
        awaits_labels = (uses_label or measure.valued == task.measurable) and not joined.ids["used"]
        ends = (row.get(model.column(end)) for model in having for end in ("lowest_human", "highest_human"))
        humans = [end for end in ends if end is not None]
        yield Valued(
            measure=measure,
            n=row["n"],
            is_expected=dataset.measures.has(measure.number) and not awaits_labels,
            uses_label=uses_label,
            unlabelled=row["unlabelled"],
            is_sampled=not row["unsampled"] and not (row["unlabelled"] and dataset.role == "production"),
            dropped={model.name: row[model.column("n_dropped")] for model in models},
            lacking={model.name: row[model.column("n_lacking")] for model in models},
            reasons=reasons,
            seen=Seen(
                lowest=min((row[model.column("lowest")] for model in having), default=math.inf),
                highest=max((row[model.column("highest")] for model in having), default=-math.inf),
                is_pass_fail=not row["graded"],
                has_fractions=any(row[model.column("fractions")] for model in having),
                humans=(min(humans, default=math.inf), max(humans, default=-math.inf)),
            ),
            weightless={model.name: row.get(model.column("weightless"), 0) for model in models},
            most_tries=row["most_tries"] or 0,
        )


def _uses_prediction(dataset: DatasetPlan, model: Model, measure: Measure) -> bool:
    values = dataset.measures.values
    roots = values.get(model.name, values.get("", {}))[measure.number].roots()
    return any(isinstance(root, Answer) and root.key == "prediction" for root in roots)


def with_measures(model: Model, valued: Sequence[Valued]) -> Model:
    return replace(
        model,
        measure_columns=tuple(model.column(own.measure.value) for own in valued),
        without={own.measure.number: own.reasons[model.name] for own in valued if model.name in own.reasons},
    )
