"""Which rows of the files speak of the same example."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import polars as pl

from . import names
from .sample import NEARLY_ALL, Sample, SampledColumn, called, share

LONGEST_ID = 3
MOST_CANDIDATES = 8
TOO_FEW_TO_JUDGE = 100
FORECAST_KEYS = ("unique_id", "ds", "cutoff")


@dataclass(frozen=True)
class Join:
    predictions: Sample
    joined: list[Sample]
    ids: list[str]
    """Empty where each row is an example, and the rows of several files go by their lines."""
    is_plain: bool = True
    """False where the files do not share an id by name, so that only the trial shows that they belong together."""
    notes: list[str] = field(default_factory=list)

    def key(self, sample: Sample) -> pl.Series:
        if self.ids:
            return sample.key(self.ids)
        return sample.files.to_frame("file").select(pl.int_range(pl.len()).over("file")).to_series()

    def aligned(self, column: SampledColumn, holder: Sample, onto: Sample | None = None) -> SampledColumn:
        """The column's cell for each row of the predictions."""
        onto = onto or self.predictions
        if holder is onto:
            return column
        cells = pl.DataFrame({"key": self.key(holder), "cell": column.cells}).unique("key", keep="last")
        keys = self.key(onto).to_frame("key")
        found = keys.join(cells, on="key", how="left", maintain_order="left")["cell"]
        return SampledColumn(column.name, column.kind, found, column.part)


def joins(
    predictions: Sample, others: list[Sample], model: SampledColumn | None, known: Sequence[str]
) -> Iterator[Join]:
    """The ways to put the files together, the likeliest first. `known` is the id, if the predictions have it."""
    if known and predictions.has(known):
        yield _by_id(predictions, others, [predictions.column(name).name for name in known])
        return
    ids = id_columns(predictions, others, model)
    yield _by_id(predictions, others, ids)
    for column in _keys(predictions):
        if [column.name] != ids and (join := _by_id(predictions, others, [column.name])).joined:
            yield join
    lengths = set(predictions.files.unique_counts())
    alike = [sample for sample in others if lengths == {sample.height} and not (ids and sample.has(ids))]
    if alike:
        note = "The files share no id, so their rows are matched by line. They must be in the same order."
        yield Join(predictions, alike, [], is_plain=False, notes=[note])
    if ids and not predictions.is_unique([*ids, *([model.name] if model else [])]):
        yield Join(predictions, [], [])


def id_columns(predictions: Sample, others: Sequence[Sample], model: SampledColumn | None) -> list[str]:
    """The fewest columns that tell examples apart, and that another file has too, if there is one."""
    within = [model.name] if model else []
    own = called(predictions, ["id"])
    if own and (predictions.height < TOO_FEW_TO_JUDGE or predictions.is_unique([own.name, *within])):
        return [own.name]
    if predictions.has(FORECAST_KEYS) and not others:
        return list(FORECAST_KEYS)
    candidates = [
        column
        for column in predictions
        if column is not model and not column.has_fractions and not column.part and column.cells.count()
    ]
    shared = [column for column in candidates if any(sample.has([column.name]) for sample in others)]
    ranked = sorted(
        shared or [c for c in candidates if c.words & names.ID_WORDS or (model and c.kind == "time")],
        key=lambda column: not column.words & names.ID_WORDS,
    )[:MOST_CANDIDATES]
    # Later rows may differ in an id that the sampled ones share, such as that of a series.
    constant = [c.name for c in shared if c.words & names.ID_WORDS and c.cells.n_unique() == 1]
    for size in range(1, LONGEST_ID + 1):
        for columns in itertools.combinations([column.name for column in ranked], size):
            if predictions.is_unique([*columns, *within]):
                return list(dict.fromkeys([*constant, *columns]))
    if own:
        return [own.name]
    return [ranked[0].name] if shared and ranked[0].words & names.ID_WORDS else []


def model_column(predictions: Sample) -> SampledColumn | None:
    """By its name; or else one that tells apart the rows of an example, which all have the same truth."""
    if column := called(predictions, names.MODELS):
        return column
    label, folds = called(predictions, names.LABELS), called(predictions, names.FOLDS)
    ids = [column for column in predictions if column.words & names.ID_WORDS and not column.has_fractions]
    if not label or not ids or any(predictions.is_unique([column.name]) for column in ids):
        return None
    example = max(ids, key=lambda column: column.cells.n_unique())
    examples = example.cells.n_unique()
    if predictions.key([example.name, label.name]).n_unique() > examples:
        return None
    for column in predictions:
        is_crossed = NEARLY_ALL < column.cells.n_unique() * examples / predictions.height < 1 / NEARLY_ALL
        is_apart = column is not folds and column.kind != "time" and not column.words & names.OUTPUT_WORDS
        if is_crossed and is_apart and predictions.is_unique([example.name, column.name]):
            return column
    return None


def overlap(keys: pl.Series, others: pl.Series) -> float:
    """The share of the fewer distinct keys that are among the others."""
    fewer, more = sorted([keys.drop_nulls().unique(), others.drop_nulls().unique()], key=len)
    return share(fewer.is_in(more.implode()))


def same_examples(samples: Sequence[Sample], ids: list[str]) -> bool:
    """Whether several files speak of the same examples, as the files of several models do."""
    keys = pl.concat(sample.key(ids) for sample in samples)
    first = pl.concat(sample.files + number > 0 for number, sample in enumerate(samples)).not_()
    return overlap(keys.filter(first), keys.filter(~first)) > 0.5


def _by_id(predictions: Sample, others: list[Sample], ids: list[str]) -> Join:
    """Joins the samples that have the ids, and those with a column of another name that holds the same values."""
    joined, notes = [], []
    for sample in others:
        if ids and sample.has(ids):
            joined.append(sample)
        elif len(ids) == 1:
            overlaps = {
                column.name: overlap(sample.key([column.name]), predictions.key(ids))
                for column in _keys(sample)
            }
            if overlaps and overlaps[name := max(overlaps, key=overlaps.__getitem__)] > 0.5:
                joined.append(sample.renamed(name, ids[0]))
                notes.append(
                    f"{name!r} of {sample.name!r} is joined to {ids[0]!r}, as they hold the same ids."
                )
    return Join(predictions, joined, ids, is_plain=not notes, notes=notes)


def _keys(sample: Sample) -> list[SampledColumn]:
    """The columns that may be an id on their own."""
    likely = [
        column
        for column in sample
        if (column.words & names.ID_WORDS or column.kind in ("text", "time")) and not column.has_fractions
    ]
    return [column for column in likely if not column.part and sample.is_unique([column.name])][
        :MOST_CANDIDATES
    ]
