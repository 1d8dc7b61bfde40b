"""Rewrites the project's config, once a trial has shown that the new one reads its data."""

import datetime as dt
import itertools
import os
import shutil
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .. import flow
from ..config import Config
from ..config_file import config_from, load_config
from ..engines import Settings
from ..errors import BoresightError
from ..store import disk
from .config_edit import differences, settings_in, with_settings


@dataclass(frozen=True)
class Trial:
    """How to read the data with the new config."""

    date: dt.date | None = None
    settings: Settings = field(default_factory=Settings)
    progress: flow.Progress = lambda step: None


@dataclass(frozen=True)
class Adopted:
    config: Path
    changed: list[str]
    """The tables and keys that changed. None did where the config already said all this."""
    backup: Path | None
    examples: dict[str, int]
    labelled: dict[str, int]
    """Both by dataset, under the new config."""
    lacking: dict[str, int]
    """The labels that each dataset's `min_labels` still waits for."""


class Adoption:
    """A config's `settings`, to be changed and then written."""

    def __init__(self, path: Path, trial: Trial) -> None:
        self.old, self.trial = load_config(path), trial
        self.path = path.resolve()
        self._bytes = self.path.read_bytes()
        self.settings = settings_in(self._bytes.decode())

    def config(self, settings: Mapping[str, Any]) -> Config:
        return config_from(settings, self.path)

    def write(self, check: Callable[[Mapping[str, int]], None] = lambda examples: None) -> Adopted:
        """`check` is given each dataset's number of examples, and may refuse. The old config is kept as a copy."""
        text = self._bytes.decode()
        new_text = with_settings(text, self.settings)
        try:
            config = self.config(self.settings)
            examples, labelled = self._counts(config)
            check(examples)
        except BoresightError as error:
            raise BoresightError(
                f"{self.path.name} is as it was, since the new sets fail a trial. {error}"
            ) from None
        changed = [".".join(keys[:2]) for keys, _ in differences(settings_in(text), self.settings)]
        backup = self._replace(new_text.encode()) if changed else None
        lacking = _lacking(config, labelled)
        return Adopted(self.path, list(dict.fromkeys(changed)), backup, examples, labelled, lacking)

    def lacking(self) -> dict[str, int]:
        """The labels that each dataset's `min_labels` waits for, under the config as it is."""
        return _lacking(self.old, self._counts(self.old)[1])

    def _counts(self, config: Config) -> tuple[dict[str, int], dict[str, int]]:
        """By dataset: the examples, and those with a label."""
        with flow.opened(config, self.trial.date, self.trial.settings, self.trial.progress) as night:
            found = night.datasets.items()
            return {name: own.n for name, own in found}, {name: own.n_labelled for name, own in found}

    def _replace(self, data: bytes) -> Path:
        path = self.path
        if path.read_bytes() != self._bytes:
            raise BoresightError(f"{path} was edited meanwhile, and is left so. Run the command again.")
        if not path.stat().st_mode & 0o222 or not os.access(path, os.W_OK):
            raise BoresightError(
                f"{path} is read-only, and is left as it was. Make it writable, and try again."
            )
        names = (path.with_name(f"{path.name}.{number}.bak") for number in itertools.count(1))
        backup = next(name for name in names if not os.path.lexists(name))
        try:
            with tempfile.TemporaryDirectory(prefix=".boresight-", dir=path.parent) as scratch:
                for target, content in ((backup, self._bytes), (path, data)):
                    aside = Path(scratch, target.name)
                    aside.write_bytes(content)
                    shutil.copymode(path, aside)
                    disk.move(aside, target)
        except OSError as error:
            raise BoresightError(f"Cannot write {path}: {error.strerror}. It is as it was.") from None
        return backup


def _lacking(config: Config, labelled: Mapping[str, int]) -> dict[str, int]:
    waiting = {name: (own.min_labels or 0) - labelled.get(name, 0) for name, own in config.datasets.items()}
    return {name: n for name, n in waiting.items() if n > 0}
