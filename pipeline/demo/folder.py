"""The demo's folder. A list of checksums tells what the demo wrote there, and it replaces nothing else."""

import hashlib
import json
import os
from collections.abc import Mapping
from pathlib import Path

from ..errors import BoresightError

LIST = ".boresight-demo.json"


class Folder:
    def __init__(self, path: Path) -> None:
        self.path, self.written = path, _written(path)
        for name in self.written:
            self._check(name)

    def write(self, files: Mapping[str, bytes]) -> None:
        for name in files:
            self._check(name)
        # Old and new contents are both listed first, so that a demo that is interrupted still knows its own.
        self._list({name: [*self.written.get(name, ()), _checksum(data)] for name, data in files.items()})
        for name, data in files.items():
            self._replace(name, data)
        self._list({name: [_checksum(data)] for name, data in files.items()})

    def _check(self, name: str) -> None:
        path = self.path / name
        if os.path.lexists(path) and not (
            path.is_file() and _checksum(path.read_bytes()) in self.written.get(name, ())
        ):
            raise edited(path)

    def _list(self, checksums: Mapping[str, list[str]]) -> None:
        self.written |= checksums
        self._replace(LIST, json.dumps(self.written, indent=1).encode())

    def _replace(self, name: str, data: bytes) -> None:
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        aside = path.with_name(f".{path.name}.{os.getpid()}")
        aside.write_bytes(data)
        aside.replace(path)


def edited(path: Path) -> BoresightError:
    return BoresightError(
        f"{path} is not as the demo left it, and the demo overwrites no edits. Move the file away, or give the "
        "demo a new folder: boresight demo DIR"
    )


def _written(path: Path) -> dict[str, list[str]]:
    if not os.path.lexists(path) or (path.is_dir() and not any(path.iterdir())):
        return {}
    try:
        return dict(json.loads((path / LIST).read_bytes()))
    except (OSError, ValueError, TypeError):
        raise BoresightError(
            f"{path} exists and is not an earlier demo. Give the demo a new or empty folder: boresight demo DIR"
        ) from None


def _checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
