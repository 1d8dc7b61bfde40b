"""From files to the text of a config, with every guess marked."""

import datetime as dt
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..config import INPUTS, ROLES, Columns
from ..inputs.read import fold
from ..toml_text import toml_text
from . import files, names
from .dataset import Guess
from .project import guess_datasets, guess_segments
from .sample import called

LONGEST_WINDOW = 7
TASK_REASONS = {
    "binary": "there are two classes",
    "multiclass": "there are more than two classes",
    "regression": "the truth is a number",
    "retrieval": "there are queries and items",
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


def draft(paths: Sequence[str], folder: Path, store: str | None = None) -> Draft:
    """A config to be saved in `folder`."""
    by_role = files.samples_by_role(paths)
    guesses = guess_datasets(by_role)
    used = [sample for guess in guesses.values() for sample in guess.samples]
    unused = [sample for samples in by_role.values() for sample in samples if sample not in used]
    lead = next(iter(guesses.values()))
    sections = [
        ['# Drafted by `boresight init`. Check each line that says "guess".', *_top(guesses, store)],
        _section("columns", [*_columns(lead.columns, {}), *_optional(lead)]),
        *(_dataset(role, guesses[role], lead, folder) for role in ROLES if role in guesses),
        _section(
            "metric",
            [] if lead.outputs.has_threshold else [_line("primary", "auc", "the scores have no threshold")],
        ),
        _section("drift", _drift(guesses)),
        [f"# Left out, as it does not fit the above: {toml_text(sample.name)}" for sample in unused],
    ]
    days = [day for guess in guesses.values() for day in files.days(guess.inputs["predictions"][0].layouts)]
    return Draft("\n\n".join("\n".join(lines) for lines in sections if lines) + "\n", max(days, default=None))


def _top(guesses: dict[str, Guess], store: str | None) -> Iterator[str]:
    lead = next(iter(guesses.values()))
    yield _line("task", lead.task, f"guess: {TASK_REASONS[lead.task]}")
    if lead.outputs.positive:
        yield _line(
            "positive", lead.outputs.positive, "guess: the class to find, which high scores speak for"
        )
    if lead.outputs.classes:
        yield _line("classes", lead.outputs.classes, "guess: any other is quarantined")
    if lead.outputs.models:
        yield _line("models", lead.outputs.models, "guess: a column for each")
    if segments := guess_segments(list(guesses.values())):
        yield _line("segments", segments, "guess: columns to slice by")
    if store:
        yield _line("store", store)


def _columns(
    columns: dict[str, str | list[str]], already: dict[str, str | list[str]], prefix: str = ""
) -> Iterator[str]:
    """A line for each column that `already` does not give, unless it has its key's own name."""
    for key in filter(columns.__contains__, Columns.model_fields):
        value, before = _lone(columns[key]), _lone(already.get(key, "" if key == "fold" else key))
        if fold(str(value)) != fold(str(before)):
            yield _line(prefix + key, value, "guess")


def _optional(guess: Guess) -> Iterator[str]:
    """Commented-out lines for columns that would change the numbers, for the user to switch on."""
    for key, (known, when) in OPTIONAL.items():
        if column := called(guess.spare, known):
            yield _line(f"# {key}", column.name, when)


def _dataset(role: str, guess: Guess, lead: Guess, folder: Path) -> list[str]:
    lines = []
    for input in filter(guess.inputs.__contains__, INPUTS):
        layouts = [layout for sample in guess.inputs[input] for layout in sample.layouts]
        of_models = input == "predictions" and guess.file_per_model
        paths = files.patterns(layouts, folder, of_models=of_models)
        lines.append(
            _line(input, _lone(paths), "guess: a file for each model" if "{model}" in paths[0] else "")
        )
    if days := files.days(guess.inputs["predictions"][0].layouts):
        window = next(
            n for n in range(LONGEST_WINDOW, 0, -1) if len(days) >= n and (days[-1] - days[-n]).days == n - 1
        )
        lines.append(_line("window_days", window, "guess: the days up to the run's date that count"))
    lines += _columns(guess.columns, lead.columns, "columns.")
    return _section(f"datasets.{role}", lines)


def _drift(guesses: dict[str, Guess]) -> list[str]:
    """The lines of `[drift]` that compare features among the predictions, which by default are not."""
    if "production" not in guesses or len(guesses) == 1:
        return []
    spare = guesses["production"].spare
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
    setting = f"{key} = {toml_text(value)}"
    return f"{setting:<34}  # {comment}" if comment else setting
