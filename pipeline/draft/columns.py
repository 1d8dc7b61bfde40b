"""Which columns identify an example, and which holds the truth."""

import itertools
from collections.abc import Sequence

import polars as pl

from ..inputs.read import fold
from . import names
from .outputs import named, task_of
from .sample import Sample, SampledColumn, called

LONGEST_ID = 3
TOO_FEW_TO_JUDGE = 100


def id_columns(
    predictions: Sample, others: Sequence[Sample], model: SampledColumn | None, earlier: list[str]
) -> list[str]:
    """The fewest columns that tell examples apart, and that another file has too, if there is one."""
    if earlier and predictions.has(earlier):
        return earlier
    within = [model.name] if model else []
    if (own := called(predictions, ["id"])) and (
        len(predictions.files) < TOO_FEW_TO_JUDGE or predictions.is_unique([own.name, *within])
    ):
        return [own.name]
    candidates = [column for column in predictions if column is not model and not column.has_fractions]
    shared = [column for column in candidates if any(sample.has([column.name]) for sample in others)]
    candidates = shared or [
        column for column in candidates if column.words & names.ID_WORDS or (model and column.kind == "time")
    ]
    ranked = sorted(candidates, key=lambda column: not column.words & names.ID_WORDS)[:8]
    for size in range(1, LONGEST_ID + 1):
        for columns in itertools.combinations([column.name for column in ranked], size):
            if predictions.is_unique([*columns, *within]):
                return list(columns)
    if own:
        return [own.name]
    return [ranked[0].name] if shared and ranked[0].words & names.ID_WORDS else []


def label_column(
    samples: Sequence[Sample], ids: list[str], earlier: str
) -> tuple[Sample | None, SampledColumn | None]:
    """The sample that holds the label, and its column. `samples` ends with the predictions."""

    def as_before(sample: Sample) -> SampledColumn | None:
        return sample.columns.get(fold(earlier))

    def by_word(sample: Sample) -> SampledColumn | None:
        unlike = names.PREDICTION_WORDS | names.SCORE_WORDS | names.NOT_OUTPUT_WORDS
        labels = (column for column in sample if column.words & names.LABEL_WORDS)
        return next((column for column in labels if not column.words & unlike), None)

    def alone(sample: Sample) -> SampledColumn | None:
        rest = [column for column in sample if fold(column.name) not in map(fold, ids)]
        fits = len(rest) == 1 and sample is not samples[-1] and not called(sample, names.TAGS)
        return rest[0] if fits else None

    for way in (as_before, lambda sample: called(sample, names.LABELS), by_word, alone):
        for sample in samples:
            if column := way(sample):
                return sample, column
    return None, None


def nearest_to_prediction(columns: Sequence[SampledColumn]) -> SampledColumn | None:
    """The column that the prediction resembles most."""
    predictions, scores = named(columns)
    if not predictions:
        return None
    task = task_of(None, predictions)
    rest = [column for column in columns if column not in [*predictions, *scores] and column.cells.count()]
    near = {column: task.resemblance(predictions[0], column) for column in rest}
    return max((column for column in near if near[column] > 0), key=near.__getitem__, default=None)


def aligned(label: SampledColumn, holder: Sample, predictions: Sample, ids: list[str]) -> SampledColumn:
    """The label of each row of the predictions.

    Where the samples of two large files share no id, any labels do: their classes are all there is to go by.
    """
    if holder is predictions:
        return label
    labels = pl.DataFrame({"key": holder.key(ids), "label": label.cells}).unique("key")
    keys = predictions.key(ids).to_frame("key")
    cells = keys.join(labels, on="key", how="left", maintain_order="left")["label"]
    if not cells.count():
        cells = label.cells.sample(len(cells), with_replacement=True, seed=0)
    return SampledColumn(label.name, label.kind, cells)
