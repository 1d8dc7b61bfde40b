"""What holds across the files: which datasets there are, and what to slice them by."""

from collections.abc import Sequence

from ..errors import BoresightError
from ..inputs.read import fold
from . import names
from .dataset import Guess, guess_dataset
from .outputs import named
from .sample import Sample, SampledColumn, called

ORDER = ("dev", "test", "train", "production")
MOST_SEGMENTS = 4
MOST_SLICES = 12
FEWEST_IN_A_SLICE = 10


def guess_datasets(by_role: dict[str | None, list[Sample]]) -> dict[str, Guess]:
    """A guess for each role. After the first, a dataset that is unclear or has another task is left out."""
    guesses: dict[str, Guess] = {}
    for role, samples in _members(by_role).items():
        lead = next(iter(guesses.values()), None)
        try:
            guess = guess_dataset(samples, role, lead)
        except BoresightError:
            if lead is None:
                raise
        else:
            if lead is None or guess.task == lead.task:
                guesses[role] = guess
    return guesses


def _members(by_role: dict[str | None, list[Sample]]) -> dict[str, list[Sample]]:
    """Each dataset's files. Those whose paths name no role serve all, unless they hold predictions."""
    common = by_role.get(None, [])
    own: dict[str, list[Sample]] = {role: by_role[role] for role in ORDER if role in by_role}
    predicting = {role: samples for role, samples in own.items() if _predicts(samples)}
    if common and (not predicting or _predicts(common)):
        free = [role for role in ORDER[:2] if role not in predicting]
        # Predictions with no role belong with the labels that have one: submission.csv and test_labels.csv.
        chosen = ([role for role in free if role in own] or free)[:1]
        return {role: [*common, *own.get(role, [])] for role in chosen} | predicting

    def with_common(samples: list[Sample]) -> list[Sample]:
        has_labels = any(called(sample, names.LABELS) for sample in samples)
        return [*samples, *(sample for sample in common if not (has_labels and called(sample, names.LABELS)))]

    return {role: with_common(samples) for role, samples in (predicting or own).items()}


def _predicts(samples: Sequence[Sample]) -> bool:
    return any(any(named(sample)) for sample in samples)


def guess_segments(guesses: Sequence[Guess]) -> list[str]:
    """Columns of a few values that every dataset has, those with a usual name first."""
    everywhere = set.intersection(*({fold(column.name) for column in guess.spare} for guess in guesses))
    lead = guesses[0]

    def fits(column: SampledColumn) -> bool:
        slices = column.cells.drop_nulls().n_unique()
        if fold(column.name) not in everywhere or column.words & (names.CALENDAR_WORDS | names.SCORE_WORDS):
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
