"""A dataset's joined ids: the outcome of each, and how much each model filled in."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from ..engines import Engine
from ..inputs.spec import OutputColumn
from ..plan import DatasetPlan
from ..tasks import JoinedModel, Task
from .settle import Settler
from .votes import Votes


class ModelColumns(NamedTuple):
    """A model's columns in the joined table."""

    name: str
    number: int
    outputs: list[OutputColumn]
    added: list[str]
    """By the task's SQL."""
    mark: str | None = None
    """A column that is null where it did not score the example, if its outputs do not show that."""

    @property
    def given(self) -> list[str]:
        """It scored the examples that have any of these."""
        return [self.mark] if self.mark else [column.alias for column in self.counted]

    @property
    def counted(self) -> list[OutputColumn]:
        """`squares` stands for the probabilities, which may be many."""
        return [column for column in self.outputs if column.kind != "p"]


@dataclass(frozen=True)
class Joined:
    table: str
    """The rows of `sql/prepare/sorted.sql`."""
    flags: list[str]
    """The tags that came from files."""
    models: list[JoinedModel]
    ids: Counter[str]
    """By outcome."""
    rows: dict[str, Counter[str]]
    """Each input's rows, by the outcome of their id."""
    settlers: dict[str, Settler]
    votes: Votes | None = None

    @property
    def n(self) -> int:
        """The ids that are examples."""
        return self.ids["used"] + self.ids["unlabelled"]


def summarise(
    engine: Engine,
    task: Task,
    dataset: DatasetPlan,
    joined: str,
    models: Sequence[ModelColumns],
    flags: list[str],
    settlers: dict[str, Settler],
) -> Joined:
    table = engine.view(
        "prepare/sorted",
        joined=joined,
        models=[(model.number, model.given) for model in models],
        measurable=task.measurable,
        has_where="keep" in dataset.late,
        weights=dataset.weights,
    )
    outputs = [column for model in models for column in model.counted]
    overview = engine.collect(
        "prepare/overview",
        joined=table,
        inputs=list(dataset.inputs),
        models=[model.number for model in models],
        outputs=[column.alias for column in outputs],
        scores=[column.alias for column in outputs if column.kind == "score"],
    )

    def by_outcome(column: str) -> Counter[str]:
        return Counter(dict(overview.select("outcome", column).rows()))

    examples = overview.filter(pl.col("outcome").is_in(["used", "unlabelled"]))
    rows = {name: by_outcome(f"n_{name}") for name in dataset.inputs}
    return Joined(
        table, flags, [_model(model, examples) for model in models], by_outcome("n"), rows, settlers
    )


def _model(model: ModelColumns, overview: pl.DataFrame) -> JoinedModel:
    n = int(overview[f"n_scored_{model.number}"].sum())
    return JoinedModel(
        name=model.name,
        number=model.number,
        n=n,
        columns=(f"scored_{model.number}", *(column.alias for column in model.outputs), *model.added),
        complete=frozenset(c.kind for c in model.counted if overview[f"n_{c.alias}"].sum() == n),
        scores_in_unit=not any(
            overview[f"beyond_{c.alias}"].any() for c in model.counted if c.kind == "score"
        ),
    )
