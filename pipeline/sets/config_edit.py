"""Changes the settings in a TOML text, and keeps its comments and layout."""

import copy
import difflib
import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import Comment, Table, Whitespace

from ..errors import BoresightError

Keys = tuple[str, ...]
_BOM = "\ufeff"
_COMMENT = re.compile(r"""(?:[^#"']|"(?:\\.|[^"\\])*"|'[^']*')*(#.*)""")


def settings_in(text: str) -> dict[str, Any]:
    return tomllib.loads(text.removeprefix(_BOM))


def differences(old: Mapping[str, Any], new: Mapping[str, Any], at: Keys = ()) -> Iterator[tuple[Keys, Any]]:
    """The keys whose values change, each with its new value. Those that go come last, with None."""
    for key, value in new.items():
        if isinstance(value, Mapping) and isinstance(old.get(key), Mapping):
            yield from differences(old[key], value, (*at, key))
        elif old.get(key) != value:
            yield (*at, key), value
    yield from (((*at, key), None) for key in old if key not in new)


def with_settings(text: str, settings: Mapping[str, Any]) -> str:
    """The text, changed as little as makes it hold these settings."""
    is_crlf = text.count("\r\n") == text.count("\n") > 0
    before = after = text.removeprefix(_BOM).replace("\r\n", "\n") if is_crlf else text.removeprefix(_BOM)
    for keys, value in differences(settings_in(text), settings):
        after = _changed(after, keys, value)
    commented = _with_lost_comments(before, after)
    if _holds(commented, settings):  # what looks like a comment may be a line of a long string
        after = commented
    return _BOM * text.startswith(_BOM) + (after.replace("\n", "\r\n") if is_crlf else after)


def _changed(text: str, keys: Keys, value: Any) -> str:
    """A new table gets a heading where it can. Among dotted keys, that would capture the keys after it."""
    wanted = tomllib.loads(text)
    _set(wanted, keys, copy.deepcopy(value))
    is_section = isinstance(value, Mapping) and len(keys) <= (2 if keys[0] == "datasets" else 1)
    for headed in (True, False) if is_section else (False,):
        with suppress(TOMLKitError, ValueError):
            document = tomlkit.parse(text if text.endswith("\n") else f"{text}\n")
            _set(document, keys, None if value is None else _item(value, headed))
            if _holds(changed := document.as_string(), wanted):
                return changed
    raise BoresightError(
        f"{'.'.join(keys)} cannot be changed as the config is laid out, so the config is as it was. "
        "Give each dataset one [datasets.NAME] table, and try again."
    )


def _set(settings: Any, keys: Keys, value: Any) -> None:
    for key in keys[:-1]:
        settings = settings[key]
    if value is None:
        del settings[keys[-1]]
    elif keys[-1] in settings or not isinstance(settings, Table):
        settings[keys[-1]] = value
    else:  # the comments at a table's end are about what follows it
        body = _last_body(settings)
        ending: list[Any] = []
        while body and isinstance(body[-1][1], Comment | Whitespace):
            ending.insert(0, body.pop())
        settings[keys[-1]] = value
        (_last_body(settings) if isinstance(value, Table) or body is settings.value.body else body).extend(
            ending
        )


def _last_body(table: Table) -> list[Any]:
    """The items under the last heading of a table and the tables in it."""
    body = table.value.body
    key, last = body[-1] if body else (None, None)
    return _last_body(last) if isinstance(last, Table) and key and not key.is_dotted() else body


def _item(value: Any, headed: bool = False) -> Any:
    if isinstance(value, Mapping):
        table = tomlkit.table() if headed else tomlkit.inline_table()
        table.update({key: _item(inner) for key, inner in value.items()})
        return table
    if isinstance(value, list):
        array = tomlkit.array()
        array.extend(map(_item, value))
        return array
    return tomlkit.item(value)


def _holds(text: str, settings: Mapping[str, Any]) -> bool:
    try:
        return tomllib.loads(text) == settings
    except tomllib.TOMLDecodeError:
        return False


def _with_lost_comments(before: str, after: str) -> str:
    """A line that went, and took a comment with it, stays as a comment."""
    old, new, lines = before.split("\n"), after.split("\n"), []
    for _, start, end, new_start, new_end in difflib.SequenceMatcher(None, old, new, False).get_opcodes():
        for line in old[start:end]:
            if (found := _COMMENT.match(line)) and found[1].strip() not in after:
                lines.append(line if line.lstrip().startswith("#") else f"# {line}")
        lines += new[new_start:new_end]
    return "\n".join(lines)
