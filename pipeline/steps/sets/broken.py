"""Has production's features and outputs searched for faults of the pipeline."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np
import polars as pl

from ....checks import broken as checks
from ....checks.findings import Finding
from ...measure.columns import Drawn, DriftColumn
from ...measure.faults import Compared, Fault, plain
from ...measure.piles import NEARLY_ALL, Pile
from ...measure.spellings import Recoded
from ...measure.swaps import swaps
from ...measure.tallies import Mask
from ...measure.units import Rescaled
from ...plan.attributes import matching
from ...prepare.settle import CONFLICT
from ...tally.slices import Slice
from ...tasks import LONE_MODEL
from ..night import Night
from .sides import Pair, Side

MOST_ROWS = 20_000
MOST_SLICES = 30
MOST_WITH_ITEMS = 300


def broken_columns(night: Night, pairs: Sequence[Pair]) -> Iterator[Finding]:
    """Each production dataset is held against the first set that it is paired with."""
    seen = set()
    for pair in pairs:
        if pair.of_production and pair.other not in seen:
            seen.add(pair.other)
            yield from _of_pair(pair)
            yield from _of_items(pair)
    for name in night.prepared.datasets:
        if night.config.role(name) == "production":
            yield from _invalid_outputs(night, name)


def _of_pair(pair: Pair) -> Iterator[Finding]:
    """Features come before outputs, which break when their features do."""
    config = pair.reference.night.config
    # Labels tell of the examples only where they are of all of them.
    has_labels = (
        pair.other.measured is pair.other.examples
        and pair.other.n_labelled >= NEARLY_ALL * pair.other.examples.n
    )
    columns = [column for column in pair.columns if column.source != "label" or has_labels]
    columns = [column for column in columns if column.source != "measure"]
    models = {alias: model for model in pair.other.examples.models.values() for alias in model.output_columns}
    thresholded = {model.column("predicted") for model in models.values() if model.threshold is not None}
    wanted = [
        column
        for column in columns
        if column.source in ("feature", "segment", "output")
        and column.alias not in thresholded
        and not matching([column.name], config.drift.ignore)
    ]
    if not wanted or not all(len(side.drawn.w) for side in pair.sides):
        return
    reference, production = (plain(side.drawn, columns, MOST_ROWS) for side in pair.sides)
    everything = Compared(reference, production, columns, config.alarms.min_n)
    partners = dict(swaps(reference, production, wanted)) if everything.has_enough else {}
    partners |= {second: first for first, second in partners.items()}
    for column, other in partners.items():
        yield checks.swapped(checks.Place(pair.reference.name, pair.other.name, column.name), other.name)
    wanted = [column for column in wanted if column not in partners]
    familiar = everything.familiar()
    overall = dict(everything.where(np.ones(len(reference.w), bool), familiar).faults(wanted))
    partial = [column for column in wanted if column not in overall or _share(overall[column]) < NEARLY_ALL]
    within: dict[DriftColumn, list[tuple[Slice, Fault]]] = {}
    for slice_, ours, theirs in _largest_slices(pair):
        for column, fault in everything.where(ours, theirs & familiar).faults(partial):
            if not isinstance(fault, Pile) or fault.is_suspect:
                within.setdefault(column, []).append((slice_, fault))
    for column in wanted:
        model = models[column.alias].name if column.alias in models else None
        place = checks.Place(pair.reference.name, pair.other.name, column.name, model)
        # A slice is named where it holds the fault, and does not merely share in it.
        worst = max(within.get(column, ()), key=lambda found: _share(found[1]), default=None)
        if worst and (column not in overall or _share(worst[1]) >= NEARLY_ALL):
            yield _finding(place._replace(slice=worst[0]), worst[1])
        elif column in overall:
            yield _finding(place, overall[column])


def _of_items(pair: Pair) -> Iterator[Finding]:
    """Where a model scores several items of an example, its scores are no column of the examples."""
    night = pair.reference.night
    if not night.plan.task.row_keys:
        return
    reference, production = (_item_scores(night, side) for side in pair.sides)
    for model in (model for model in production if model in reference):
        column = DriftColumn(
            "score" if model == LONE_MODEL else f"score:{model}", "value", "number", "output"
        )
        if not matching([column.name], night.config.drift.ignore):
            compared = Compared(reference[model], production[model], [column], night.config.alarms.min_n)
            for _, fault in compared.faults([column]):
                yield _finding(checks.Place(pair.reference.name, pair.other.name, column.name, model), fault)


def _item_scores(night: Night, side: Side) -> dict[str, Drawn]:
    """By model, the scores of the items of a few examples. An example's items are one group."""
    engine, staged = night.prepared.engine, night.prepared.datasets[side.name].staged
    table = engine.attach([staged.folder / "predictions" / str(bucket) for bucket in range(staged.buckets)])
    chosen = engine.register(side.drawn.frame.head(MOST_WITH_ITEMS).select("k1", "k2"))
    rows, scores = engine.collect("sets/chosen_rows", table=table, chosen=chosen), {}
    for model in staged.models(night.prepared.names.models):
        own = rows if model.code is None else rows.filter(model=model.code)
        for output in (output for output in model.outputs if output.kind == "score"):
            frame = own.select(group=pl.col("k1").rank("dense"), value=output.alias).drop_nulls()
            scores[model.name] = Drawn(frame, np.ones(frame.height), frame["group"].cast(pl.Int64).to_numpy())
    return scores


