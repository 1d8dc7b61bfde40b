"""The files of a dataset, and which of them holds a column."""

import datetime as dt
import itertools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from ..config import INPUTS, Config, overridden
from ..errors import BoresightError, listing, suggestion
from ..inputs.read import Kind, Layout, fold, guess_kinds, mean_lengths
from ..inputs.rules import SPELLS, FileColumn, Rule, Value, on_nothing, parse
from .layouts import OWN_NAMES, as_names, layouts_of
from .review_files import without_reviews
from .window import window_of

FILES_GUESSED_FROM = 5
OPTIONAL_NAMES = ("prediction", "score", "model", "tag", "rank")
"""Own names that give way where the config names such a column as an output, as `probability = "score"` does."""
OUTPUT_KEYS = ("prediction", "score", "probability", "confidence", "rank")
LONGEST_CATEGORY = 300
"""A column whose cells average more characters than this is free text."""
FACT_ORDER = ("splits", "features", "predictions", "labels", "tags")
"""Where several inputs have a column, the first counts: labels and tags may cover few examples."""


class Kinds:
    """What each column holds. The first dataset to show it decides for all, so that they compare."""

    def __init__(self) -> None:
        self.known: dict[str, Kind] = {}

    def are_free_text(self, datasets: Iterable[Iterable[Layout]], names: Iterable[str]) -> set[str]:
        """Of these columns, the folded names of those whose text is long in the first dataset that fills them.

        Its largest file decides, since that is where long text would be.
        """
        layouts = (own for files in datasets for own in sorted(files, key=lambda file: -file.source.size))
        wanted, found = {fold(name) for name in names if self.known.get(fold(name)) == "text"}, set()
        useful = (layout for layout in layouts if wanted & layout.positions.keys())
        for layout in itertools.islice(useful, FILES_GUESSED_FROM * len(INPUTS)):
            lengths = mean_lengths(layout, sorted(wanted & layout.positions.keys()))
            found |= {name for name, length in lengths.items() if length > LONGEST_CATEGORY}
            wanted -= {name for name, length in lengths.items() if length}
        return found

    def learn(self, layouts: Sequence[Layout], names: Iterable[str]) -> None:
        wanted = {fold(name) for name in names}
        useful = (layout for layout in layouts if (wanted - self.known.keys()) & layout.positions.keys())
        for layout in itertools.islice(useful, FILES_GUESSED_FROM * len(INPUTS)):
            guessed = guess_kinds(layout, sorted((wanted - self.known.keys()) & layout.positions.keys()))
            self.known |= {name: kind for name, kind in guessed.items() if kind}


