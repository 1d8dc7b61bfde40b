"""The classes that the files hold."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

import polars as pl

from ..config import Config
from ..inputs import cells
from ..inputs.spec import Vocabulary


class SeenClasses:
    """How often each class was seen, and how it is most often spelled, by its key. Labels have the first say."""

    def __init__(self, key: Callable[[str], str], labels: Counter[str], predictions: Counter[str]) -> None:
        self.key = key
        self.counts: Counter[str] = Counter()
        self.labelled: Counter[str] = Counter()
        self.shown: dict[str, str] = {}
        for seen in (labels, predictions):
            for name, count in sorted(seen.items(), key=lambda item: (-item[1], item[0])):
                self.shown.setdefault(key(name), name)
                self.counts[key(name)] += count
        for name, count in labels.items():
            self.labelled[key(name)] += count
        names = pl.Series([*labels, *predictions], dtype=pl.String)
        self.blanks = set(names.filter(cells.is_missing(names)))
        """Spellings, such as `NA`, that may be a class or may mean none."""
        self.sure = {key(name) for name in names if name not in self.blanks}
        """The keys of the other spellings."""

    def commonest(self) -> list[str]:
        return sorted(self.counts, key=lambda key: (-self.labelled[key], -self.counts[key], key))

    def are_numbers(self) -> bool:
        return bool(self.sure) and all(key.lstrip("-").isdecimal() for key in self.sure)

    def with_blanks(self, vocabulary: Vocabulary, config: Config) -> Vocabulary:
        """The vocabulary in which `NA` and its like mean no class, unless the config has settled that."""
        if config.classes:
            return vocabulary
        blanks = {name for name in self.blanks if self.key(name) != self.key(config.positive or "1")}
        return replace(vocabulary, blanks=tuple(sorted({*vocabulary.blanks, *blanks})))
