"""A model in one dataset: in its staged rows, once they are joined, and in its examples."""

from dataclasses import dataclass, field

from ... import sql
from ..inputs.spec import OutputColumn, OutputKind
from ..measure.metric import Metric

LONE_MODEL = "model"
"""The name of a project's only model, where nothing names it."""


@dataclass(frozen=True)
class StagedModel:
    name: str
    number: int
    code: int | None
    """What its rows hold in `model`; None where every row is its own."""
    outputs: list[OutputColumn]

    def rows_in(self, staged: str) -> str:
        """Its rows of a table of staged predictions."""
        return (
            staged if self.code is None else sql.subquery("prepare/of_model", staged=staged, code=self.code)
        )


@dataclass(frozen=True)
class JoinedModel:
    name: str
    number: int
    n: int
    """The examples that it scored."""
    columns: tuple[str, ...]
    complete: frozenset[OutputKind]
    """The outputs that it gave for every example that it scored."""
    scores_in_unit: bool
    """Whether no score lies outside [0, 1]."""


@dataclass(frozen=True)
class Model:
    """What a model gave in one dataset. Its columns end in `_{number}`."""

    name: str
    number: int
    n: int
    """The examples that it scored."""
    predicts: bool
    """It has `predicted`: a class's number, or a quantity."""
    scores: bool = False
    """It has `score`: for the positive class; or for the predicted one, with `p_0`, `p_1` and so on."""
    probabilities: bool = False
    """Its scores are probabilities."""
    only_confidence: bool = False
    """Its `score` is the probability of the predicted class, and it gives none for the other classes."""
    score_columns: dict[int, str] = field(default_factory=dict, compare=False)
    """By the number of a class, the column that ranks the examples for it. Empty without scores."""
    threshold: float | None = None
    """What makes its predictions from its scores, where it does not give them all."""
    measure_columns: tuple[str, ...] = ()
    """Its value of each measure."""
    without: dict[int, str] = field(default_factory=dict, compare=False)
    """By a measure's number, why it has no value of that."""

    @property
    def answer_columns(self) -> list[str]:
        """Whether it scored the example, and whichever it has of a prediction and one score."""
        columns = [self.column("scored")]
        if self.predicts:
            columns.append(self.column("predicted"))
        if self.scores:
            columns.append(self.column("score"))
        return columns

    @property
    def output_columns(self) -> tuple[str, ...]:
        """The model's columns that a sample needs."""
        return tuple(
            dict.fromkeys([*self.answer_columns, *self.score_columns.values(), *self.measure_columns])
        )

    @property
    def has_calibration(self) -> bool:
        return self.probabilities or self.only_confidence

    def column(self, name: str) -> str:
        return f"{name}_{self.number}"

    def sql(self, term: str) -> str:
        """A metric's term, for this model."""
        return term.format(m=f"_{self.number}")

    def lacks(self, metric: Metric) -> str | None:
        """Why the model cannot have the metric, if it cannot."""
        if metric.measure is not None:
            return self.without.get(metric.measure)
        if metric.needs == "prediction" and not self.predicts:
            return "its scores are not all in [0, 1]: set `threshold`, or declare them as columns.probability"
        if metric.needs in ("score", "probability", "confidence") and not self.scores:
            return "the model gives no scores"
        if metric.needs in ("score", "probability") and self.only_confidence:
            return "the model gives a probability for the predicted class alone"
        if metric.needs in ("probability", "confidence") and not self.has_calibration:
            return "the scores are not probabilities"
        return None
