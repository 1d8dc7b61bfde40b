"""What the `drift` table says, as findings. Drift alone is a warning: only its effect on the metric is a verdict."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from .figures import SHARE, counted, listed, percents, rough_percent
from .findings import Action, Finding

RESAMPLE = Action("resample", "Run `boresight resample` for dev and test sets that match production.")
RESAMPLE_AFRESH = Action(
    "resample",
    "Run `boresight resample` for dev and test sets drawn from production alone: no column explains this, "
    "so old examples cannot stand in.",
    reuse=False,
)
POOL = Action("split", "Pool the sets and split them again, with `boresight split`.")
SEE_DRIFT = "See what it does to the metric with `boresight drift`."
MOST_SLICE_FINDINGS = 5


class Growth(NamedTuple):
    """The values of a column whose share differs most between two datasets."""

    values: str
    """In words that follow "it is"."""
    before: float
    after: float


class ColumnDrift(NamedTuple):
    """A row of `drift`."""

    reference: str
    dataset: str
    segment: str
    slice: str
    slice_keys: str
    column_name: str
    method: str = ""
    n_reference: int = 0
    n: int = 0
    reference_share: float = 1.0
    share: float = 1.0
    distance: float | None = None
    psi: float | None = None
    js_distance: float | None = None
    p_value: float | None = None
    p_adjusted: float | None = None
    drifted: bool | None = None
    reason: str | None = None

    def tested(self, p_value: float | None, min_n: int) -> "ColumnDrift":
        """With the p-value, unless a side has too few values to go by."""
        fewest, name = min((self.n_reference, self.reference), (self.n, self.dataset))
        if p_value is None or fewest < min_n:
            return self._replace(reason=f"too little data: {name} has {counted(fewest, 'value')}")
        return self._replace(p_value=p_value)

    def judged(self, p_adjusted: float | None, alpha: float, min_drift: float) -> "ColumnDrift":
        """A column has drifted when its shift is both significant and large."""
        if p_adjusted is None:
            return self
        is_large = round(max(self.distance or 0, self.psi or 0), 12) >= min_drift
        return self._replace(p_adjusted=p_adjusted, drifted=p_adjusted < alpha and is_large)


def drifted(
    rows: Sequence[ColumnDrift],
    of_production: bool,
    growth_of: Callable[[ColumnDrift], Growth | None] = lambda _: None,
) -> Iterator[Finding]:
    """From one pair's rows: each column that drifted, then the slices in which another did, the furthest first."""
    flagged = sorted((row for row in rows if row.drifted), key=lambda row: -round(row.distance or 0, 9))
    overall: dict[str, ColumnDrift] = {}
    for row in flagged:
        if row.segment == "all":
            overall.setdefault(row.column_name, row)
    within = [row for row in flagged if row.column_name not in overall][:MOST_SLICE_FINDINGS]
    action = SEE_DRIFT if of_production else POOL
    for row in [*overall.values(), *within]:
        finding = Finding(
            "drift",
            "warn",
            _described(row, growth_of(row)),
            action,
            row.dataset,
            column_name=row.column_name,
            value=row.distance,
        )
        yield finding if row.segment == "all" else finding.on(row)


def afresh(finding: Finding) -> Finding:
    """The finding as it stands where only outputs or class shares have moved, and no column says which examples fit."""
    if isinstance(finding.action, Action) and finding.action.command == "resample":
        return replace(finding, action=RESAMPLE_AFRESH)
    return finding


def _described(row: ColumnDrift, growth: Growth | None) -> str:
    column = repr(row.column_name)
    if growth:
        now, then = percents(growth.after, growth.before)
        return (
            f"{column} has shifted: it is {growth.values} in {now} of {row.dataset}, against {then} of "
            f"{row.reference}."
        )
    where = "" if row.segment == "all" else f" where {row.segment} is {row.slice}"
    if row.method == "nulls":
        return (
            f"{column} is missing more often in one of {row.reference} and {row.dataset}{where}, "
            f"by {SHARE.difference(row.distance)}."
        )
    return f"{column} has shifted from {row.reference} to {row.dataset}{where}: {_to_match(row, 'values')}."


def _to_match(row: ColumnDrift, things: str) -> str:
    """Each distance is a lower bound on the share that would have to change."""
    return f"at least {rough_percent(row.distance or 0)} of the {things} would have to change for the two to match"


def jointly(
    row: ColumnDrift, columns: Sequence[str], of_production: bool, model: str | None = None
) -> Finding:
    """`model` is the one on whose traffic the drift shows, if it does not on all examples."""
    told = f"{model}'s traffic in {row.dataset}" if model else row.dataset
    message = (
        f"{told} holds other kinds of example than {row.reference}, mostly in {listed(map(repr, columns))}: "
        f"{_to_match(row, 'examples')}."
    )
    action = SEE_DRIFT if of_production else POOL
    return Finding(
        "joint_drift", "warn", message, action, row.dataset, column_name=columns[0], value=row.distance
    )
