"""The one error that users are meant to see."""

import difflib
from collections.abc import Iterable

MOST_LISTED = 40


class BoresightError(Exception):
    """The work could not be done. The message says where, what was expected and what to do."""


def listing(names: Iterable[object]) -> str:
    """Names for a message, cut short where there are very many."""
    shown = [repr(str(name)) for name in names]
    more = f" and {len(shown) - MOST_LISTED} more" if len(shown) > MOST_LISTED else ""
    return ", ".join(shown[:MOST_LISTED]) + more if shown else "nothing"


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence, with a leading space, that offers the nearest known name; empty where none is near."""
    by_folded = {candidate.casefold(): candidate for candidate in known if candidate != name}
    nearest = difflib.get_close_matches(name.casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""
