"""From files to the text of a config, with every guess marked."""

import datetime as dt
import itertools
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..config import INPUTS, ROLES, Columns
from ..errors import listing
from ..inputs.find import Source
from ..inputs.read import Layout, fold
from ..plan.layouts import OWN_NAMES
from ..toml_text import toml_key, toml_text
from . import files, names, paths
from .choices import Choices
from .guess import Guess
from .measures import GuessedMeasure
from .project import guess_champion, guess_datasets, guess_segments
from .sample import Sample, called

LONGEST_WINDOW = 7
COMMENT_WIDTH = 110
TASK_REASONS = {
    "binary": "there are two classes",
    "multiclass": "there are more than two classes",
    "regression": "the truth is a number",
    "retrieval": "there are queries and items",
    "scores": "there are grades, and no label",
}
OPTIONAL = {
    "weight": (names.WEIGHTS, "if it is the harm of a mistake"),
    "group": (names.GROUPS, "if examples that share it are not independent"),
}


@dataclass(frozen=True)
class Draft:
    text: str
    last_day: dt.date | None
    """Of logs that are filed by day: the date to run."""
    warnings: list[str]
    """What the user must check. The text begins with them too."""


def draft(given: Sequence[str], folder: Path, choices: Choices, store: str | None = None) -> Draft:
    """A config to be saved in `folder`."""
    by_role, sources = files.samples_by_role(given, choices)
    guesses, left_out = guess_datasets(by_role, choices)
    lead = next(iter(guesses.values()))
    warnings = list(dict.fromkeys([*itertools.chain(*map(_warnings, guesses.values())), *left_out]))
    segments = [*map(_lone, lead.segments), *guess_segments(list(guesses.values()))]
    drift = _drift(guesses)
    sections = [
        ['# Drafted by `boresight init`. Check each line that says "guess".', *_comments("Check", warnings)],
        list(_top(guesses, choices, segments, store)),
        _section("columns", [*_columns(lead.columns, {}, choices), *_optional(lead)]),
        _section("class_names", list(_class_names(guesses))),
        _section("derive", list(_derived(guesses))),
        *map(_measure, lead.measures),
        *(_dataset(role, guesses[role], lead, choices, folder) for role in ROLES if role in guesses),
        _section(
            "metric",
            [] if lead.outputs.has_threshold else [_line("primary", "auc", "the scores have no threshold")],
        ),
        _section("drift", drift),
        _left_out(guesses, segments, sources, folder, is_compared=bool(drift)),
    ]
    days = [day for guess in guesses.values() for day in paths.days(guess.inputs["predictions"][0].layouts)]
    text = "\n\n".join("\n".join(lines) for lines in sections if lines) + "\n"
    return Draft(text, max(days, default=None), warnings)


def _warnings(guess: Guess) -> Iterator[str]:
    if guess.doubt:
        yield (
            f"On the sampled rows, {guess.doubt.text}. No other reading passed. "
            "If this one is wrong, draft again with --label, --prediction or --score."
        )
    for sample in guess.samples:
        if "header" in sample.settings:
            yield f"{sample.name!r} seems to have no header, so its first line is read as a row."
        if "quote" in sample.settings:
            yield f"Quotes in {sample.name!r} would join lines that look like rows, so they are read as plain text."
    yield from guess.notes


def _top(
    guesses: dict[str, Guess], choices: Choices, segments: list[str | list[str]], store: str | None
) -> Iterator[str]:
    lead = next(iter(guesses.values()))
    yield _line("task", lead.task, "" if choices.task else f"guess: {TASK_REASONS[lead.task]}")
    if lead.outputs.positive:
        yield _line(
            "positive", lead.outputs.positive, "guess: the class to find, which high scores speak for"
        )
    if lead.outputs.classes:
        yield _line("classes", lead.outputs.classes, "guess: any other is quarantined")
    if missing := sorted({label for guess in guesses.values() for label in guess.missing_labels}):
        yield _line("missing_labels", missing, "guess: these stand for no label")
    if lead.models:
        yield _line("models", lead.models, "guess: a column for each")
    if "production" in guesses and (champion := guess_champion(guesses["production"])):
        yield _line("champion", champion, "guess: it serves most of production")
    if segments:
        yield _line("segments", segments, "guess: columns to slice by")
    if lead.show:
        yield _line("show", lead.show, "for reviewers; the report shows a few too")
    if store:
        yield _line("store", store)


