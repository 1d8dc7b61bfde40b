"""Makes `drift` and `histograms`, column by column."""

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

import polars as pl

from ....checks.drift import ColumnDrift
from ...config import Alarms
from ...measure.columns import DriftColumn
from ...measure.comparisons import holm
from ...measure.distances import Levels, Numbers, Shift, Size, between_levels, between_nulls, between_numbers
from ...tally.categories import categories_of
from ...tally.distributions import EVERY, MOST_IN_SLICES, Knots, Population, Tallied, knots_for
from ...tally.slices import ALL, MISSING, WHOLE, Slice, Slicing
from ..night import Night
from .sides import Pair, Side

MOST_TALLIED = 4_000_000
"""Values that one job holds. Columns are taken a few at a time to keep to it."""
HEAVY = 600_000
"""Where one column's tallies have more rows, nothing runs beside them."""
MOST_IN_A_QUERY = 200
MOST_SLICED_BINS = 200_000
MOST_SEGMENTS = 4
"""Of one job, since each holds every value again. A tag counts for its share of the examples."""
FEWEST_SLICED = 16
"""A job within slices holds each value several times, so its columns are split further, down to this many."""
LEAST_OF_A_TAG = 1 / 64
NOTHING = Levels({}, Size())

Item = TypeVar("Item")
Wanted = dict[Side, set[DriftColumn]]
Tallies = dict[Side, dict[DriftColumn, Tallied]]


class Drift(NamedTuple):
    """One pair's rows of the two tables."""

    rows: list[ColumnDrift]
    histograms: list[dict[str, object]]


class Job(NamedTuple):
    """Some columns, to be compared within the slices of some slicings; with none, on all examples."""

    columns: list[DriftColumn]
    slicings: Sequence[Slicing] = ()


def measure_drift(night: Night, pairs: Sequence[Pair]) -> dict[Pair, Drift]:
    wanted: Wanted = {}
    for pair in pairs:
        for side in pair.sides:
            wanted.setdefault(side, set()).update(pair.columns)
    knots_of = functools.cache(functools.partial(_knots, wanted))

    def compare(job: Job) -> dict[Pair, Drift]:
        """Each dataset is scanned once for all its pairs."""
        if job.columns[0].kind == "category":
            tallies = _categories(job.columns, wanted)
        else:
            knots = {column: found for column in job.columns if (found := knots_of(column))}
            tallies = _numbers(night, job, wanted, knots)
        return {pair: _compared(pair, job, tallies, night.config.alarms.min_n) for pair in pairs}

    done = night.prepared.engine.together(compare, list(_jobs(pairs)), is_heavy(pairs))
    return {pair: _gathered(pair, [found[pair] for found in done], night.config.alarms) for pair in pairs}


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


