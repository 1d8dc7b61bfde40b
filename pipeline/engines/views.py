"""Views, kept as text and written into each query with only the columns that it reads.

An engine plans every column of a view before it finds that few are read, so with views of its own a query would cost
as much as the table is wide. Here a line that ends in `-- if name` is left out unless the query names that column,
itself or through a line that is kept. A `*` that reaches the query's result names every column.
"""

import re
from collections.abc import Iterable, Sequence

FEW_COLUMNS = 16
"""Files with no more are read as they are: choosing among their columns would cost more than it saves."""
_NAME = r"\b(?:view|files|whole_files)_\d+\b"
_TABLE = re.compile(rf"({_NAME})(?!\.)(\s+as\b)?")
_STRUCTURE = re.compile(rf"[()]|(?:select|,|\.)\s*\*|{_NAME}")
_OPTIONAL = re.compile(r"-- if (\w+)")
_WORD = re.compile(r"\b[a-z_]\w*")


class _Text:
    """A query or a view, in lines without comments."""

    def __init__(self, text: str) -> None:
        self.lines: list[str] = []
        self.fixed: list[int] = []
        self.optional: dict[str, list[int]] = {}
        for place, line in enumerate(text.splitlines()):
            code = line.partition("--")[0]
            self.lines.append(code)
            if found := _OPTIONAL.fullmatch(line, len(code)):
                self.optional.setdefault(found[1], []).append(place)
            else:
                self.fixed.append(place)
        self.words = self.words_of(self.fixed)
        self.starred = _starred(self.of(self.fixed))

    def of(self, places: Iterable[int]) -> str:
        return "\n".join(self.lines[place] for place in places)

    def words_of(self, places: Iterable[int]) -> set[str]:
        return set(_WORD.findall(self.of(places)))

    def narrowed(self, read: set[str]) -> str:
        kept = [place for name in self.optional.keys() & read for place in self.optional[name]]
        return self.of(sorted(self.fixed + kept))


def _starred(text: str) -> set[str]:
    """The tables whose columns may reach the result unnamed: through a `*` in each select around them."""
    levels: list[set[str]] = [set()]
    for token in _STRUCTURE.findall(f"({text})"):
        if token == "(":
            levels.append(set())
        elif token == ")":
            inner = levels.pop()
            if "*" in inner:
                levels[-1] |= inner - {"*"}
        else:
            levels[-1].add("*" if token.endswith("*") else token)
    return levels[0]


class Views:
    """Their names are `view` or `files`, and a number."""

    def __init__(self) -> None:
        self._texts: dict[str, _Text] = {}
        self._sources: dict[str, str] = {}

    def define(self, name: str, query: str) -> None:
        self._texts[name] = _Text(query)

    def define_files(self, name: str, source: str, columns: Sequence[str]) -> None:
        """`source` is how the engine's SQL reads them. It may hold paths, so it is never searched for names."""
        if len(columns) <= FEW_COLUMNS or not all(map(_WORD.fullmatch, columns)):
            self._sources[name] = source
            return
        whole = f"whole_{name}"
        self._sources[whole] = source
        lines = "".join(f", whole.{column} -- if {column}\n" for column in columns[1:])
        self.define(name, f"select whole.{columns[0]}\n{lines}from {whole} as whole")

    def written_out(self, query: str) -> str:
        """The query, with each view in place of its name."""
        text = _Text(query)
        return self._written(text, self._read_by(text))

    def _read_by(self, query: _Text) -> set[str]:
        """Every word of the lines that the query needs."""
        read: set[str] = set()
        new = query.words | self._starred_by(query)
        texts = [query]
        while new:
            read |= new
            found = [self._texts[name] for name in new if name in self._texts]
            lines = [(text, new) for text in texts] + [(text, read) for text in found]
            texts += found
            words = [text.words for text in found]
            words += [
                text.words_of(text.optional[name])
                for text, names in lines
                for name in text.optional.keys() & names
            ]
            new = set().union(*words) - read
        return read

    def _starred_by(self, text: _Text) -> set[str]:
        """The optional columns of a text whose whole result is read, and of the views that it selects `*` from."""
        views = [self._texts[name] for name in text.starred if name in self._texts]
        return set(text.optional).union(*map(self._starred_by, views))

    def _written(self, text: _Text, read: set[str]) -> str:
        def in_place(table: re.Match[str]) -> str:
            name, has_alias = table.groups()
            rows = self._sources.get(name) or f"({self._written(self._texts[name], read)})"
            return rows + (has_alias or f" as {name}")

        return _TABLE.sub(in_place, text.narrowed(read))
