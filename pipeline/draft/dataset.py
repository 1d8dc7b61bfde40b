"""Of the ways to read a dataset's files, the first that passes its trial."""

from collections.abc import Callable, Collection, Iterator

from ..errors import BoresightError
from . import examples, harnesses, retrieval, scores
from .guess import Guess
from .kinds import KINDS
from .request import Request

MOST_DOUBTS_SHOWN = 3

Reader = Callable[[Request], Iterator[Guess]]
"""Yields its readings, the likeliest first, each with its `doubt` if it fails its trial.

It yields nothing for files of another kind, and raises where they are of its kind and it cannot read them.
"""
READERS: dict[Reader, Collection[str]] = {
    harnesses.readings: ["scores"],
    retrieval.readings: ["retrieval"],
    scores.readings: ["scores"],
    examples.readings: KINDS,
}
"""Each with the tasks that it drafts. A new kind of reading is listed here, before the more general ones."""


def guess_dataset(request: Request) -> Guess:
    for reader, tasks in READERS.items():
        if request.choices.task and request.choices.task not in tasks:
            continue
        doubted: list[Guess] = []
        for guess in reader(request):
            if guess.is_last_resort and any(map(_may_be_right, doubted)):
                break
            if not guess.doubt:
                guess.notes += [f"Another reading failed: {doubt}." for doubt in _doubts(doubted)]
                return guess
            doubted.append(guess)
        if kept := next(filter(_may_be_right, doubted), None):
            return kept
        if doubted:
            raise BoresightError(
                "\n  ".join(
                    ["Cannot tell how to read these files. No reading passed its trial:", *_doubts(doubted)]
                )
                + "\nSettle it with --label, --prediction, --score, --id or --task, or write the config by hand."
            )
    raise BoresightError(f"These files do not fit the task {request.choices.task!r}. Leave out --task.")


def _may_be_right(guess: Guess) -> bool:
    return guess.doubt is not None and guess.doubt.may_be_right


def _doubts(guesses: list[Guess]) -> list[str]:
    return list(dict.fromkeys(guess.doubt.text for guess in guesses if guess.doubt))[:MOST_DOUBTS_SHOWN]