class Catalog:
    def __init__(self, config: Config, name: str, date: dt.date, kinds: Kinds, scratch: Path) -> None:
        self.config, self.name, self.kinds = config, name, kinds
        self.dataset = config.datasets[name]
        self.columns = overridden(config.columns, self.dataset.columns)
        self.window = window_of(self.dataset, date)
        self.derive = {fold(key): (key, text) for key, text in config.derive.items()}
        layouts, self.categorised = layouts_of(config, name, self.columns, self.window, scratch)
        # Only measures read the reviews, so their other columns are no features.
        self.layouts, self.reviews = without_reviews(config, self.columns, layouts)
        self.headers = {
            input: {fold(column): column for layout in reversed(layouts) for column in layout.columns}
            for input, layouts in self.layouts.items()
        }
        if "splits" in self.headers:  # its other columns, such as `source`, must not hide the project's own
            self.headers["splits"] = {
                k: v for k, v in self.headers["splits"].items() if k in ("split", "fold")
            }

    def named(self, key: str) -> str | None:
        """The column that a key of `[columns]` stands for."""
        name: str | None = getattr(self.columns, key)
        if name or key not in OWN_NAMES:
            return name
        return None if key in OPTIONAL_NAMES and self.output_in(key) else key

    def output_in(self, column: str) -> str | None:
        """The key of `[columns]` that names this column as a model's output, if one does."""
        return next(
            (key for key in OUTPUT_KEYS if fold(getattr(self.columns, key) or "") == fold(column)), None
        )

    def shares_files(self, input: str, other: str) -> bool:
        """Whether the config gives two inputs the same path or frame."""
        pairs = itertools.product(getattr(self.dataset, input) or (), getattr(self.dataset, other) or ())
        return any(a is b or (isinstance(a, str) and isinstance(b, str) and a == b) for a, b in pairs)

    def all_named(self, key: str) -> list[str]:
        """As `named`, for a key that may list several columns, as `id` does."""
        return as_names(getattr(self.columns, key) or self.named(key))

    def names(self, input: str | None = None) -> list[str]:
        """The columns of one input, or of all."""
        headers = [self.headers.get(input, {})] if input else self.headers.values()
        return list(dict.fromkeys(name for header in headers for name in header.values()))

    def newest_names(self, input: str) -> list[str]:
        """The columns of the input's last date, so that one which vanishes is missed at once."""
        layouts = self.layouts[input]
        last = max((layout.source.date for layout in layouts if layout.source.date), default=None)
        return sorted(
            {name for layout in layouts if layout.source.date in (last, None) for name in layout.columns}
        )

    def all_layouts(self) -> Iterator[Layout]:
        """The first files of every input, and then the rest."""
        for layouts in itertools.zip_longest(*self.layouts.values()):
            yield from filter(None, layouts)

    def value(self, name: str, kind: Kind | None, within: tuple[str, ...] = ()) -> Value | None:
        """A derived column, or else a file's; None where there is neither. With no `kind`, as what it holds."""
        folded = fold(name)
        if folded in self.derive and folded not in within:
            key, text = self.derive[folded]
            return self.rule(f"derive.{key}", text, kind, (*within, folded))
        for header in self.headers.values():
            if folded in header:
                if kind is None:
                    self.kinds.learn(list(self.all_layouts()), [folded])
                return FileColumn(header[folded], kind or self.kinds.known.get(folded, "text"))
        return None

    def rule(
        self,
        key: str,
        text: str,
        kind: Kind | None,
        within: tuple[str, ...] = (),
        meanings: Mapping[str, str | Sequence[Value]] | None = None,
    ) -> Rule | None:
        """None where it needs a column that this dataset lacks. Its columns are read in the first way that fits.

        `meanings` give some of its names another column, or the values to try in its place.
        """
        text = re.sub("(?i)'(true|false)'", lambda word: word[0].lower(), text)  # as cells are spelled
        names = list(dict.fromkeys(parse(key, text).meta.root_names()))
        options: list[Sequence[Value]] = []
        for name in names:
            if not isinstance(meant := (meanings or {}).get(name, name), str):
                options.append(meant)
                continue
            if (value := self.value(meant, None, within)) is None:
                return None
            options.append(self._readings(value, key, text) if isinstance(value, FileColumn) else [value])
        errors = []
        for values in itertools.islice(itertools.product(*options), 64):
            rule = Rule(key, text, tuple(zip(names, values, strict=True)), kind, self.config.timezone)
            try:
                on_nothing(rule)
            except BoresightError as error:
                errors.append(error)
            else:
                return rule
        raise errors[0]

    def _readings(self, column: FileColumn, key: str, rule: str) -> list[Value]:
        """So that `zip = '10115'`, `paid = 'yes'` and `seen >= '2026-01-01'` each mean what they say."""
        as_text: Value = FileColumn(column.name, "text")
        if column.kind == "time":
            as_text = Rule(key, "moment", (("moment", column),), "text", self.config.timezone)
        if fold(column.name) not in self.kinds.known:  # empty so far
            return [column, FileColumn(column.name, "number")]
        spells = SPELLS.search(rule)  # 7, and not 7.0
        answers = column.kind == "boolean" and re.search("(?i)'(yes|no)'", rule)
        return [as_text, column] if spells or answers else [column, as_text]

    def owner(self, value: Value, order: Sequence[str] = FACT_ORDER) -> str | None:
        """The first input that has all that the value needs."""
        roots = {fold(root.name) for root in value.roots()}
        return next(
            (input for input in order if input in self.headers and roots <= self.headers[input].keys()), None
        )

    def missing(self, name: str, why: str, fix: str, layout: Layout | None = None) -> BoresightError:
        """The error for a column that is not there, with those that are."""
        if layout:
            where, known, found = layout.source.name, layout.columns, listing(layout.columns)
        else:
            where, known = f"Dataset {self.name!r}", tuple(self.names())
            found = "; ".join(
                f"{listing(self.names(i))} in {ls[0].source.name}" for i, ls in self.layouts.items() if ls
            )
        if fold(name) in map(fold, known):
            return BoresightError(f"{where} has {name!r}, which {why}, {self._why_unusable(name)}. {fix}")
        return BoresightError(
            f"{where} has no column {name!r}, which {why}.{suggestion(name, known)} Found: {found}. {fix}"
        )

    def _why_unusable(self, name: str) -> str:
        keys = [
            key for key in type(self.columns).model_fields if fold(name) in map(fold, self.all_named(key))
        ]
        if len(keys) > 1:
            return f"but it cannot serve as {' and as '.join(keys)} at once"
        inputs = " and ".join(input for input, header in self.headers.items() if fold(name) in header)
        return (
            f"but only in its {inputs}. Outputs and `time` are read from the predictions, the truth, "
            "`annotator` and `label_time` from the labels, and `tag` from the tags"
        )

    def missing_in_rule(self, key: str, text: str, within: tuple[str, ...] = ()) -> BoresightError:
        name = next(n for n in parse(key, text).meta.root_names() if self.value(n, None, within) is None)
        return self.missing_value(name, f"{key} needs", "Text in a rule takes 'single quotes'.", within)

    def missing_value(self, name: str, why: str, fix: str, within: tuple[str, ...] = ()) -> BoresightError:
        """As `missing`; but of a derived column, it names the column that the rule lacks."""
        if fold(name) in self.derive and fold(name) not in within:
            key, text = self.derive[fold(name)]
            return self.missing_in_rule(f"derive.{key}", text, (*within, fold(name)))
        return self.missing(name, why, fix)


def has(layout: Layout, value: Value) -> bool:
    return all(fold(root.name) in layout.positions for root in value.roots())
