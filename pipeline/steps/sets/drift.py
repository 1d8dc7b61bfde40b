"""Makes `drift` and `histograms`, column by column."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import polars as pl

from ....checks.drift import ColumnDrift
from ...config import Alarms
from ...measure.columns import DriftColumn
from ...measure.comparisons import holm
from ...measure.distances import Levels, Numbers, Shift, Size, between_levels, between_nulls, between_numbers
from ...tally.distributions import EVERY, MOST_IN_SLICES, Population, Tallied, categories_of, knots_for
from ...tally.slices import ALL, MISSING, Slice, grains_of
from ..night import Night
from .sides import Pair, Side

MOST_TALLIED = 2_000_000
"""Rows of tallies that one job holds. Columns are taken a few at a time to keep to it."""
HEAVY = 600_000
"""Where one column's tallies have more rows, nothing runs beside them."""
MOST_IN_A_QUERY = 32
MOST_SLICED_BINS = 200_000
NOTHING = Levels({}, Size())

Wanted = dict[Side, set[DriftColumn]]
Tallies = dict[Side, dict[DriftColumn, Tallied]]


class Drift(NamedTuple):
    """One pair's rows of the two tables."""

    rows: list[ColumnDrift]
    histograms: list[dict[str, object]]


def measure_drift(night: Night, pairs: Sequence[Pair]) -> dict[Pair, Drift]:
    wanted: Wanted = {}
    for pair in pairs:
        for side in pair.sides:
            wanted.setdefault(side, set()).update(pair.columns)

    def compare(columns: Sequence[DriftColumn]) -> dict[Pair, Drift]:
        """Each dataset is scanned once for all its pairs."""
        is_text = columns[0].kind == "category"
        tallies = _categories(columns[0], wanted) if is_text else _numbers(pairs[0], columns, wanted)
        return {pair: _compared(pair, tallies, night.config.alarms.min_n) for pair in pairs}

    batches = night.prepared.engine.together(compare, list(_batches(pairs)), is_heavy(pairs))
    return {pair: _gathered(pair, [batch[pair] for batch in batches], night.config.alarms) for pair in pairs}


def flagged(family: Sequence[ColumnDrift], alarms: Alarms) -> list[ColumnDrift]:
    """The rows of one family of tests, with their adjusted p-values and whether they have drifted."""
    adjusted = holm([row.p_value for row in family])
    return [row.judged(p, alarms.alpha, alarms.min_drift) for row, p in zip(family, adjusted, strict=True)]


def _gathered(pair: Pair, batches: Sequence[Drift], alarms: Alarms) -> Drift:
    slices = [ALL, *(slice for slicing in pair.slicings() for slice in slicing.slices)]
    places = {key: place for place, key in enumerate([*slices, *(column.name for column in pair.columns)])}
    rows = sorted(
        (row for batch in batches for row in batch.rows),
        key=lambda row: (places[Slice(row.segment, row.slice, row.slice_keys)], places[row.column_name]),
    )
    # The columns on all examples are one family of tests, and those within slices are another.
    overall = flagged([row for row in rows if row.segment == ALL.segment], alarms)
    within = flagged(rows[len(overall) :], alarms)
    return Drift([*overall, *within], [row for batch in batches for row in batch.histograms])


def is_heavy(pairs: Sequence[Pair]) -> bool:
    return _rows_a_column(pairs) > HEAVY


def _rows_a_column(pairs: Sequence[Pair]) -> int:
    sides = {side for pair in pairs for side in pair.sides}
    return sum(MOST_SLICED_BINS if side.population.is_large else side.population.n for side in sides)


