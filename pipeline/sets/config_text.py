"""The project's config, moved beside the new sets and pointed at them."""

import datetime as dt
import json
import os
import re
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from ..config import INPUTS
from ..config_file import expand
from ..inputs.files import S3
from ..inputs.read import fold
from ..plan import Plan
from ..plan.layouts import OWN_NAMES
from ..toml_text import toml_key, toml_text
from ..urls import FILE, HIDDEN
from .carry import Carried
from .copies import NOTES, Copy

PREFACE = """\
# Written by `boresight resample`: your config, with the new sets as dev and test. Once they are labelled,
#
#     boresight resample --adopt --out THIS_FOLDER
#
# points your own config at them. To try them first, `boresight run --config THIS_FILE` keeps its results here.
"""
AS_WRITTEN = {"decimal": ".", "separator": ",", "quote": '"', "encoding": "utf-8", "header_row": 1}
MAY_GO = ("time", "label_time", "annotator", "fold", "sample_weight")
"""Keys of `[columns]` that would name a missing column, if only the old sets had it."""


def config_text(plan: Plan, copies: Mapping[str, Copy], replaced: Collection[str], folder: Path) -> str:
    settings = plan.config.model_dump(exclude_defaults=True, by_alias=True, exclude={"store"})
    kept = {
        name: dataset for name, dataset in settings["datasets"].items() if name not in {*replaced, *copies}
    }
    for name, dataset in kept.items():
        for input in dataset.keys() & INPUTS:
            dataset[input] = moved_entry(dataset[input], plan.config.folder, folder)
            _ask_for_secrets(dataset[input], f"{name}_{input}")
    formats = {key: value for key, value in AS_WRITTEN.items() if key in settings.get("formats", {})}
    general = settings.get("columns", {})
    for key in MAY_GO:
        weighs_reviews = key == "sample_weight" and any(
            plan.datasets[n].measures.weighs_reviews for n in kept
        )
        if not weighs_reviews and not any(key in plan.datasets[name].aliases for name in kept):
            general.pop(key, None)
    settings["datasets"] = {
        name: {**copy.settings, "columns": _overrides(copy, general), "formats": formats}
        for name, copy in copies.items()
    } | kept
    for entry in (*settings.get("gates", ()), *settings.get("mute", ())):
        if entry.get("dataset") in replaced:
            entry["dataset"] = plan.config.role(entry["dataset"])
    if ignored := _not_compared(plan):
        settings["drift"] = {**settings.get("drift", {}), "ignore": [*plan.config.drift.ignore, *ignored]}
    return PREFACE + "\n" + "\n".join(_tables(settings)) + "\n"


def usual_columns(general: Mapping[str, Any]) -> dict[str, Any]:
    """The names that a dataset's columns have under this `[columns]`, unless it gives its own."""
    return {**{key: key for key in OWN_NAMES}, "id": ["id"], **general}


def _overrides(copy: Copy, general: Mapping[str, Any]) -> dict[str, Any]:
    """The copy's column names that differ from those of `[columns]`, or from the default ones."""
    usual = usual_columns(general)
    return {key: name for key, name in copy.columns.items() if name != usual.get(key)}


def _not_compared(plan: Plan) -> list[str]:
    """The columns that the new files would add to those that drift compares."""
    features = plan.attributes.features
    compared = {fold(feature.name) for feature in features if not isinstance(feature, Carried)}
    added = [feature.name for feature in features if isinstance(feature, Carried)]
    if plan.config.drift.columns:
        added += ["id", *NOTES]
    return [name for name in added if fold(name) not in compared]


def _ask_for_secrets(entries: list[Any], input: str) -> None:
    """Puts a variable, such as `${PRODUCTION_LABELS_URL}`, in the place of each URL that held a secret."""
    for number, entry in enumerate(entries, 1):
        if isinstance(entry, dict) and entry.get("url") == HIDDEN:
            variable = re.sub(r"\W", "_", f"{input}_{number}" if len(entries) > 1 else input).upper()
            entry["url"] = f"${{{variable}_URL}}"


def moved_entry(entry: Any, old: Path, new: Path) -> Any:
    """An input of a config in the `old` folder, as one in the `new` folder must write it."""
    if isinstance(entry, list):
        return [moved_entry(each, old, new) for each in entry]
    if isinstance(entry, str):
        return _moved(entry, old, new)
    if "url" in entry:
        file = FILE.fullmatch(entry["url"])
        is_file = file and file[2] != ":memory:"
        return {**entry, "url": file[1] + _moved(file[2], old, new)} if file and is_file else entry
    return {**entry, "path": moved_entry(entry["path"], old, new)}


def _moved(path: str, old: Path, new: Path) -> str:
    expanded = os.path.expanduser(expand(path))
    if os.path.isabs(expanded) or expanded.startswith(S3):
        return path
    back = Path(os.path.relpath(old, new.resolve())).as_posix()
    return path if back == "." else f"{back}/{path}"


def _tables(settings: Mapping[str, Any]) -> Iterator[str]:
    tables: list[tuple[str, Mapping[str, Any]]] = []
    for key, value in settings.items():
        if key == "datasets":
            tables += [(f"[datasets.{toml_key(name)}]", table) for name, table in value.items()]
        elif isinstance(value, dict):
            tables.append((f"[{key}]", value))
        elif isinstance(value, list) and value and isinstance(value[0], dict):
            tables += [(f"[[{key}]]", table) for table in value]
        else:
            yield f"{key} = {_value(value)}"
    for head, table in tables:
        if lines := [f"{toml_key(key)} = {_value(value)}" for key, value in table.items() if value != {}]:
            yield from ("", head, *lines)


def _value(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{toml_key(key)} = {_value(item)}" for key, item in value.items()) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(_value, value)) + "]"
    if isinstance(value, str):
        return toml_text(value)
    return value.isoformat() if isinstance(value, dt.date) else json.dumps(value)
