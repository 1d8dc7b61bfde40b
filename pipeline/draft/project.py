"""What holds across the files: which datasets there are, and what to slice them by."""

from collections.abc import Sequence

from ..errors import BoresightError
from ..inputs.read import fold
from . import names
from .dataset import Guess, guess_dataset
from .outputs import named
from .sample import Column, Sample, called

MOST_SEGMENTS = 4
MOST_SLICES = 12
FEWEST_IN_A_SLICE = 10


def guess_datasets(by_role: dict[str | None, list[Sample]]) -> dict[str, Guess]:
    """Files whose paths name no role serve every dataset, unless they hold predictions of their own."""
    common = by_role.get(None, [])
    own: dict[str, list[Sample]] = {
        role: by_role[role] for role in ("dev", "test", "train", "production") if role in by_role
    }
    speaking = [role for role, samples in own.items() if any(any(named(sample)) for sample in samples)]
    if common and (not speaking or any(any(named(sample)) for sample in common)):
        silent = [role for role in own if role not in speaking]
        role = next((role for role in ("dev", "test") if role in silent), "test" if "dev" in own else "dev")
        if role not in speaking:
            own = {role: [*common, *own.get(role, [])]} | {other: own[other] for other in speaking}
        common = []
    elif speaking:
        own = {role: own[role] for role in speaking}
    guesses: dict[str, Guess] = {}
    for role, samples in own.items():
        has_labels = any(called(sample, names.LABELS) for sample in samples)
        shared = [sample for sample in common if not (has_labels and called(sample, names.LABELS))]
        lead = next(iter(guesses.values()), None)
        try:
            guess = guess_dataset([*samples, *shared], role, lead)
        except BoresightError:
            if lead is None:
                raise
        else:
            if lead is None or guess.task == lead.task:
                guesses[role] = guess
    return guesses


def guess_segments(guesses: Sequence[Guess]) -> list[str]:
    """Columns of a few values that every dataset has, those with a usual name first."""
    everywhere = set.intersection(*({fold(column.name) for column in guess.spare} for guess in guesses))
    lead = guesses[0]

    def fits(column: Column) -> bool:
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
