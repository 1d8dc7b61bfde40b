"""What each file of a dataset is for, and which column plays which part."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field

import polars as pl

from ..errors import BoresightError, listing
from ..inputs.read import fold
from . import names
from .columns import aligned, id_columns, label_column, nearest_to_prediction
from .outputs import Outputs, named, task_of
from .sample import Sample, SampledColumn, called, share


@dataclass
class Guess:
    """One dataset, as far as its files show it."""

    task: str
    inputs: dict[str, list[Sample]]
    columns: dict[str, str | list[str]]
    """What `[columns]` would say."""
    outputs: Outputs = field(default_factory=Outputs)
    truth: SampledColumn | None = None
    """Aligned with the rows of the predictions."""
    file_per_model: bool = False

    @property
    def samples(self) -> list[Sample]:
        return list(itertools.chain(*self.inputs.values()))

    @property
    def spare(self) -> list[SampledColumn]:
        """The columns that have no part yet."""
        given = (
            name for value in self.columns.values() for name in ([value] if isinstance(value, str) else value)
        )
        taken = {*map(fold, given), *(fold(column.name) for column in self.outputs.columns)}
        columns = {fold(column.name): column for sample in self.samples for column in sample}
        return [column for folded, column in columns.items() if folded not in taken]


def guess_dataset(samples: Sequence[Sample], role: str, like: Guess | None) -> Guess:
    """The part of each file and column. `like` is an earlier dataset, whose task and names are tried first."""
    predictions = max(samples, key=_output_likeness)
    others = [sample for sample in samples if sample is not predictions]
    ranks = any(called(sample, names.RANKS) or called(sample, names.RELEVANCES[:5]) for sample in samples)
    if ranks and called(predictions, names.QUERIES) and called(predictions, names.ITEMS):
        return _retrieval(predictions, others)

    return _examples(predictions, others, role, like)


def _examples(predictions: Sample, others: list[Sample], role: str, like: Guess | None) -> Guess:
    earlier = like.columns if like else {}
    # Files that have outputs too are other models', or else another project's.
    rivals = [sample for sample in others if any(named(sample)) and not called(sample, names.LABELS)]
    others = [sample for sample in others if sample not in rivals and not _is_complete(sample)]
    model = called(predictions, names.MODELS)
    ids = id_columns(predictions, others, model, list(earlier.get("id", [])))
    joined = [sample for sample in others if ids and sample.has(ids)]
    holder, label = label_column([*joined, predictions], ids, str(earlier.get("label", "")))
    folds = called(predictions, names.FOLDS) if role != "production" else None
    guess = Guess("", {"predictions": [predictions]}, {"id": ids} if ids else {})
    parts = {"label": label, "model": model, "fold": folds}
    guess.columns |= {key: column.name for key, column in parts.items() if column}
    if not label and role != "production" and (label := nearest_to_prediction(guess.spare)):
        holder, guess.columns["label"] = predictions, label.name
    if not label and role in ("dev", "test"):
        if len(joined) < len(others):
            raise _unclear(predictions, "the id that joins the files", "id in every file")
        raise _unclear(predictions, "the truth", "label, or pass the file of labels too")
    guess.truth = aligned(label, holder, predictions, ids) if label and holder else None

    if like and predictions.has(column.name for column in like.outputs.columns):
        guess.task, guess.outputs = like.task, like.outputs
    else:
        task = task_of(guess.truth, guess.spare)
        guess.task, guess.outputs = task.name, task.outputs(guess.truth, guess.spare)
    if not guess.outputs.patterns:
        raise _unclear(predictions, "a model's output", "prediction or score")
    guess.columns |= guess.outputs.patterns

    outputs = [column.name for column in guess.outputs.columns]
    guess.inputs["predictions"] += [
        sample for sample in rivals if ids and any(sample.has([*ids, name]) for name in outputs)
    ]
    guess.file_per_model = bool(ids) and not model and _same_examples(guess.inputs["predictions"], ids)
    _assign(guess, joined, label.name if label and holder is not predictions else None)
    return guess


def _assign(guess: Guess, samples: Sequence[Sample], label: str | None) -> None:
    """Adds each sample to the guess's inputs, as labels, tags or features."""
    for sample in samples:
        if label and sample.has([label]):
            input = "labels"
        elif called(sample, names.TAGS):
            input = "tags"
        else:
            input = "features"
        guess.inputs.setdefault(input, []).append(sample)
    if tag := called(guess.spare, names.TAGS):
        guess.columns["tag"] = tag.name


def _is_complete(sample: Sample) -> bool:
    return bool(named(sample)[0] and called(sample, names.LABELS))


def _output_likeness(sample: Sample) -> tuple[bool, ...]:
    file = set(names.words(sample.name.rpartition("/")[2]))
    return (
        any(named(sample)) or called(sample, names.RANKS) is not None,
        any(word.startswith(("pred", "forecast", "score", "output")) for word in file),
        not called(sample, names.LABELS) and not called(sample, names.TAGS) and "features" not in file,
    )


def _retrieval(run: Sample, others: Sequence[Sample]) -> Guess:
    query, item = called(run, names.QUERIES), called(run, names.ITEMS)
    assert query and item
    score = next(itertools.chain(*reversed(named(run))), None)
    holder = next((sample for sample in [*others, run] if called(sample, names.RELEVANCES)), run)
    found = {
        "query": query,
        "item": item,
        "relevance": called(holder, names.RELEVANCES),
        "score": score,
        "rank": called(run, names.RANKS),
        "model": called(run, [*names.MODELS, "run"]),
    }
    if not found["relevance"]:
        raise _unclear(run, "the judgments", "relevance, or pass the file of judgments too")
    if not score and not found["rank"]:
        raise _unclear(run, "the order of the results", "score or rank")
    guess = Guess(
        "retrieval", {"predictions": [run]}, {key: column.name for key, column in found.items() if column}
    )
    guess.file_per_model = not found["model"] and _same_examples([run], [query.name])
    of_queries = [
        sample
        for sample in others
        if sample is holder or (sample.has([query.name]) and not sample.has([item.name]))
    ]
    _assign(guess, of_queries, str(guess.columns["relevance"]))
    return guess


def _same_examples(samples: Sequence[Sample], ids: list[str]) -> bool:
    """Whether several files speak of the same examples, as the files of several models do."""
    keys = pl.concat(sample.key(ids) for sample in samples)
    first = pl.concat(sample.files + number > 0 for number, sample in enumerate(samples)).not_()
    return share(keys.filter(first).is_in(keys.filter(~first).implode())) > 0.5


def _unclear(sample: Sample, what: str, fix: str) -> BoresightError:
    return BoresightError(
        f"Cannot tell which column holds {what}. {sample.name} has "
        f"{listing(sample.layouts[0].columns)}. Call that column {fix}; or write the config by hand."
    )
