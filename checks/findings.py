"""What every check returns."""

import datetime as dt
from dataclasses import dataclass, replace
from typing import Literal, Protocol

from .names import NAMES

Severity = Literal["info", "warn", "fail"]
Evidence = Literal["fix_pipeline", "change_metric", "change_sets", "inconclusive", "unchecked"]


class OfSlice(Protocol):
    @property
    def segment(self) -> str | None: ...
    @property
    def slice(self) -> str | None: ...
    @property
    def slice_keys(self) -> str | None: ...


@dataclass(frozen=True)
class Action:
    """Advice to make new sets. Other advice is plain text.

    Either kind names a command bare, in backticks, and `commands.Commands` gives it its options.
    """

    command: Literal["resample", "split"]
    words: str
    size: int | None = None
    """Of each new set; None for that of the old ones."""
    reuse: bool = True
    """Whether old examples can stand for production's that have the same columns."""

    def __str__(self) -> str:
        return self.words


@dataclass(frozen=True)
class LabelMore:
    """Advice to label more examples. `commands.Commands` writes it as `boresight sample`, with its options."""

    dataset: str
    size: int | None = None
    times: float = 1.0
    """With no `size`: how many times the labels that the dataset has."""
    compare: tuple[str, ...] = ()
    aside: str = ""
    """A sentence to follow the command."""
    otherwise: Action | None = None
    """What serves where no dataset has examples to label."""
    present: int = 0
    """The examples that the dataset has. `otherwise` serves only if production can fill larger sets."""

    def __str__(self) -> str:
        return f"Label more examples of {self.dataset}: `boresight sample` chooses them. {self.aside}".strip()


Advice = Action | LabelMore | str


@dataclass(frozen=True)
class Finding:
    """One row of the `findings` table.

    `evidence_for` is how a check speaks to the verdict: a reason to fix the pipeline or to change the metric or
    the sets, a reason why the run cannot tell, or (`unchecked`) something that there was no data to check.
    """

    check_name: str
    severity: Severity
    message: str
    action: Advice | None = None
    dataset: str | None = None
    model: str | None = None
    segment: str | None = None
    slice: str | None = None
    slice_keys: str | None = None
    column_name: str | None = None
    metric: str | None = None
    value: float | None = None
    bound: float | None = None
    evidence_for: Evidence | None = None
    proposal: str | None = None
    muted: bool = False
    mute_reason: str | None = None
    subject: str | None = None
    """What tells it from its check's other findings, where the fields above do not. It has no measured number."""
    cause: str | None = None
    first_seen: dt.date | None = None
    worsened_from: float | None = None
    """A check gives none of these three: `causes.py` and `continuity.py` do."""

    def __post_init__(self) -> None:
        if self.check_name not in NAMES:
            raise ValueError(f"Declare the check {self.check_name!r} in checks/names.py.")

    def on(self, where: OfSlice) -> "Finding":
        return replace(self, segment=where.segment, slice=where.slice, slice_keys=where.slice_keys)

    def row(self) -> dict[str, object]:
        return vars(self) | {"action": self.action and str(self.action)}
