"""The readings of files with a row for each example: classification and regression."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from ..errors import BoresightError, listing
from ..inputs.read import fold
from . import classes, labels, names, rivals, trial
from .guess import Doubt, Guess, unclear
from .joins import Join, joins, model_column
from .kinds import KINDS, GuessedTask, task_of
from .labels import Label
from .outputs import Outputs, named
from .request import Request
from .sample import Sample, SampledColumn, called

MOST_LABELS_TRIED = 6


def readings(request: Request) -> Iterator[Guess]:
    earlier = request.like.columns if request.like else {}
    request, notes = _named_apart(request)
    predictions = request.predictions
    # Files that have outputs too are other models', or else another project's.
    others = [sample for sample in request.others if not _has_outputs(sample)]
    model = model_column(predictions)
    ways = list(joins(predictions, others, model, request.choices.id or list(earlier.get("id", []))))
    ways = [replace(join, notes=[*notes, *join.notes]) for join in ways]
    tried = False
    for join, label in _pairs(request, ways):
        if guess := _reading(request, join, label, model):
            tried = True
            yield guess
    if not tried:
        raise _why_not(request, ways, others)


def _pairs(request: Request, ways: list[Join]) -> Iterator[tuple[Join, Label | None]]:
    """Each way to join the files, with each column that may then be the truth."""
    earlier = str(request.like.columns.get("label", "")) if request.like else ""
    is_chosen = any(column.part == "label" for sample in request.samples for column in sample)
    is_labelled = False
    for join in ways:
        for label in labels.by_name(join, earlier)[:MOST_LABELS_TRIED]:
            if label.column.part == "label" or not is_chosen:
                is_labelled = True
                yield join, label
    if request.role != "production" and not is_chosen:
        for join in ways:
            for label in labels.by_values(join, request.served):
                yield join, label
    if request.role not in ("dev", "test") and not is_labelled:
        for join in ways:
            if join.is_plain:
                yield join, None


def _has_outputs(sample: Sample) -> bool:
    predictions, scores = named(sample)
    return bool(predictions or (scores and not called(sample, names.LABELS)))


def _named_apart(request: Request) -> tuple[Request, list[str]]:
    """The files, with a name of its own for an output that is called as another file's truth is."""
    predictions = request.predictions
    column = _namesake(predictions, [sample for sample in request.others if not _has_outputs(sample)])
    if not column:
        return request, []
    part: Literal["prediction", "score"] = "score" if column.part == "score" else "prediction"
    samples = [predictions.with_columns([replace(column, part=part)]).renamed(column.name, part)]
    for sample in request.others:
        if sample.has([column.name]) and not _has_outputs(sample) and not request.choices.label:
            samples.append(sample.with_columns([replace(sample.column(column.name), part="label")]))
        else:
            samples.append(sample)
    note = f"{column.name!r} is the {part} in {predictions.name!r}, and the truth in the other file."
    return replace(request, samples=samples), [note]


def _namesake(predictions: Sample, others: list[Sample]) -> SampledColumn | None:
    """An output whose name another file has too: a known one, or the last column of a file such as a submission."""
    shared = [column for column in predictions if any(sample.has([column.name]) for sample in others)]
    if any(named(predictions)) or not shared:
        return next((column for column in shared if column.part in ("prediction", "score")), None)
    is_told = predictions.side == "outputs" or any(sample.side == "truth" for sample in others)
    # Beside columns of its own, a copy of the truth is likelier than an output.
    is_lone = all(column in shared or column.words & names.ID_WORDS for column in predictions)
    if not is_told or not is_lone:
        return None
    last = list(predictions)[-1]
    return called(shared, names.LABELS) or (
        last if last in shared and not last.words & names.ID_WORDS else None
    )


