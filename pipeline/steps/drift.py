"""Fills `drift` and `histograms`, column by column."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import polars as pl

from ..config import Alarms
from ..measure.columns import DriftColumn
from ..measure.comparisons import holm
from ..measure.distances import Levels, Numbers, Shift, Size, between_levels, between_nulls, between_numbers
from ..tally.distributions import EVERY, MOST_IN_SLICES, Population, Tallied, categories_of, knots_for
from ..tally.slices import ALL, MISSING, Slice, grains_of
from .pairs import Pair, Side
from .study import Study

MOST_TALLIED = 2_000_000
"""Rows of tallies that one job holds. Columns are taken a few at a time to keep to it."""
HEAVY = 600_000
"""Where one column's tallies have more rows, nothing runs beside them."""
MOST_IN_A_QUERY = 32
MOST_SLICED_BINS = 200_000
NOTHING = Levels({}, Size())

Row = dict[str, Any]
Wanted = dict[Side, set[DriftColumn]]
Tallies = dict[Side, dict[DriftColumn, Tallied]]


class Compared(NamedTuple):
    drift: list[Row]
    histograms: list[Row]


def measure_drift(study: Study, pairs: Sequence[Pair]) -> None:
    wanted: Wanted = {}
    for pair in pairs:
        for side in pair.sides:
            wanted.setdefault(side, set()).update(pair.columns)

    def compare(columns: Sequence[DriftColumn]) -> dict[Pair, Compared]:
        """Each dataset is scanned once for all its pairs."""
        is_text = columns[0].kind == "category"
        tallies = _categories(columns[0], wanted) if is_text else _numbers(pairs[0], columns, wanted)
        return {pair: _compared(study, pair, tallies) for pair in pairs}

    parts = study.prepared.engine.together(compare, list(_batches(pairs)), is_heavy(pairs))
    for pair in pairs:
        study.add("histograms", [row for part in parts for row in part[pair].histograms], **pair.names)
        found = [row for part in parts for row in part[pair].drift]
        slices = [ALL, *(one for slicing in pair.slicings() for one in slicing.slices)]
        places = {key: place for place, key in enumerate([*slices, *(one.name for one in pair.columns)])}
        found.sort(
            key=lambda row: (places[Slice(*(row[key] for key in Slice._fields))], places[row["column_name"]])
        )
        # The columns on all examples are one family of tests, and those within slices are another.
        for overall in (True, False):
            flag([row for row in found if (row["segment"] == ALL.segment) == overall], study.config.alarms)
        study.add("drift", found, **pair.names)


def flag(family: Sequence[Row], alarms: Alarms) -> None:
    """A shift is flagged when it is both significant and large."""
    for row, adjusted in zip(family, holm([row.get("p_value") for row in family]), strict=True):
        if adjusted is not None:
            large = round(max(row["distance"], row.get("psi", 0)), 12) >= alarms.min_drift
            row.update(p_adjusted=adjusted, drifted=adjusted < alarms.alpha and large)


def is_heavy(pairs: Sequence[Pair]) -> bool:
    return _rows_a_column(pairs) > HEAVY


def _rows_a_column(pairs: Sequence[Pair]) -> int:
    sides = {side for pair in pairs for side in pair.sides}
    return sum(MOST_SLICED_BINS if side.population.is_large else side.population.n for side in sides)


