"""The columns that may hold the truth, the likeliest first."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from ..inputs.read import fold
from . import names, skill
from .joins import Join
from .kinds import task_of
from .outputs import named
from .sample import MOST_FILES, Sample, SampledColumn, called, share

MOST_CONFLICTS = 0.01
ENDINGS = ("", "d", "ed", "s")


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
    """The columns that the prediction follows, or else a probability, the closest first."""
    predictions, scores = named(join.predictions)
    if not predictions and not (scores and scores[0].is_probability):
        return []
    skills = {}
    for label in _plain_columns(join):
        if label.column not in [*predictions, *scores]:
            truth = join.aligned(label.column, label.holder)
            found = _of_prediction(predictions, truth) if predictions else _of_score(scores[0], truth)
            if found > skill.by_luck(truth):
                skills[label] = found
    return sorted(skills, key=lambda label: -skills[label])


def _of_prediction(predictions: list[SampledColumn], truth: SampledColumn) -> float:
    predicted = predictions[0]
    is_alike = predicted.has_fractions or share(truth.keys.is_in(list(predicted.classes))) > 0.8
    return task_of(None, predictions).skill(predicted, truth) if is_alike else 0


def _of_score(score: SampledColumn, truth: SampledColumn) -> float:
    if truth.has_fractions or truth.cells.drop_nulls().n_unique() != 2:
        return 0
    return max((skill.of_scores(score, truth, key) for key in truth.classes), default=0)


def by_values(join: Join, served: Sequence[Sample]) -> list[Label]:
    """The column that the prediction follows most, if more than that speaks for it.

    A model may follow a feature more closely than the truth. So the column must stand where tools put the
    truth, next to the outputs or last in a file of its own; or be alone in having classes with such names;
    or be the only one that production, whose files are `served`, lacks. A score says less than a prediction,
    so there only production counts, or the name: `churn_probability` is that of `churned`.
    """
    labels = resembling(join)
    if not labels:
        return []
    predictions, scores = named(join.predictions)
    if any(sample.has([(predictions or scores)[0].name]) for sample in served):
        unserved = [
            label for label in labels if not any(sample.has([label.column.name]) for sample in served)
        ]
        has_features = any(
            sample.has([label.column.name]) and not label.column.words & names.ID_WORDS
            for label in _plain_columns(join)
            for sample in served
        )
        if len(unserved) == 1 and has_features:
            return unserved
    if not predictions:
        return [label for label in labels if _is_named_after(label.column, scores[0])][:1]
    best, predicted = labels[0], predictions[0]
    columns = [label.column for label in _plain_columns(join) if label.holder is best.holder]
    places = {column.name: place for place, column in enumerate(best.holder)}
    if best.holder is join.predictions:
        before = [column for column in columns if places[column.name] < places[predicted.name]]
        neighbours = before[-1:] or columns[:1]
    else:
        neighbours = columns[-1:]
    has_own_classes = predicted.kind == "text" and len(labels) == 1
    return [best] if best.column in neighbours or has_own_classes else []


def _is_named_after(column: SampledColumn, score: SampledColumn) -> bool:
    stems = score.words - names.PLAIN_OUTPUT_WORDS - names.FLAG_WORDS
    own = column.words - names.FLAG_WORDS
    return bool(own) and own <= {stem + ending for stem in stems for ending in ENDINGS}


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
