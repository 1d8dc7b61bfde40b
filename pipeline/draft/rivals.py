"""Further files of predictions: other models', or more of the same model's."""

from dataclasses import replace

from . import classes, names
from .guess import Guess
from .joins import Join, overlap, same_examples
from .kinds import GuessedTask
from .labels import Label
from .outputs import Outputs, named
from .request import Request
from .sample import Sample


def add(guess: Guess, request: Request, join: Join, label: Label | None, task: GuessedTask) -> None:
    """Adds to the guess's predictions the other files that have outputs of the same kinds."""
    for sample in request.others:
        if not join.ids or not sample.has(join.ids) or not any(named(sample)):
            continue
        if any(sample.layouts is joined.layouts for joined in join.joined):
            continue
        if label and label.holder is join.predictions and not sample.has([label.column.name]):
            continue
        if all(sample.has([column.name]) for column in guess.outputs.columns):
            guess.inputs["predictions"].append(sample)
        elif label and overlap(sample.key(join.ids), join.predictions.key(join.ids)) > 0.5:
            truth = join.aligned(label.column, label.holder, sample)
            _add_unlike(
                guess, join, sample, task.outputs(truth, [c for c in sample if c.name not in join.ids])
            )
    if "model" not in guess.columns and all(len(columns) <= 1 for columns in guess.outputs.found.values()):
        guess.file_per_model = _has_file_per_model(guess, join, label)


def _add_unlike(guess: Guess, join: Join, sample: Sample, own: Outputs) -> None:
    """Adds a file whose outputs have other names: as more models' columns, or under the names of the first file's."""
    keys = [key for key, columns in guess.outputs.found.items() if columns and own.of(key)]
    if not keys or own.by_class or guess.outputs.by_class or own.positive != guess.outputs.positive:
        return
    both = [column for key in keys for column in [*guess.outputs.of(key), *own.of(key)]]
    if len(both) == 2 * len(keys) and any(column.words <= names.PLAIN_OUTPUT_WORDS for column in both):
        for key in keys:
            if own.of(key)[0].name != guess.outputs.of(key)[0].name:
                sample = sample.renamed(own.of(key)[0].name, guess.outputs.of(key)[0].name)
    elif len({column.name for column in both}) == len(both):
        found = {}
        for key in keys:
            aligned = [join.aligned(column, sample) for column in own.of(key)]
            spelled = [classes.with_class_names(column, guess.class_names) for column in aligned]
            found[key] = [*guess.outputs.of(key), *spelled]
        guess.outputs = replace(guess.outputs, found=found)
    else:
        return
    guess.inputs["predictions"].append(sample)


def _has_file_per_model(guess: Guess, join: Join, label: Label | None) -> bool:
    """Whether the files speak of the same examples: by their ids, or else by having the same labels line for line."""
    if join.ids:
        return same_examples(guess.inputs["predictions"], join.ids)
    files = join.predictions.files
    if files.n_unique() < 2 or not label:
        return False
    if label.holder is not join.predictions:
        return True
    first, *rest = (label.column.keys.filter(files == number) for number in files.unique())
    return first.n_unique() > 1 and all(first.equals(other) for other in rest)
