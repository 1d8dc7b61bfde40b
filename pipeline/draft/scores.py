"""The reading of a table of models and scores, which has no label: long, wide, or a file for each model."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import polars as pl

from ..errors import listing
from ..inputs import numbers
from ..inputs.cells import is_missing
from ..inputs.read import fold
from . import names
from .guess import Doubt, Guess, unclear
from .joins import overlap, same_examples
from .measures import GuessedMeasure, free_name, quoted
from .outputs import named
from .request import Request
from .sample import NEARLY_ALL, Sample, SampledColumn, called, share
from .trial import MASS_QUARANTINE

MOST_MEASURES = 12
MOST_CONDITIONS = 100
LONGEST_KEY = 8
SCALES = (1, 5, 10, 100)
NO_LABEL = (
    "No column seems to be a label, so {} are taken for grades. If they are a model's outputs, pass the labels "
    "too, or name them with --label."
)


def readings(request: Request) -> Iterator[Guess]:
    choices = request.choices
    is_told = bool(choices.task or (request.like and request.like.measures))
    if not is_told and (choices.label or choices.prediction or request.role == "production"):
        return
    table = max(
        request.samples, key=lambda sample: (bool(called(sample, names.GRADED_MODELS)), len(_values(sample)))
    )
    if not is_told and _has_truth(request, table):
        return
    model = called(table, names.GRADED_MODELS)
    values = [column for column in _values(table) if column.name not in choices.id and column is not model]
    guess = Guess("scores", {"predictions": [table]}, {"model": model.name} if model else {})
    keys = [column for column in table if column not in values and column is not model]
    if choices.id:
        keys = [*map(table.column, choices.id), *filter(_is_trial, keys)]
    guess.file_per_model = not model and _is_file_per_model(table, keys)
    is_long = bool(model) or guess.file_per_model
    if model:
        owners = model.cells
    elif guess.file_per_model:
        owners = table.files
    else:
        owners = pl.zeros(table.height, eager=True)
    ids, conflicts = _add_key(guess, table, owners, keys, is_given=bool(choices.id))
    values = [column for column in values if column.part == "score"] or values
    if is_long:
        varying = [column for column in values if _varies(table, ids, column)]
        # Of two files with one column that no name explains, one may be the truth.
        is_unclear = not model and not any(map(_is_named, values))
        if not is_told and (is_unclear or _may_be_outputs(values, varying)):
            return
        guess.measures = _of_long([c for c in values if c in varying or _is_named(c) or c.part] or values)
    else:
        guess.measures = _of_wide(guess, table, values, is_told)
    if not is_told and not (guess.measures and (ids or not is_long)):
        return
    if not guess.measures:
        raise unclear([table], "which columns hold the grades", "Name them with --score")
    if is_long and not ids:
        raise unclear([table], "which column names the example", "Name it with --id")
    _one_metric(guess, table, ids)
    first = guess.measures[0]
    if "trial" in guess.columns and _grades(table.column(first.columns[0])).is_in([0.0, 1.0]).all():
        guess.measures[0] = replace(first, tries=table.column(str(guess.columns["trial"])).cells.n_unique())
    if conflicts > MASS_QUARANTINE:
        guess.doubt = Doubt(
            f"with {listing(ids)} as the id, {conflicts:.0%} of the rows repeat an example of their model. If they "
            "are repeated tries, number them in a column called 'trial'"
        )
    if not is_told and not any(_is_grade(table.column(name)) for name in guess.measures[0].columns):
        guess.notes.append(NO_LABEL.format(f"the values of {listing(guess.measures[0].columns)}"))
    if not set(names.words(first.name)) & names.MEASURE_WORDS:
        direction = "higher" if first.is_higher_better else "lower"
        guess.notes.append(
            f"Models are ranked by {first.name!r}, and {direction} is taken to be better. If not, change `better`."
        )
    if ids and (others := [sample for sample in request.samples if sample is not table and sample.has(ids)]):
        _add_others(guess, others, model)
    yield guess


def _add_others(guess: Guess, others: list[Sample], model: SampledColumn | None) -> None:
    """Files with the same grades hold more rows, and those with no grades describe the examples."""
    for sample in others:
        if sample.has(guess.measures[0].columns):
            guess.inputs["predictions"].append(sample)
        elif not (model and sample.has([model.name])):
            guess.add([sample], None)


def _has_truth(request: Request, table: Sample) -> bool:
    """Whether names speak of a truth or a prediction, unless those are free text beside their grade."""
    columns = [column for sample in request.samples for column in sample]
    truths = [c for c in columns if called([c], names.LABELS) or c.words & names.LABEL_WORDS]
    answers = named(table)[0]
    predictions = [column for column in answers if column.words & names.SURE_PREDICTION_WORDS]
    most_classes = min(MOST_CONDITIONS, table.height / 4)
    if any(c.kind != "text" or c.cells.n_unique() < most_classes for c in [*truths, *answers]):
        return True
    # There may be very many classes, which the truth and the prediction then share.
    if any(overlap(truth.cells, predicted.cells) > 0.5 for truth in truths for predicted in predictions):
        return True
    if any(map(_is_grade, _values(table))):
        return False
    # A lone column in a file of its own may be the truth, whatever its name.
    has_lone = any(len(sample.columns) <= 2 for sample in request.samples if sample is not table)
    return bool(truths or predictions) or has_lone


def _one_metric(guess: Guess, table: Sample, ids: list[str]) -> None:
    """Where a column names the metric of each row's value, their mean would mean nothing."""
    metric = called(map(table.column, ids), names.METRICS)
    if not metric or len(metric.classes) < 2:
        return
    every = metric.cells.drop_nulls().unique(maintain_order=True)
    chosen = min(every, key=lambda name: bool(names.LOWER_WORDS.intersection(names.words(name))))
    first, *rest = guess.measures
    guess.measures[0] = _measure(chosen, first.value, list(map(table.column, first.columns)), rest)
    guess.where = f"{metric.in_sql} = " + quoted(chosen, "'")
    guess.notes.append(
        f"The rows are of the metrics {listing(every)}, and only {chosen!r} is measured. To have them all, "
        "give each a column of its own."
    )


