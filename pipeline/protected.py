"""The files that no output may replace: inputs, the config, and those of any store."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from .config import INPUTS, Config, as_input
from .errors import BoresightError
from .inputs.find import may_match
from .store import layout

DATA_SUFFIXES = {".csv", ".tsv", ".parquet", ".xlsx", ".arrow", ".feather", ".gz", ".db", ".duckdb", ".toml"}
"""No report or summary has such a name, so these files are safe even where no config that is at hand names them."""
JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}
_SUMMARY_BEGINS = b'{\n  "exit_status"'


def why_protected(
    target: Path, configs: Sequence[Config], config_files: Sequence[Path], *, is_data: bool = False
) -> str | None:
    """Such as "is an input", or None where the file may be written. With `is_data`, it is to be a table itself."""
    if layout.is_of_a_store(target):
        return "belongs to a store"
    if not os.path.isfile(target):
        return None
    if any(path.exists() and path.samefile(target) for path in config_files):
        return "is the config"
    if any(_is_input(target, config) for config in configs):
        return "is an input"
    if not is_data and _looks_like_data(target, has_config=bool(configs)):
        return "may be an input or a config, by its name"
    return None


def _is_input(target: Path, config: Config) -> bool:
    for dataset in config.datasets.values():
        entries = [as_input(entry) for name in INPUTS for entry in getattr(dataset, name) or ()]
        for entry in entries:
            if entry.url and entry.url.endswith(f"/{target.name}"):
                return True
            for pattern in (path for path in entry.path or () if isinstance(path, str)):  # not frames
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
