"""The columns that may hold the truth, the likeliest first."""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from ..inputs.read import fold
from . import names, skill
from .joins import Join
from .kinds import task_of
from .outputs import named
from .sample import MOST_FILES, Sample, SampledColumn, called, share

MOST_CONFLICTS = 0.01


@dataclass(frozen=True)
class Label:
    holder: Sample
    column: SampledColumn
    is_named: bool = True
    """False where it was found by its values alone."""


def by_name(join: Join, earlier: str) -> list[Label]:
    """The column that was chosen; or else those whose names speak of the truth."""
    outputs = [column for some in named(join.predictions) for column in some]
    labels = [
        Label(sample, column)
        for sample in [*join.joined, join.predictions]
        for column in sample
        if column not in outputs and fold(column.name) not in map(fold, join.ids) and not column.rule
    ]
    if chosen := [label for label in labels if label.column.part == "label"]:
        return chosen[:1]
    # `predicted_price` predicts `price`.
    stems = [column.words - names.OUTPUT_WORDS for column in outputs]

    def rank(label: Label) -> int | None:
        column, holder = label.column, label.holder
        has_label_word = column.words & names.LABEL_WORDS and not column.words & names.OUTPUT_WORDS
        is_plain = called([column], names.LABELS) is not None
        rest = [other for other in holder if fold(other.name) not in map(fold, join.ids)]
        ways = [
            fold(column.name) == fold(earlier),
            is_plain and holder is not join.predictions,
            is_plain and column.words & names.TRUTH_WORDS,
            has_label_word and column.words & names.TRUTH_WORDS and not column.words & names.ASIDE_WORDS,
            is_plain,
            column.words in stems and column.words,
            has_label_word and not column.words & names.ASIDE_WORDS,
            len(rest) == 1 and holder is not join.predictions and not called(holder, names.TAGS),
        ]
        return next((place for place, fits in enumerate(ways) if fits), None)

    def usual(label: Label) -> int:
        places = (at for at, name in enumerate(names.LABELS) if called([label.column], [name]))
        return next(places, len(names.LABELS))

    ranked = [(place, usual(label), label) for label in labels if (place := rank(label)) is not None]
    return [label for _, _, label in sorted(ranked, key=lambda entry: entry[:2])]


def resembling(join: Join) -> list[Label]:
    """The columns that the prediction follows, the closest first."""
    predictions, scores = named(join.predictions)
    if not predictions:
        return []
    predicted, task = predictions[0], task_of(None, predictions)
    skills = {}
    for label in _plain_columns(join):
        if label.column not in [*predictions, *scores]:
            truth = join.aligned(label.column, label.holder)
            is_alike = predicted.has_fractions or share(truth.keys.is_in(list(predicted.classes))) > 0.8
            if is_alike and (found := task.skill(predicted, truth)) > skill.by_luck(truth):
                skills[label] = found
    return sorted(skills, key=lambda label: -skills[label])


def by_values(join: Join) -> list[Label]:
    """The column that the prediction follows most, if more than that speaks for it.

    A model may follow a feature more closely than the truth. So the column must stand where tools put the
    truth, next to the outputs or last in a file of its own; or be alone in having classes with such names.
    """
    labels = resembling(join)
    if not labels:
        return []
    best, predicted = labels[0], named(join.predictions)[0][0]
    columns = [label.column for label in _plain_columns(join) if label.holder is best.holder]
    places = {column.name: place for place, column in enumerate(best.holder)}
    if best.holder is join.predictions:
        before = [column for column in columns if places[column.name] < places[predicted.name]]
        neighbours = before[-1:] or columns[:1]
    else:
        neighbours = columns[-1:]
    has_own_classes = predicted.kind == "text" and len(labels) == 1
    return [best] if best.column in neighbours or has_own_classes else []


def _plain_columns(join: Join) -> Iterator[Label]:
    """Those that are no ids, outputs or remarks on outputs."""
    for sample in [*join.joined, join.predictions]:
        for column in sample:
            is_output = column.part or column.rule or column.words & (names.OUTPUT_WORDS | names.BOUND_WORDS)
            is_field = "." in column.name and column.words & {"type", "size", "indices"}  # of Spark's vectors
            is_aside = is_field or column.name in join.ids or column.words <= names.CALENDAR_WORDS
            if not is_output and not is_aside and column.kind in ("text", "number", "boolean"):
                yield Label(sample, column, is_named=False)


def conflicting(keys: pl.Series, cells: pl.Series) -> float:
    """The share of rows whose key has other cells in another row."""
    rows = pl.DataFrame({"key": keys, "cell": cells}).drop_nulls()
    return share(rows.select(pl.col("cell").n_unique().over("key") > 1).to_series())


def one_source(label: Label, join: Join) -> Sample:
    """The files of labels; or one of them, where they are rival versions. A name that says true or gold wins."""
    holder = label.holder
    if len(holder.layouts) == 1 or not join.ids:
        return holder
    if conflicting(holder.key(join.ids), label.column.keys) <= MOST_CONFLICTS:
        return holder
    true = [
        layout
        for layout in holder.layouts[-MOST_FILES:]
        if names.TRUTH_WORDS & set(names.words(layout.source.name.rpartition("/")[2]))
    ]
    if len(true) != 1:
        return holder
    return holder.of_file(true[0])