def _reading(request: Request, join: Join, label: Label | None, model: SampledColumn | None) -> Guess | None:
    """None where no column is left that could be an output."""
    guess = Guess("", {"predictions": [join.predictions]}, {"id": join.ids} if join.ids else {})
    guess.notes += join.notes
    folds = called(join.predictions, names.FOLDS) if request.role != "production" else None
    parts = {"label": label and label.column, "model": model, "fold": folds}
    guess.columns |= {key: column.name for key, column in parts.items() if column}
    if model and not called([model], names.MODELS):
        guess.notes.append(
            f"{model.name!r} is taken to name the model: each example has a row for each value."
        )

    truth, is_aligned = None, False
    if label:
        join, label = _one_source(guess, join, label)
        truth, is_aligned = _truth(guess, join, label)
    columns = _spelled_as_the_truth(guess, request, truth if is_aligned else None)
    task = _task(request, truth, columns)
    guess.task, guess.outputs = task.name, _outputs(request, task, truth, columns)
    if not guess.outputs.columns:
        return None
    rivals.add(guess, request, join, label, task)
    beside = [column.name for sample in guess.inputs["predictions"] for column in sample]
    patterns, guess.models = guess.outputs.patterns(list(dict.fromkeys(beside)))
    guess.columns |= patterns
    guess.add(join.joined, label.column.name if label and label.holder is not join.predictions else None)

    guess.doubt = trial.doubt_of_ids(guess, join, label)
    if label and truth and not guess.doubt:
        _try_outputs(guess, request, join, label, task, truth if is_aligned else None)
    _hide_namesakes(guess, task)
    if not join.ids and (join.joined or guess.file_per_model):
        for input, samples in guess.inputs.items():
            guess.inputs[input] = [sample.with_setting("match", "line") for sample in samples]
    return guess


def _one_source(guess: Guess, join: Join, label: Label) -> tuple[Join, Label]:
    holder = label.holder if label.holder is join.predictions else labels.one_source(label, join)
    if holder is label.holder:
        return join, label
    guess.notes.append(f"The files of labels disagree, and only {holder.name!r} is used.")
    joined = [holder if sample is label.holder else sample for sample in join.joined]
    return replace(join, joined=joined), replace(
        label, holder=holder, column=holder.column(label.column.name)
    )


def _truth(guess: Guess, join: Join, label: Label) -> tuple[SampledColumn, bool]:
    """The label of each row of the predictions, and whether it is that row's own.

    Where the samples share no id, any labels do: their classes are all there is to go by.
    """
    truth = join.aligned(label.column, label.holder)
    if not truth.cells.count():
        known = label.column.cells.drop_nulls()
        cells = known.sample(len(truth.cells), with_replacement=True, seed=0) if len(known) else truth.cells
        return replace(truth, cells=cells), False
    if missing := classes.placeholders(truth, named(join.predictions)[0]):
        guess.missing_labels, truth = missing, classes.without(truth, missing)
        guess.notes.append(f"No model predicts {listing(missing)}, so that label is taken for none.")
    only_positives = list(label.column.classes) == ["1"] and label.holder is not join.predictions
    if only_positives and label.holder.is_whole and truth.cells.has_nulls():
        guess.default_label, truth = 0, replace(truth, cells=truth.cells.fill_null("0"))
        guess.notes.append("Every label is positive, so an example with no label is taken to be negative.")
    return truth, True


def _spelled_as_the_truth(guess: Guess, request: Request, truth: SampledColumn | None) -> list[SampledColumn]:
    """The spare columns, with the predicted classes under the labels' names."""
    predictions, _ = named(guess.spare)
    guess.class_names = dict(request.like.class_names) if request.like else {}
    if truth and not guess.class_names and (found := classes.class_names(predictions, truth)):
        guess.class_names = found
        guess.notes.append(
            "The predictions and the labels name their classes differently. See [class_names]."
        )
    return [
        classes.with_class_names(column, guess.class_names) if column in predictions else column
        for column in guess.spare
    ]


def _task(request: Request, truth: SampledColumn | None, columns: list[SampledColumn]) -> GuessedTask:
    if request.choices.task:
        return KINDS[request.choices.task]
    if request.like and (earlier := KINDS.get(request.like.task)) and _has_all(columns, request.like.outputs):
        return earlier
    return task_of(truth, columns)


