"""The files that no output may replace: inputs, the config, and those of any store."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import BoresightError
from ..store import layout
from . import options

if TYPE_CHECKING:
    from ..config import Config

DATA_SUFFIXES = {".csv", ".tsv", ".parquet", ".xlsx", ".arrow", ".feather", ".gz", ".db", ".duckdb", ".toml"}
"""No report or summary has such a name, so these files are safe even where no config that is at hand names them."""
JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}
_SUMMARY_BEGINS = b'{\n  "exit_status"'


def refuse_to_overwrite(
    targets: Iterable[Path], flag: str, config: Path | None, store: Path | None, *, are_data: bool = False
) -> None:
    """Raises if writing a target would harm such a file. With `are_data`, the targets are tables themselves."""
    paths = [config or options.DEFAULT_CONFIG]
    if store:
        paths.append(store.expanduser().parent / options.DEFAULT_CONFIG)
    configs = []
    for path in paths:
        with suppress(BoresightError):  # a command that needs the config says what is wrong with it
            configs.append(options.load(path))
    for target in targets:
        what = None
        if layout.is_of_a_store(target):
            what = "belongs to a store"
        elif not os.path.isfile(target):
            continue
        elif any(path.exists() and path.samefile(target) for path in paths):
            what = "is the config"
        elif any(_is_input(target, known) for known in configs):
            what = "is an input"
        elif not are_data and _looks_like_data(target, has_config=bool(configs)):
            what = "may be an input or a config, by its name"
        if what:
            raise BoresightError(f"{target} {what}, and is never overwritten. Pass another {flag}.")


def _is_input(target: Path, config: "Config") -> bool:
    from ..config import INPUTS, as_input
    from ..inputs.find import may_match

    for dataset in config.datasets.values():
        entries = [as_input(entry) for name in INPUTS for entry in getattr(dataset, name) or ()]
        for entry in entries:
            if entry.url and entry.url.endswith(f"/{target.name}"):
                return True
            for pattern in entry.path or ():
                with suppress(BoresightError):  # a variable that is not set
                    if may_match(pattern, config.folder, target):
                        return True
    return False


def _looks_like_data(target: Path, has_config: bool) -> bool:
    suffix = target.resolve().suffix.lower()
    if suffix in JSON_SUFFIXES and not has_config:
        with target.open("rb") as file:
            return file.read(len(_SUMMARY_BEGINS)) not in (b"", _SUMMARY_BEGINS)
    return suffix in DATA_SUFFIXES
