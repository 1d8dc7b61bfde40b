"""What holds across the files: which datasets there are, which model is served, and what to slice them by."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from ..errors import BoresightError, listing
from ..inputs.read import fold
from . import names
from .choices import Choices
from .dataset import guess_dataset
from .guess import Guess
from .labels import conflicting
from .outputs import named
from .request import Request
from .sample import Sample, SampledColumn, called
from .trial import MASS_QUARANTINE

ORDER = ("dev", "test", "train", "production")
MOST_SEGMENTS = 4
MOST_SLICES = 12
FEWEST_IN_A_SLICE = 10
EVERY_EXAMPLE = 0.99


def guess_datasets(
    by_role: dict[str | None, list[Sample]], choices: Choices
) -> tuple[dict[str, Guess], list[str]]:
    """A guess for each role, and why any is left out: after the first, one that is unclear or has another task."""
    guesses: dict[str, Guess] = {}
    reasons = []
    members = _members(by_role)
    served = members.get("production", [])
    for role, samples in members.items():
        lead = next(iter(guesses.values()), None)
        try:
            guess = guess_dataset(Request(samples, role, choices, lead, served))
        except BoresightError as error:
            if lead is None:
                raise
            reasons.append(f"The dataset {role} is left out. {error}")
        else:
            if lead is None or guess.task == lead.task:
                guess = _with_arm(guess) if role == "production" else guess
                guesses[role] = guess if role == "train" else _without_training_rows(guess)
            else:
                reasons.append(f"The dataset {role} is left out, as its task seems to be {guess.task}.")
    return guesses, reasons


def _with_arm(guess: Guess) -> Guess:
    """The log of an A/B test, read as one model's, would pool the two. The column may be a feature too."""
    column = called(guess.spare, names.ARMS)
    has_patterns = any("{model}" in value for value in guess.columns.values())
    has_models = "model" in guess.columns or guess.file_per_model or has_patterns
    if not column or has_models or not 2 <= len(column.classes) <= MOST_SLICES:
        return guess
    note = (
        f"All of production is taken for one model's. If {column.name!r} says which model served, uncomment "
        "`columns.model`, and name the model to beat as `champion`."
    )
    return replace(guess, arm=column.name, notes=[*guess.notes, note])


def _without_training_rows(guess: Guess) -> Guess:
    """A file may hold every split, and the rows that a model was fitted on flatter it."""
    for column in guess.spare:
        if not called([column], names.SPLITS):
            continue
        splits = column.cells.drop_nulls().unique().sort()
        fitted = [split for split in splits if set(names.words(split)) & set(names.ROLE_WORDS["train"])]
        if 0 < len(fitted) < len(splits):
            texts = ", ".join("'" + split.replace("'", "''") + "'" for split in fitted)
            note = f"The rows whose {column.name!r} is {listing(fitted)} are left out, as training data."
            where = f"coalesce({column.in_sql}, '') not in ({texts})"
            return replace(guess, where=where, notes=[*guess.notes, note])
    return guess


def _members(by_role: dict[str | None, list[Sample]]) -> dict[str, list[Sample]]:
    """Each dataset's files. Those whose paths name no role serve all, unless they hold predictions."""
    common = by_role.get(None, [])
    own: dict[str, list[Sample]] = {role: by_role[role] for role in ORDER if role in by_role}
    predicting = {role: samples for role, samples in own.items() if _predicts(samples)}
    # An id and one more column are no dataset alone, but may be the labels of production's log.
    are_labels = "production" in own and all(len(sample.columns) == 2 for sample in common)
    if common and (_predicts(common) or not (predicting or are_labels)):
        free = [role for role in ORDER[:2] if role not in predicting]
        # Predictions with no role belong with the labels that have one: submission.csv and test_labels.csv.
        chosen = ([role for role in free if role in own] or free)[:1]
        return {role: [*common, *own.get(role, [])] for role in chosen} | predicting

    def with_common(samples: list[Sample]) -> list[Sample]:
        has_labels = any(called(sample, names.LABELS) for sample in samples)
        return [*samples, *(sample for sample in common if not (has_labels and called(sample, names.LABELS)))]

    return {role: with_common(samples) for role, samples in (predicting or own).items()}


def _predicts(samples: Sequence[Sample]) -> bool:
    return any(any(named(sample)) or sample.side == "outputs" for sample in samples)


def guess_champion(production: Guess) -> str | None:
    """The model that scored most of the sampled examples, unless another scored them all too."""
    sample, model = production.inputs["predictions"][0], production.columns.get("model")
    ids = production.columns.get("id")
    if not isinstance(model, str) or not isinstance(ids, list):
        return None
    rows = pl.DataFrame({"model": sample.column(model).cells, "id": sample.key(ids), "file": sample.files})
    # The first rows of each model's own file say nothing of their shares.
    if not sample.is_whole and rows.n_unique(["file", "model"]) == rows.n_unique("file"):
        return None
    scored = rows.drop_nulls().group_by("model").agg(pl.col("id").n_unique() / rows.n_unique("id"))
    ranked = scored.sort("id", descending=True).rows()
    if (
        len(ranked) < 2
        or ranked[0][1] <= 0.5
        or ranked[1][1] >= EVERY_EXAMPLE
        or ranked[0][1] == ranked[1][1]
    ):
        return None
    return str(ranked[0][0])


def _differs_by_row(guess: Guess, column: SampledColumn) -> bool:
    """Whether it describes a model or its answer. As a segment, it would have the rows of an id quarantined."""
    sample, ids = guess.inputs["predictions"][0], guess.columns.get("id")
    if not isinstance(ids, list) or not sample.has([*ids, column.name]):
        return False
    return conflicting(sample.key(ids), sample.column(column.name).cells) > MASS_QUARANTINE


def guess_segments(guesses: Sequence[Guess]) -> list[str]:
    """Columns of a few values that every dataset has, those with a usual name first."""
    everywhere = set.intersection(*({fold(column.name) for column in guess.spare} for guess in guesses))
    lead = guesses[0]
    unlike = names.CALENDAR_WORDS | names.SCORE_WORDS | names.TRUTH_WORDS | {"label"}

    def fits(column: SampledColumn) -> bool:
        slices = column.cells.drop_nulls().n_unique()
        if fold(column.name) not in everywhere or column.words & unlike or _differs_by_row(lead, column):
            return False
        is_named = bool(column.words & names.SEGMENT_WORDS)
        if column.kind not in ("text", "boolean") and not (is_named and column.kind == "number"):
            return False
        most = min(
            MOST_SLICES * (4 if is_named and column.kind == "text" else 1),
            len(column.cells) / FEWEST_IN_A_SLICE,
        )
        return 2 <= slices <= max(most, 2) and not column.words & {*names.PREDICTION_WORDS, "correct"}

    fitting = sorted(filter(fits, lead.spare), key=lambda column: not column.words & names.SEGMENT_WORDS)
    return [column.name for column in fitting if fold(column.name) not in ("all", "tag")][:MOST_SEGMENTS]