def _batches(pairs: Sequence[Pair]) -> Iterator[list[DriftColumn]]:
    """Columns of text one by one, and the others a few at a time."""
    columns = list(dict.fromkeys(column for pair in pairs for column in pair.columns))
    yield from ([one] for one in columns if one.kind == "category")
    numeric = [one for one in columns if one.kind in ("number", "coded")]
    together = max(1, min(MOST_TALLIED // max(_rows_a_column(pairs), 1), MOST_IN_A_QUERY))
    # Outputs and labels come last and together, since each scan by slices has joins to pay for.
    for kind in ([one for one in numeric if one.describes == describes] for describes in (True, False)):
        for start in range(0, len(kind), together):
            yield kind[start : start + together]


def _categories(column: DriftColumn, wanted: Wanted) -> Tallies:
    sides = [side for side in wanted if column in wanted[side]]
    found = categories_of([side.population for side in sides], column)
    return {side: {column: {ALL: levels}} for side, levels in zip(sides, found, strict=True)}


def _numbers(pair: Pair, columns: Sequence[DriftColumn], wanted: Wanted) -> Tallies:
    large = [side for side in wanted if any(one.is_large for one in _populations(side, columns))]
    knots = {
        column: knots_for(samples)
        for column in columns
        if column.kind == "number"
        if (samples := [_sampled(side, column)[column.alias] for side in large if column in wanted[side]])
    }

    slicings = pair.all_slicings

    def of_side(side: Side) -> dict[DriftColumn, Tallied]:
        found: dict[DriftColumn, Tallied] = {}
        for population, own in _populations(side, [one for one in columns if one in wanted[side]]).items():
            sliced = not own[0].describes and len(slicings) > 1
            if not sliced or population.is_large:  # else the slices add up to all examples, exactly
                found |= population.numbers(own, knots)
            own = own if EVERY in found else [*own, EVERY]
            for grain in grains_of(population.examples, slicings) if sliced else ():
                for column, tallied in population.numbers(own, knots, grain).items():
                    found[column] = tallied | found.get(column, {})
        return found

    # The smallest first, so that its Python overlaps a large one's query.
    sides = sorted(wanted, key=lambda side: side.population.n)
    return dict(zip(sides, pair.reference.examples.engine.together(of_side, sides), strict=True))


def _populations(side: Side, columns: Sequence[DriftColumn]) -> dict[Population, list[DriftColumn]]:
    """Labels are tallied in the window that has waited for them, and all else in the fresh one."""
    if side.measured is None or side.measured is side.examples:
        return {side.population: list(columns)} if columns else {}
    fresh, late = ([one for one in columns if (one.source == "label") == flag] for flag in (False, True))
    return {one: own for one, own in ((side.population, fresh), (Population(side.measured), late)) if own}


def _sampled(side: Side, column: DriftColumn) -> pl.DataFrame:
    return (side.labelled if column.source == "label" else side.sample).frame


def _compared(study: Study, pair: Pair, tallies: Tallies) -> Compared:
    found = Compared([], [])
    first, second = (tallies.get(side, {}) for side in pair.sides)
    shared = {ALL, *(one for slicing in pair.slicings() for one in slicing.slices)}
    for column in (one for one in pair.columns if one in first):
        for one in ({ALL} | first[column].keys() | second[column].keys()) & shared:
            a, b = (side[column].get(one, NOTHING) for side in (first, second))
            row = {**one._asdict(), "column_name": column.name}
            row |= {"reference_share": _share(first, one), "share": _share(second, one)}
            if one != ALL and any(side.population.rate_in_slices < 1 for side in pair.sides):
                row["reason"] = f"on a sample of {MOST_IN_SLICES:,} examples"
            shift = _between(a, b) if a.size.n and b.size.n else None
            method = "ks" if column.kind == "number" else "chi2"
            found.drift.append(row | _tested(study, pair, method, shift, a.size, b.size))
            # An example with no label, or that a model did not score, is not a null of that column.
            has_nulls = column.describes and bool(a.nulls.n or b.nulls.n)
            if has_nulls and (sizes := [side.size.plus(side.nulls) for side in (a, b)]):
                nulls = between_nulls(a, b) if all(size.n for size in sizes) else None
                found.drift.append(row | _tested(study, pair, "nulls", nulls, *sizes))
            if one == ALL:
                named = {"column_name": column.name}
                found.histograms.extend(part | named for part in _bins(shift, a, b, has_nulls))
    return found


def _between(a: Numbers | Levels, b: Numbers | Levels) -> Shift:
    if isinstance(a, Numbers) and isinstance(b, Numbers):
        return between_numbers(a, b)
    assert isinstance(a, Levels) and isinstance(b, Levels)
    return between_levels(a, b)


def _share(tallies: dict[DriftColumn, Tallied], one: Slice) -> float:
    if one == ALL:
        return 1.0
    sizes = tallies[EVERY]
    return sizes[one].size.w / sizes[ALL].size.w if one in sizes else 0.0


def _tested(study: Study, pair: Pair, method: str, shift: Shift | None, a: Size, b: Size) -> Row:
    row: Row = {"method": method, "n_reference": a.n, "n": b.n}
    if shift:
        row |= {"distance": shift.distance, "psi": shift.psi, "js_distance": shift.js_distance}
    fewest, name = min((a.n, pair.reference.name), (b.n, pair.other.name))
    if not shift or fewest < study.config.alarms.min_n:
        return row | {"reason": f"too little data: {name} has {fewest:,} value{'s' * (fewest != 1)}"}
    return row | {"p_value": shift.p_value}


def _bins(shift: Shift | None, a: Numbers | Levels, b: Numbers | Levels, has_nulls: bool) -> list[Row]:
    """Each side's shares add up to 1, with nulls in a last bin. A side that is all null has that bin alone."""
    given = [
        side.size.w / (side.size.w + has_nulls * side.nulls.w) if side.size.n else 0.0 for side in (a, b)
    ]
    full = a if a.size.n else b
    bins = (shift or _between(full, full)).bins if full.size.n else []
    rows = [
        one._asdict() | {"reference_share": one.reference_share * given[0], "share": one.share * given[1]}
        for one in bins
    ]
    rows += [{"label": MISSING, "reference_share": 1 - given[0], "share": 1 - given[1]}] * has_nulls
    return [row | {"bin": place} for place, row in enumerate(rows)]
