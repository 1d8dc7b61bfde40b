"""A model, as the examples of one dataset hold it."""

from dataclasses import dataclass, field

from ..measure.metric import Metric

LONE_MODEL = "model"
"""The name of a project's only model, where nothing names it."""


@dataclass(frozen=True)
class Model:
    """What a model gave in one dataset. Its columns end in `_{number}`."""

    name: str
    number: int
    n: int
    """The examples that it scored."""
    predicts: bool
    """It has `predicted`: a class's number, or a quantity."""
    scores: bool
    """It has `score`: for the positive class; or for the predicted one, with `p_0`, `p_1` and so on."""
    probabilities: bool
    """Its scores are probabilities."""
    score_columns: dict[int, str] = field(default_factory=dict, compare=False)
    """By the number of a class, the column that ranks the examples for it. Empty without scores."""

    @property
    def output_columns(self) -> tuple[str, ...]:
        """The model's columns that a sample needs."""
        columns = [self.column("scored")]
        if self.predicts:
            columns.append(self.column("predicted"))
        if self.scores:
            columns.append(self.column("score"))
        return tuple(dict.fromkeys([*columns, *self.score_columns.values()]))

    def column(self, name: str) -> str:
        return f"{name}_{self.number}"

    def sql(self, term: str) -> str:
        """A metric's term, for this model."""
        return term.format(m=f"_{self.number}")

    def lacks(self, metric: Metric) -> str | None:
        """Why the model cannot have the metric, if it cannot."""
        if metric.needs == "prediction" and not self.predicts:
            return "its scores are not all in [0, 1]: set `threshold`, or declare them as columns.probability"
        if metric.needs in ("score", "probability") and not self.scores:
            return "the model gives no scores"
        if metric.needs == "probability" and not self.probabilities:
            return "the scores are not probabilities"
        return None