def _batches(pairs: Sequence[Pair]) -> Iterator[list[DriftColumn]]:
    """Columns of text one by one, and the others a few at a time."""
    columns = list(dict.fromkeys(column for pair in pairs for column in pair.columns))
    yield from ([column] for column in columns if column.kind == "category")
    together = max(1, min(MOST_TALLIED // max(_rows_a_column(pairs), 1), MOST_IN_A_QUERY))
    # Outputs and labels come last and together, since each scan by slices has joins to pay for.
    for describes in (True, False):
        alike = [
            column
            for column in columns
            if column.kind in ("number", "coded") and column.describes == describes
        ]
        for start in range(0, len(alike), together):
            yield alike[start : start + together]


def _categories(column: DriftColumn, wanted: Wanted) -> Tallies:
    sides = [side for side in wanted if column in wanted[side]]
    found = categories_of([side.population for side in sides], column)
    return {side: {column: {ALL: levels}} for side, levels in zip(sides, found, strict=True)}


def _numbers(pair: Pair, columns: Sequence[DriftColumn], wanted: Wanted) -> Tallies:
    large = [
        side for side in wanted if any(population.is_large for population in _populations(side, columns))
    ]
    knots = {
        column: knots_for(samples)
        for column in columns
        if column.kind == "number"
        if (samples := [_sampled(side, column) for side in large if column in wanted[side]])
    }

    def of_side(side: Side) -> dict[DriftColumn, Tallied]:
        found: dict[DriftColumn, Tallied] = {}
        for population, own in _populations(side, [c for c in columns if c in wanted[side]]).items():
            sliced = not own[0].describes and len(pair.all_slicings) > 1
            if not sliced or population.is_large:  # else the slices add up to all examples, exactly
                found |= population.numbers(own, knots)
            own = own if EVERY in found else [*own, EVERY]
            for grain in grains_of(population.examples, pair.all_slicings) if sliced else ():
                for column, tallied in population.numbers(own, knots, grain).items():
                    found[column] = tallied | found.get(column, {})
        return found

    # The smallest first, so that its Python overlaps a large one's query.
    sides = sorted(wanted, key=lambda side: side.population.n)
    return dict(zip(sides, pair.reference.examples.engine.together(of_side, sides), strict=True))


def _populations(side: Side, columns: Sequence[DriftColumn]) -> dict[Population, list[DriftColumn]]:
    """Labels are tallied in the window that has waited for them, and all else in the fresh one."""
    waited = (
        Population(side.measured) if side.measured and side.measured is not side.examples else side.population
    )
    found: dict[Population, list[DriftColumn]] = {}
    for column in columns:
        found.setdefault(waited if column.source == "label" else side.population, []).append(column)
    return found


def _sampled(side: Side, column: DriftColumn) -> pl.Series:
    return (side.labelled if column.source == "label" else side.sample).frame[column.alias]


def _compared(pair: Pair, tallies: Tallies, min_n: int) -> Drift:
    found = Drift([], [])
    first, second = (tallies.get(side, {}) for side in pair.sides)
    shared = {ALL, *(slice for slicing in pair.slicings() for slice in slicing.slices)}
    for column in (column for column in pair.columns if column in first):
        for slice in ({ALL} | first[column].keys() | second[column].keys()) & shared:
            a, b = (side[column].get(slice, NOTHING) for side in (first, second))
            row = ColumnDrift(pair.reference.name, pair.other.name, *slice, column.name)
            row = row._replace(reference_share=_share(first, slice), share=_share(second, slice))
            if slice != ALL and any(side.population.rate_in_slices < 1 for side in pair.sides):
                row = row._replace(reason=f"on a sample of {MOST_IN_SLICES:,} examples")
            shift = _between(a, b) if a.size.n and b.size.n else None
            method = "ks" if column.kind == "number" else "chi2"
            found.rows.append(_tested(row, method, shift, a.size, b.size, min_n))
            # An example with no label, or that a model did not score, is not a null of that column.
            has_nulls = column.describes and bool(a.nulls.n or b.nulls.n)
            if has_nulls:
                ours, theirs = a.size.plus(a.nulls), b.size.plus(b.nulls)
                nulls = between_nulls(a, b) if ours.n and theirs.n else None
                found.rows.append(_tested(row, "nulls", nulls, ours, theirs, min_n))
            if slice == ALL:
                bins = enumerate(_bins(shift, a, b, has_nulls))
                found.histograms.extend(
                    bin | {"bin": place, "column_name": column.name} for place, bin in bins
                )
    return found


def _between(a: Numbers | Levels, b: Numbers | Levels) -> Shift:
    if isinstance(a, Numbers) and isinstance(b, Numbers):
        return between_numbers(a, b)
    assert isinstance(a, Levels) and isinstance(b, Levels)
    return between_levels(a, b)


def _share(tallies: dict[DriftColumn, Tallied], slice: Slice) -> float:
    if slice == ALL:
        return 1.0
    sizes = tallies[EVERY]
    return sizes[slice].size.w / sizes[ALL].size.w if slice in sizes else 0.0


def _tested(row: ColumnDrift, method: str, shift: Shift | None, a: Size, b: Size, min_n: int) -> ColumnDrift:
    row = row._replace(method=method, n_reference=a.n, n=b.n)
    if shift:
        row = row._replace(distance=shift.distance, psi=shift.psi, js_distance=shift.js_distance)
    return row.tested(shift.p_value if shift else None, min_n)


def _bins(
    shift: Shift | None, a: Numbers | Levels, b: Numbers | Levels, has_nulls: bool
) -> list[dict[str, object]]:
    """Each side's shares add up to 1, with nulls in a last bin. A side that is all null has that bin alone."""
    ours, theirs = (
        side.size.w / (side.size.w + (side.nulls.w if has_nulls else 0)) if side.size.n else 0.0
        for side in (a, b)
    )
    full = a if a.size.n else b
    bins = (shift or _between(full, full)).bins if full.size.n else []
    rows = [
        bin._asdict() | {"reference_share": bin.reference_share * ours, "share": bin.share * theirs}
        for bin in bins
    ]
    if has_nulls:
        rows.append({"label": MISSING, "reference_share": 1 - ours, "share": 1 - theirs})
    return rows