def _may_be_outputs(values: list[SampledColumn], varying: list[SampledColumn]) -> bool:
    """Whether a column of two classes, the same for all models, may be what their scores predict."""
    has_truth = any(len(column.classes) == 2 for column in values if column not in varying)
    return has_truth and bool(named(varying)[1]) and not any(map(_is_grade, varying))


def _values(sample: Sample) -> list[SampledColumn]:
    """The columns of numbers or of pass and fail, but for those that are named like a key."""
    key_words = names.ID_WORDS | names.EXAMPLE_WORDS | names.TRIAL_WORDS | names.SETTING_WORDS | {"unnamed"}
    return [
        column
        for column in sample
        if column.part == "score"
        or (
            not column.rule and _holds_numbers(column) and (_is_named(column) or not column.words & key_words)
        )
    ]


def _grades(column: SampledColumn) -> pl.Series:
    cells = column.cells.filter(~is_missing(column.cells))
    return column.numbers.drop_nulls() if column.kind == "number" else numbers.grades(cells)


def _holds_numbers(column: SampledColumn) -> bool:
    if column.kind in ("number", "boolean"):
        return True
    return column.kind == "text" and share(_grades(column).is_not_null()) >= NEARLY_ALL


def _is_grade(column: SampledColumn) -> bool:
    return bool(column.words & names.GRADE_WORDS)


def _is_named(column: SampledColumn) -> bool:
    return bool(column.words & names.MEASURE_WORDS) and not column.words & (names.ID_WORDS | {"max"})


def _is_trial(column: SampledColumn) -> bool:
    return bool(column.words & names.TRIAL_WORDS) and column.cells.n_unique() <= 10 * MOST_CONDITIONS


def _is_file_per_model(table: Sample, keys: list[SampledColumn]) -> bool:
    if len(table.layouts) == 1 or not keys:
        return False
    return same_examples([table], [min(keys, key=_key_rank).name])


def _key_rank(column: SampledColumn) -> tuple[bool, bool, bool, int]:
    """Columns that are named like an id come first, and free text last."""
    is_id = column.words & (names.ID_WORDS | names.EXAMPLE_WORDS)
    is_named = is_id or column.words & (names.TRIAL_WORDS | names.SETTING_WORDS | names.KIND_WORDS)
    return not is_named, _is_trial(column), not is_id, -column.cells.n_unique()


def _add_key(
    guess: Guess, table: Sample, owners: pl.Series, keys: list[SampledColumn], *, is_given: bool
) -> tuple[list[str], float]:
    """Sets the id and the trial. Returns the id, and the share of rows that they do not tell apart."""
    keys = [column for column in keys if is_given or _may_be_key(column)]
    keys = sorted(dict.fromkeys(keys), key=_key_rank)[:LONGEST_KEY]

    def distinct(columns: Sequence[SampledColumn]) -> int:
        cells = {str(at): column.cells for at, column in enumerate(columns)}
        return pl.DataFrame({"owner": owners, **cells}).n_unique()

    most = distinct(keys)
    for column in keys[:0:-1]:
        # Later rows may differ in a setting that the sampled ones share.
        may_differ = not table.is_whole and column.words & names.SETTING_WORDS and len(column.classes) == 1
        rest = [other for other in keys if other is not column]
        if not (is_given and not _is_trial(column)) and not may_differ and distinct(rest) == most:
            keys = rest
    if len(keys) > 1 and (
        trial := min(filter(_is_trial, keys), key=lambda c: c.cells.n_unique(), default=None)
    ):
        guess.columns["trial"] = trial.name
        keys.remove(trial)
    if not keys or (most < NEARLY_ALL * table.height and owners.n_unique() == 1 and not _is_id(keys[0])):
        guess.columns.pop("trial", None)
        return [], 0
    guess.columns["id"] = [column.name for column in keys]
    _add_conditions(guess, keys)
    return [column.name for column in keys], 1 - most / table.height


def _is_id(column: SampledColumn) -> bool:
    return bool(column.words & (names.ID_WORDS | names.EXAMPLE_WORDS))