def _largest_slices(pair: Pair) -> list[tuple[Slice, Mask, Mask]]:
    """Production's, each with its rows of the two samples."""
    levels = {
        slicing: [slicing.level_of(side.drawn.frame.head(MOST_ROWS)) for side in pair.sides]
        for slicing in pair.slicings()
    }
    sizes = [
        (size, slice_, slicing, level)
        for slicing, (_, theirs) in levels.items()
        for level, size in enumerate(np.bincount(theirs))
        if size and (slice_ := slicing.slices[level])
    ]
    sizes.sort(key=lambda entry: -entry[0])
    return [
        (slice_, levels[slicing][0] == level, levels[slicing][1] == level)
        for _, slice_, slicing, level in sizes[:MOST_SLICES]
    ]


def _share(fault: Fault) -> float:
    return fault.share if isinstance(fault, Rescaled) else fault.after


def _finding(place: checks.Place, fault: Fault) -> Finding:
    if isinstance(fault, Pile) and not fault.is_suspect:
        return checks.default_or_slice(place, fault.value, fault.before)
    if isinstance(fault, Pile):
        return checks.piled_up(place, fault.kind, fault.value, fault.before, fault.after)
    if isinstance(fault, Rescaled):
        return checks.rescaled(place, fault.conversion.factor, fault.conversion.offset, fault.share)
    if isinstance(fault, Recoded):
        return checks.recoded(place, *fault)
    return checks.unbounded(place, *fault)


def _invalid_outputs(night: Night, name: str) -> Iterator[Finding]:
    """A row with a null output never becomes an example, so it is counted among the quarantined."""
    dataset = night.prepared.datasets[name]
    for account in (account for account in dataset.accounts if account.input == "predictions"):
        names = dataset.staged.output_names
        names -= set(matching(names, night.config.drift.ignore))
        reasons = {
            (column, reason): n
            for (column, reason), n in account.reasons.items()
            if column in names and reason != CONFLICT and column
        }
        rows = account.outcomes.total() - account.outcomes["excluded"] - account.outcomes["outside_window"]
        by_model = list(_invalid_by_model(night, name, names))
        yield from by_model or checks.invalid_outputs(name, reasons, rows)


def _invalid_by_model(night: Night, name: str, outputs: Collection[str]) -> Iterator[Finding]:
    """A canary's rows are too few to show among those of the others."""
    staged, models = night.prepared.datasets[name].staged, night.prepared.names.models
    for model in models if len(models) > 1 else ():
        failures = staged.failures(model)
        reasons = {(column, reason): n for (column, reason), n in failures.items() if column in outputs}
        if (rows := staged.valid_rows(model) + failures.total()) >= night.config.alarms.min_n:
            yield from checks.invalid_outputs(name, reasons, rows, model)