def _class_names(guesses: dict[str, Guess]) -> Iterator[str]:
    spelled = {theirs: ours for guess in guesses.values() for theirs, ours in guess.class_names.items()}
    for theirs, ours in spelled.items():
        yield _line(toml_key(theirs), ours, "guess")


def _derived(guesses: dict[str, Guess]) -> Iterator[str]:
    rules = {c.name: c.rule for guess in guesses.values() for c in guess.outputs.used if c.rule}
    for name, rule in rules.items():
        yield _line(toml_key(name), rule, "guess: the vector has the classes in order")
    for name, rule in {
        name: rule for guess in guesses.values() for name, rule in guess.derive.items()
    }.items():
        yield _line(toml_key(name), rule)


def _measure(measure: GuessedMeasure) -> list[str]:
    lines = [] if measure.value == measure.name else [_line("value", measure.value, measure.why)]
    lines.append(_line("better", "higher" if measure.is_higher_better else "lower", "guess"))
    if measure.percentiles:
        lines.append(_line("percentiles", measure.percentiles))
    if measure.tries > 1:
        lines.append(_line("# any_of", [measure.tries], "for the chance that one of so many tries passes"))
    return _section(f"measures.{toml_key(measure.name)}", lines)


def _left_out(
    guesses: dict[str, Guess],
    segments: list[str | list[str]],
    sources: list[Source],
    folder: Path,
    *,
    is_compared: bool,
) -> list[str]:
    """Comments that name the columns that no metric uses, and the files that no dataset does."""
    lines = []
    roles: dict[str, list[str]] = {}
    for role, guess in guesses.items():
        outputs = [column for column in guess.outputs.used if column.rule]
        vectors = {column.name.rpartition("_")[0] for column in outputs}
        unused = [column for column in guess.outputs.columns if column not in guess.outputs.used]
        columns = [
            c.name for c in [*unused, *guess.spare] if not c.rule and c.name not in [*segments, *vectors]
        ]
        if columns:
            roles.setdefault(", ".join(map(repr, columns)), []).append(role)
    use = "that only [drift] can use" if is_compared else "left out of the metrics"
    for text, some in roles.items():
        lines += _comments(f"Columns of {' and '.join(some)} {use}", [text])
    used = {
        layout.source.location for guess in guesses.values() for s in guess.samples for layout in s.layouts
    }
    if unread := [paths.relative(source, folder) for source in sources if source.location not in used]:
        lines += _comments("Files left out", [listing(unread)])
    return lines


def _comments(heading: str, texts: Sequence[str]) -> list[str]:
    lines = []
    for text in texts:
        printable = "".join(letter if letter.isprintable() else " " for letter in text)
        lines += textwrap.wrap(
            f"{heading}: {printable}",
            COMMENT_WIDTH,
            initial_indent="# ",
            subsequent_indent="#   ",
            break_long_words=False,
            break_on_hyphens=False,
        )
    return lines


def _columns(
    columns: dict[str, str | list[str]],
    already: dict[str, str | list[str]],
    choices: Choices,
    prefix: str = "",
) -> Iterator[str]:
    """A line for each column that `already` does not give, unless it has its key's own name."""
    for key in filter(columns.__contains__, Columns.model_fields):
        value, before = _lone(columns[key]), _lone(already.get(key, key if key in OWN_NAMES else ""))
        if fold(str(value)) != fold(str(before)):
            yield _line(prefix + key, value, "" if getattr(choices, key, None) else "guess")


