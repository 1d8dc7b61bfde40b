"""A feature or an output that the pipeline has broken. New sets would only make the fault look normal."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from .figures import PLAIN, percent, percents, rough_percent
from .findings import Finding, OfSlice

MOST_SET_ASIDE = 0.2
"""An output is broken once it is invalid in this share of production's rows."""


class Place(NamedTuple):
    """Where a fault was found."""

    reference: str
    dataset: str
    column: str
    model: str | None = None
    """Whose output the column is, if it is one."""
    slice: OfSlice | None = None

    @property
    def words(self) -> str:
        within = f" where {self.slice.segment} is {self.slice.slice}" if self.slice else ""
        return f"{self.dataset}{within}"


def piled_up(place: Place, kind: str, value: str | float | None, before: float, after: float) -> Finding:
    """`kind` is `null`, `placeholder` or `constant`. `before` and `after` are the value's shares."""
    what = {"null": "has gone missing", "constant": "has turned constant"}.get(
        kind, "has turned into a placeholder"
    )
    now, then = percents(after, before)
    message = (
        f"{place.column!r} {what}: it is {_shown(value)} in {now} of {place.words}, against {then} of "
        f"{place.reference}."
    )
    return _finding(place, message, after)


def default_or_slice(place: Place, value: str | float | None, before: float) -> Finding:
    message = (
        f"{place.column!r} is {_shown(value)} throughout {place.words}, against {percent(before)} of "
        f"{place.reference}. That may be a default written over it, or a real change in the traffic: no other "
        "column tells which."
    )
    action = "Check what writes it. If the traffic has changed, list the column under `segments`."
    return Finding(
        "constant_column",
        "warn",
        message,
        action,
        place.dataset,
        column_name=place.column,
        evidence_for="unchecked",
    )


def _shown(value: str | float | None) -> str:
    if value is None:
        return "null"
    return repr(value[:60]) if isinstance(value, str) else PLAIN.in_full(value).cell(value)


def rescaled(place: Place, factor: float, offset: float, share: float) -> Finding:
    how = f"times about {PLAIN.cell(factor)}" if factor >= 1 else f"divided by about {PLAIN.cell(1 / factor)}"
    if offset:
        how += f", {'plus' if offset > 0 else 'minus'} {PLAIN.cell(abs(offset))}"
    which = "its values" if share > 0.95 else f"about {rough_percent(share)} of its values"
    message = f"{place.column!r} has changed its unit: in {place.words}, {which} are those of {place.reference} {how}."
    return _finding(place, message, share)


def recoded(place: Place, old: str, new: str, share: float) -> Finding:
    message = (
        f"{place.column!r} has changed its codes: {percent(share)} of {place.words} has values such as {_shown(new)}, "
        f"where {place.reference} has ones such as {_shown(old)}."
    )
    return _finding(place, message, share)


def swapped(place: Place, other: str) -> Finding:
    message = (
        f"{place.column!r} has changed places with {other!r}: in {place.words}, it has the values that {other!r} "
        f"has in {place.reference}."
    )
    action = f"Mend the order of the columns in {place.dataset}: `boresight drift` shows the change."
    return _finding(place, message, 1.0, action)


def unbounded(place: Place, before: float, after: float) -> Finding:
    message = (
        f"{place.column!r} has changed its unit, as between probabilities and logits: it is below 0 or above 1 in "
        f"{percent(after)} of {place.words}, against {percent(before)} of {place.reference}."
    )
    return _finding(place, message, after)


def invalid_outputs(
    dataset: str, reasons: Mapping[tuple[str, str], int], rows: int, model: str | None = None
) -> Iterator[Finding]:
    """`reasons` counts the rows that were quarantined for an output, by column and reason."""
    if reasons and (count := sum(reasons.values())) >= MOST_SET_ASIDE * rows:
        column, reason = max(sorted(reasons), key=reasons.__getitem__)
        what = "gone missing" if reason == "is missing" else "turned invalid"
        whose = f"{model}'s predictions in {dataset}" if model else f"{dataset}'s predictions"
        message = (
            f"{column!r} has {what}: {percent(count / rows)} of {whose} have no usable output. "
            f"For {reasons[column, reason]:,} of them: {column!r} {reason}."
        )
        action = f"Mend what writes {column!r} in {dataset}: `boresight validate` shows the rows."
        yield Finding(
            "broken_column", "warn", message, action, dataset, model, column_name=column, value=count / rows,
            evidence_for="fix_pipeline",
        )  # fmt: skip


def _finding(place: Place, message: str, share: float, action: str = "") -> Finding:
    # An output breaks when the model's inputs do.
    source = (
        f"writes {place.column!r}"
        if place.model is None
        else f"feeds the model or writes its {place.column!r}"
    )
    action = action or (
        f"Mend what {source} in {place.dataset}: `boresight drift` shows the change. If it is meant, "
        "put the column under drift.ignore."
    )
    finding = Finding(
        "broken_column", "warn", message, action, place.dataset, place.model, column_name=place.column, value=share,
        evidence_for="fix_pipeline",
    )  # fmt: skip
    return finding.on(place.slice) if place.slice else finding
