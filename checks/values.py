"""The measurements that judges are given."""

from typing import Literal, NamedTuple

from .figures import Span, turned

Better = Literal["lower", "higher", "zero"]


class Value(NamedTuple):
    """A metric of one model on all the examples of a dataset."""

    dataset: str
    model: str
    metric: str
    value: float
    low: float | None
    high: float | None
    n: int


class Comparison(NamedTuple):
    """A row of `comparisons`: the first model's metric minus the second's."""

    dataset: str
    segment: str
    slice: str
    slice_keys: str
    metric: str
    model_a: str
    model_b: str
    paired: bool
    n: int
    difference: float
    low: float | None = None
    high: float | None = None
    p_value: float | None = None
    p_adjusted: float | None = None
    reason: str | None = None
    n_needed: int | None = None
    difference_sought: float | None = None

    @property
    def models(self) -> frozenset[str]:
        return frozenset((self.model_a, self.model_b))

    @property
    def gap(self) -> Span:
        """The difference and its interval, turned so that it is not below 0."""
        return turned((self.difference, self.low, self.high))

    def rival(self, model: str) -> str:
        return self.model_b if model == self.model_a else self.model_a

    def sign(self, model: str, better: Better) -> int:
        """What turns the difference into how much worse the model is.

        It is 0 where nearer zero is better, since a signed difference does not say which model is nearer.
        """
        worse = {"lower": 1, "higher": -1, "zero": 0}[better]
        return worse if model == self.model_a else -worse

    def behind(self, model: str, better: Better) -> float:
        return self.sign(model, better) * self.difference


def is_significant(p_value: float | None, alpha: float) -> bool:
    return p_value is not None and p_value < alpha