def _outputs(
    request: Request, task: GuessedTask, truth: SampledColumn | None, columns: list[SampledColumn]
) -> Outputs:
    """Those of the earlier dataset, if this one has their names."""
    if not request.like or not _has_all(columns, request.like.outputs):
        return task.outputs(truth, columns)
    own, earlier = {fold(column.name): column for column in columns}, request.like.outputs
    found = {key: [own[fold(column.name)] for column in some] for key, some in earlier.found.items()}
    by_class = {
        pattern: {key: own[fold(column.name)] for key, column in group.items()}
        for pattern, group in earlier.by_class.items()
    }
    return replace(earlier, found=found, by_class=by_class, is_named=True)


def _has_all(columns: list[SampledColumn], outputs: Outputs) -> bool:
    wanted = {fold(column.name) for column in outputs.columns}
    return bool(wanted) and wanted <= {fold(column.name) for column in columns}


def _try_outputs(
    guess: Guess, request: Request, join: Join, label: Label, task: GuessedTask, truth: SampledColumn | None
) -> None:
    """Sets the guess's doubt and notes. `truth` is None where no sampled prediction has a label."""
    is_plain = label.is_named and join.is_plain and guess.outputs.is_named
    guess.is_last_resort = not label.is_named
    if not label.is_named:
        guess.notes.append(
            f"No column is called a label. {label.column.name!r} is taken for the truth, as the model follows "
            "it. If it is a feature, pass --label."
        )
    if not guess.outputs.is_named:
        taken = [column.name for column in guess.outputs.columns]
        which, doubt = ("Each of ", "some are features") if len(taken) > 1 else ("", "it is a feature")
        guess.notes.append(
            f"No column is called a prediction or a score. {which}{listing(taken)} is taken for a model, as it "
            f"follows the truth. If {doubt}, pass --prediction or --score."
        )
    if truth:
        guess.doubt = trial.doubt_of_outputs(guess, task, truth, is_plain=is_plain)
        return
    is_sure = join.predictions.is_whole and label.holder.is_whole and request.role != "production"
    text = f"no sampled prediction has a label in {label.column.name!r} of {label.holder.name!r}"
    guess.doubt = Doubt(text, may_be_right=is_plain and not is_sure)


def _hide_namesakes(guess: Guess, task: GuessedTask) -> None:
    """A run finds a column such as `score` by its name. Renames one that this reading gives no such part."""
    for key in ("id", "label", *task.default_keys):
        sample, *rest = guess.inputs["predictions"]
        if key in guess.columns or not sample.has([key]) or fold(str(guess.columns.get("confidence"))) == key:
            continue
        name = sample.column(key).name
        if name in guess.columns.get("id", []):
            continue
        guess.inputs["predictions"] = [sample.renamed(name, f"their_{name}"), *rest]
        guess.columns = {
            key: f"their_{name}" if used == name else used for key, used in guess.columns.items()
        }


def _why_not(request: Request, ways: list[Join], others: list[Sample]) -> BoresightError:
    predictions = request.predictions
    if len(predictions.layouts) > 1 and not any(named(predictions)) and not others:
        fix = "If one file holds the predictions, give it first, with --prediction NAME --label NAME"
        return unclear([predictions], "a model's output from the truth, in files with the same columns", fix)
    if next(_pairs(request, ways), None):
        return unclear(
            [predictions, *others],
            "which column holds a model's output",
            "Name it with --prediction or --score",
        )
    if others and not any(join.joined for join in ways):
        what = "which id joins the files, and their lengths differ, so they cannot be matched by line"
        return unclear([predictions, *others], what, "Name it with --id")
    likely = [label.column.name for join in ways for label in labels.resembling(join)]
    fix = "Name it with --label, pass the file of labels too"
    if not likely:
        fix += ", pass --task scores if these are grades"
    else:
        output = "prediction" if named(predictions)[0] else "score"
        fix = f"The {output} follows {listing(dict.fromkeys(likely))}, but it may follow a feature too. {fix}"
    return unclear([predictions, *others], "which column holds the truth", fix)