def _may_be_key(column: SampledColumn) -> bool:
    """A model's answer would tell its tries apart too, but equal answers would then count once."""
    is_answer = column.words & names.ANSWER_WORDS and not column.words & (names.ID_WORDS | names.TRIAL_WORDS)
    return not is_answer and not column.rule and column.kind not in ("vector", "time", None)


def _add_conditions(guess: Guess, keys: list[SampledColumn]) -> None:
    """In an id of several columns, those of a few values are conditions, under which one example comes again."""
    example = max(keys, key=lambda column: (_is_id(column), column.cells.n_unique()))
    others = [column for column in keys if column is not example and not called([column], names.METRICS)]
    conditions = [column.name for column in others if column.cells.n_unique() <= MOST_CONDITIONS]
    if not conditions:
        return
    guess.segments = [conditions]
    guess.columns["group"] = example.name
    first = guess.inputs["predictions"][0].column(conditions[0])
    cell = first.cells.drop_nulls()[0]
    name = first.name if first.name.isidentifier() else first.in_sql
    choice = f"{name} = " + (cell if first.kind == "number" else quoted(cell, "'"))
    guess.notes.append(
        f"One {example.name!r} comes under several values of {listing(conditions)}. Each is a slice, and the overall "
        f"figures mix them. To rank the models under one, give the dataset a `where`, such as: {choice}"
    )


def _varies(table: Sample, ids: list[str], column: SampledColumn) -> bool:
    """Whether the rows of one example differ in it. If not, it describes the example."""
    return (
        not ids
        or pl.DataFrame({"id": table.key(ids), "cell": column.cells}).n_unique() > table.key(ids).n_unique()
    )


def _measure(
    name: str, value: str, columns: list[SampledColumn], taken: list[GuessedMeasure]
) -> GuessedMeasure:
    words = set(names.words(name))
    return GuessedMeasure(
        free_name(name, [measure.name for measure in taken]),
        value,
        is_higher_better=bool(words & names.LOWER_WORDS) == bool(words & names.DENIAL_WORDS),
        columns=[column.name for column in columns],
        percentiles=[50, 95] if words & names.DURATION_WORDS else [],
    )


def _in_order(measures: list[GuessedMeasure]) -> list[GuessedMeasure]:
    """The first is the primary metric, so grades come before costs."""
    return sorted(measures, key=lambda measure: not measure.is_higher_better)[:MOST_MEASURES]


def _of_long(columns: list[SampledColumn]) -> list[GuessedMeasure]:
    measures: list[GuessedMeasure] = []
    for column in columns:
        if column.part or _is_named(column) or not column.words & names.SIZE_WORDS:
            measures.append(_measure(column.name, column.name, [column], measures))
    return _in_order(measures)


def _of_wide(
    guess: Guess, table: Sample, columns: list[SampledColumn], is_told: bool
) -> list[GuessedMeasure]:
    """A column for each model and measure, or for each model; or else the measures of a lone model."""
    measures: list[GuessedMeasure] = []
    for pattern, group in _patterns(columns).items():
        models = names.template([column.name for column in group], "{model}")[1]
        if not measures or set(map(fold, models)) == set(map(fold, guess.models)):
            measures.append(_measure(pattern.replace("{model}", ""), pattern, group, measures))
            guess.models = models
    if measures:
        # Scores alone are likelier a classifier's, with the labels forgotten.
        is_plain = (
            is_told
            or any(set(names.words(m.name)) != {"score"} for m in measures)
            or not columns[0].is_probability
        )
        return _in_order(measures) if is_plain else []
    if any(map(_is_grade, columns)) or (is_told and (len(columns) == 1 or any(map(_is_named, columns)))):
        return _of_long([column for column in columns if _is_named(column) or column.part] or columns)
    if len(columns) < 2 or not (is_told or (_share_a_scale(columns) and not any(named(table)))):
        return []
    guess.models = [column.name for column in columns]
    return [replace(_measure("score", "{model}", columns, []), why="guess: a column for each model")]


def _patterns(columns: list[SampledColumn]) -> dict[str, list[SampledColumn]]:
    """Sets of columns that differ only in a model's name, such as `passed_a` and `passed_b`."""
    groups: dict[frozenset[str], list[SampledColumn]] = {}
    for column in filter(_is_named, columns):
        groups.setdefault(frozenset(column.words & names.MEASURE_WORDS), []).append(column)
    patterns = {}
    for words, group in groups.items():
        pattern, models = names.template([column.name for column in group], "{model}")
        is_named = words <= set(names.words(pattern)) and all(models)
        if len(group) > 1 and is_named and not set(map(fold, models)) <= names.PART_WORDS:
            patterns[pattern] = group
    return patterns


def _share_a_scale(columns: list[SampledColumn]) -> bool:
    """Whether all the columns run from 0 or more up to the same one of the usual top marks."""
    tops = set()
    for column in columns:
        grades = _grades(column)
        tops.add(next((top for top in SCALES if grades.is_between(0, top).all()), None))
    return len(tops) == 1 and None not in tops
