"""Keeps users' text as text, while boresight's own `commands` show as code."""

import re

from markupsafe import Markup

from ..figures import inert
from .page import LONGEST_SENTENCE, short

_COMMAND = re.compile(r"`(boresight [^`|\\]+)`")
_CODE = re.compile(r"`([\w\[-][^`|\\]*)`")
"""In a sentence, keys and metrics stand between backticks too. In a name, backticks are the user's."""
# What Markdown, GitHub or a chat would act on: emphasis, links, tags, entities, maths, mentions and emoji.
_ACTIVE = re.compile(
    r"[\\`*~$@|]|(?<![^\W_])_|_(?![^\W_])|\][(:]|\[[\^!]|<[^\d\s=]|&#?\w+;|#\d|://|www\.|:\w+:", re.IGNORECASE
)


def plain(value: object) -> object:
    """Whatever a template prints passes through here, unless it is markup of boresight's own."""
    if isinstance(value, str) and not isinstance(value, Markup):
        return inert(value)
    return value


def html_prose(text: str) -> Markup:
    return Markup().join(_html_code(part) if at % 2 else part for at, part in enumerate(_parts(text, _CODE)))


def html_name(text: str) -> Markup:
    """A name that, where it must break, does so between its parts."""
    return Markup("<wbr>").join(re.split(r"(?<=[_/])(?=[^\W_])", inert(text)))


def markdown_sentence(text: str) -> str:
    return _markdown(_parts(text, _CODE))


def markdown_prose(text: str, *, in_table: bool = False) -> str:
    joined = _markdown(_parts(text, _COMMAND))
    return joined.replace("|", r"\|") if in_table else joined


def _markdown(parts: list[str]) -> str:
    """A word that would be markup goes in a code span. Unlike a backslash, that also stops mentions."""
    words = [
        word
        for at, part in enumerate(parts)
        for word in ([f"`{part}`"] if at % 2 else [re.sub(r"\S+", _quoted, part)])
    ]
    return "".join(
        f" {word}" if word.startswith("`") and before.endswith("`") else word
        for before, word in zip(["", *filter(None, words)], filter(None, words), strict=False)
    )


def fence(text: str, least: int = 1) -> str:
    """Backticks to enclose the text: more than it has in a row."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _html_code(text: str) -> Markup:
    """A line may break between a command's words, but not inside an option."""
    words = (Markup("<span>{}</span>").format(w) if w.startswith("--") else w for w in text.split(" "))
    return Markup("<code>{}</code>").format(Markup(" ").join(words))


def _parts(text: str, code: re.Pattern[str]) -> list[str]:
    """The text split at its backticks: prose at even positions, and code at odd ones."""
    return code.split(inert(short(text, LONGEST_SENTENCE)))


def _quoted(match: re.Match[str]) -> str:
    word = match[0]
    if not _ACTIVE.search(word):
        return word
    pad = " " if "`" in word else ""
    return f"{fence(word)}{pad}{word}{pad}{fence(word)}"