def _jobs(pairs: Sequence[Pair]) -> Iterator[Job]:
    """Every column on all examples; and outputs and labels within slices."""
    columns = list(dict.fromkeys(column for pair in pairs for column in pair.columns))
    sides = {side for pair in pairs for side in pair.sides}
    rows, examples = _rows_a_column(pairs), sum(side.population.n for side in sides)

    def values(column: DriftColumn) -> float:
        """Text is held as it is, however large the dataset. Codes are tallied in next to no room."""
        held = {"category": examples, "number": rows, "coded": rows / 4}[column.kind]
        return max(held, MOST_TALLIED / MOST_IN_A_QUERY)

    numbers = [column for column in columns if column.kind in ("number", "coded")]
    answers = [column for column in numbers if not column.describes]
    shared = {slicing for pair in pairs for slicing in pair.slicings()}
    slicings = [slicing for slicing in pairs[0].all_slicings if slicing in shared] if pairs else []
    most_sliced = max(MOST_TALLIED // MOST_SEGMENTS // max(rows, 1), FEWEST_SLICED)
    for pack in _packs(slicings, functools.partial(_share_covered, sides), MOST_SEGMENTS):
        for batch in _packs(answers, values, MOST_TALLIED):
            yield from (Job(own, pack) for own in _packs(batch, lambda _: 1, most_sliced))
    yield from map(Job, _packs(numbers, values, MOST_TALLIED))
    yield from map(Job, _packs((c for c in columns if c.kind == "category"), values, MOST_TALLIED))


def _share_covered(sides: Iterable[Side], slicing: Slicing) -> float:
    """How much of a dataset is in the slicing's slices."""
    if not slicing.flag or not (tag := slicing.slices[-1]):
        return 1.0
    return max(LEAST_OF_A_TAG, *(side.examples.tag_counts[tag.slice] / side.examples.n for side in sides))


def _packs(items: Iterable[Item], size: Callable[[Item], float], most: float) -> Iterator[list[Item]]:
    """Runs of the items whose sizes add up to `most` at most. One that is larger stands alone."""
    pack, total = list[Item](), 0.0
    for item in items:
        if pack and total + size(item) > most:
            yield pack
            pack, total = [], 0.0
        pack.append(item)
        total += size(item)
    if pack:
        yield pack


def _categories(columns: Sequence[DriftColumn], wanted: Wanted) -> Tallies:
    found = categories_of({side.population: [c for c in columns if c in wanted[side]] for side in wanted})
    return {
        side: {column: {ALL: levels} for column, levels in found[side.population].items()} for side in wanted
    }


def _knots(wanted: Wanted, column: DriftColumn) -> Knots:
    """Empty unless the column is of numbers, and a large dataset has it."""
    if column.kind != "number":
        return []
    large = [side for side in wanted if column in wanted[side] and side.population_of(column).is_large]
    return knots_for([_sampled(side, column) for side in large]) if large else []


def _numbers(night: Night, job: Job, wanted: Wanted, knots: dict[DriftColumn, Knots]) -> Tallies:
    def of_side(side: Side) -> dict[DriftColumn, Tallied]:
        found: dict[DriftColumn, Tallied] = {}
        for population, own in _populations(side, [c for c in job.columns if c in wanted[side]]).items():
            if job.slicings and EVERY not in found:
                own.append(EVERY)
            found |= population.numbers(own, knots, [WHOLE, *job.slicings])
        return found

    # The smallest first, so that its Python overlaps a large one's query.
    sides = sorted(wanted, key=lambda side: side.population.n)
    return dict(zip(sides, night.prepared.engine.together(of_side, sides), strict=True))


def _populations(side: Side, columns: Sequence[DriftColumn]) -> dict[Population, list[DriftColumn]]:
    found: dict[Population, list[DriftColumn]] = {}
    for column in columns:
        found.setdefault(side.population_of(column), []).append(column)
    return found


def _sampled(side: Side, column: DriftColumn) -> pl.Series:
    return (side.labelled if column.source == "label" else side.sample).frame[column.alias]


def _compared(pair: Pair, job: Job, tallies: Tallies, min_n: int) -> Drift:
    found = Drift([], [])
    first, second = (tallies.get(side, {}) for side in pair.sides)
    shared = set(pair.slicings()).intersection(job.slicings) if job.slicings else [WHOLE]
    slices = {slice for slicing in shared for slice in slicing.slices}
    for column in (column for column in pair.columns if column in first):
        ours, theirs = first[column], second[column]
        for slice in ({ALL} | ours.keys() | theirs.keys()) & slices:
            a, b = ours.get(slice, NOTHING), theirs.get(slice, NOTHING)
            row = ColumnDrift(pair.reference.name, pair.other.name, *slice, column.name)
            row = row._replace(reference_share=_share(first, slice), share=_share(second, slice))
            if slice != ALL and any(side.population.rate_in_slices < 1 for side in pair.sides):
                row = row._replace(reason=f"on a sample of {MOST_IN_SLICES:,} examples")
            shift = _between(a, b, min_n) if a.size.n and b.size.n else None
            method = "ks" if column.kind == "number" else "chi2"
            found.rows.append(_tested(row, method, shift, a.size, b.size, min_n))
            # An example with no label, or that a model did not score, is not a null of that column.
            has_nulls = column.describes and bool(a.nulls.n or b.nulls.n)
            if has_nulls:
                all_a, all_b = a.size.plus(a.nulls), b.size.plus(b.nulls)
                nulls = between_nulls(a, b) if all_a.n and all_b.n else None
                found.rows.append(_tested(row, "nulls", nulls, all_a, all_b, min_n))
            if slice == ALL:
                bins = enumerate(_bins(shift, a, b, has_nulls))
                found.histograms.extend(
                    bin | {"bin": place, "column_name": column.name} for place, bin in bins
                )
    return found


def _between(a: Numbers | Levels, b: Numbers | Levels, min_n: int = 0) -> Shift:
    if isinstance(a, Numbers) and isinstance(b, Numbers):
        return between_numbers(a, b, min_n)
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
    rows: list[dict[str, object]] = [
        {"label": bin.label, "lower": bin.lower, "upper": bin.upper}
        | {"reference_share": bin.reference_share * ours, "share": bin.share * theirs}
        for bin in bins
    ]
    if has_nulls:
        rows.append({"label": MISSING, "reference_share": 1 - ours, "share": 1 - theirs})
    return rows