def _optional(guess: Guess) -> Iterator[str]:
    """Commented-out lines for columns that would change the numbers, for the user to switch on."""
    for key, (known, when) in OPTIONAL.items():
        if column := called(guess.spare, known):
            yield _line(f"# {key}", column.name, when)


def _dataset(role: str, guess: Guess, lead: Guess, choices: Choices, folder: Path) -> list[str]:
    lines = [_input(input, guess, folder) for input in INPUTS if input in guess.inputs]
    if guess.where:
        lines.append(_line("where", guess.where, "guess"))
    if guess.default_label is not None:
        lines.append(_line("default_label", guess.default_label, "guess: only positives are recorded"))
    if days := paths.days(guess.inputs["predictions"][0].layouts):
        window = next(
            n for n in range(LONGEST_WINDOW, 0, -1) if len(days) >= n and (days[-1] - days[-n]).days == n - 1
        )
        lines.append(_line("window_days", window, "guess: the days up to the run's date that count"))
    lines += _columns(guess.columns, lead.columns, choices, "columns.")
    if guess.arm:
        lines.append(_line("# columns.model", guess.arm, "if it says which model served"))
    return _section(f"datasets.{role}", lines)


def _input(input: str, guess: Guess, folder: Path) -> str:
    """The line of an input: its paths, each in a table where it needs settings."""
    by_settings: dict[str, list[Layout]] = {}
    of_models = input == "predictions" and guess.file_per_model
    for sample in guess.inputs[input]:
        own = _merged(guess.inputs[input]) if of_models else sample.settings
        settings = "".join(f", {key} = {_inline(value)}" for key, value in own.items())
        by_settings.setdefault(settings, []).extend(sample.layouts)
    entries: list[str] = []
    for settings, layouts in by_settings.items():
        found = paths.patterns(layouts, folder, of_models=of_models)
        entries += (
            [f"{{ path = {toml_text(_lone(found))}{settings} }}"] if settings else map(toml_text, found)
        )
    comment = "guess: a file for each model" if of_models else "guess" if any(by_settings) else ""
    return _commented(
        f"{input} = " + (entries[0] if len(entries) == 1 else f"[{', '.join(entries)}]"), comment
    )


def _merged(samples: list[Sample]) -> dict[str, object]:
    """The settings of one pattern that matches all these files."""
    merged: dict[str, object] = {}
    for key, value in itertools.chain(*(sample.settings.items() for sample in samples)):
        before = merged.get(key)
        merged[key] = before | value if isinstance(before, dict) and isinstance(value, dict) else value
    return merged


def _inline(value: object) -> str:
    if isinstance(value, dict):
        return (
            "{ " + ", ".join(f"{toml_key(key)} = {toml_text(inner)}" for key, inner in value.items()) + " }"
        )
    return toml_text(value)


def _drift(guesses: dict[str, Guess]) -> list[str]:
    """The lines of `[drift]` that compare features among the predictions, which by default are not."""
    if "production" not in guesses or len(guesses) == 1:
        return []
    spare = [column for column in guesses["production"].spare if not column.rule]
    unlike = [column.name for column in spare if column.words & (names.CALENDAR_WORDS | names.ID_WORDS)]
    if len(unlike) == len(spare) or "features" in guesses["production"].inputs:
        return []
    ignored = [_line("ignore", unlike, "guess: these always differ")] if unlike else []
    return [_line("columns", ["*"], "compare every column between the datasets"), *ignored]


def _section(name: str, lines: list[str]) -> list[str]:
    return [f"[{name}]", *lines] if lines else []


def _lone(value: str | list[str]) -> str | list[str]:
    return value[0] if isinstance(value, list) and len(value) == 1 else value


def _line(key: str, value: object, comment: str = "") -> str:
    return _commented(f"{key} = {toml_text(value)}", comment)


def _commented(setting: str, comment: str) -> str:
    return f"{setting:<34}  # {comment}" if comment else setting
