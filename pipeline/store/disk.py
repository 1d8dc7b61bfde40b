"""Locks, scratch folders and durable writes: what keeps a store whole through crashes and parallel runs.

The locks are the operating system's, so a killed process lets go of them and nothing has to time out.
"""

import fcntl
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from ..errors import BoresightError
from . import layout

WORK = ".boresight-work"
_LOCK = "lock"


@contextmanager
def writing(store: Path) -> Iterator[None]:
    """Turns the system's refusals into a message."""
    try:
        yield
    except OSError as error:
        raise BoresightError(
            f"Cannot write to {store}: {error.strerror or error}. "
            "Check its free space and permissions, or pass another --store or --work-dir."
        ) from None


@contextmanager
def workspace(store: Path) -> Iterator[Path]:
    """A private scratch folder on the store's own file system. Entering clears what dead runs left."""
    store = store.absolute()
    if "\\" in str(store.resolve()):
        raise BoresightError(
            f"The store {store} has a backslash in its path, which DuckDB misreads. Use forward slashes."
        )
    mine = store / WORK / uuid.uuid4().hex
    with ExitStack() as cleanup:
        with writing(store):
            layout.check_format(store)
            cleanup.callback(
                _remove_if_empty, [path for path in (store, *store.parents) if not path.exists()]
            )
            with exclusive(store):
                _clear_debris(store / WORK)
                cleanup.callback(shutil.rmtree, mine, ignore_errors=True)
                (mine / "files").mkdir(parents=True)
                fcntl.flock(cleanup.enter_context((mine / _LOCK).open("wb")), fcntl.LOCK_EX)
        try:
            yield mine / "files"
        finally:
            shutil.rmtree(mine, ignore_errors=True)
            _remove_if_empty([store / WORK])


@contextmanager
def exclusive(store: Path) -> Iterator[None]:
    """Keeps other writers waiting. Readers never take it."""
    path = store / WORK / _LOCK
    with _locked(path):
        try:
            yield
        finally:
            path.unlink(missing_ok=True)
            _remove_if_empty([path.parent])


def sync(path: Path) -> None:
    """Waits until a file, or a folder's list of names, is on the disk."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def move(source: Path, target: Path) -> None:
    """Puts a finished file or folder in place, whole or not at all, even across a power cut."""
    sync(source)
    source.replace(target)
    sync(target.parent)


def _locked(path: Path) -> BinaryIO:
    """Opens and locks a file. Its last holder may have removed it meanwhile, and then a new one is locked."""
    while True:
        with ExitStack() as attempt:
            path.parent.parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileNotFoundError):
                with suppress(FileExistsError):
                    path.parent.mkdir()
                file = attempt.enter_context(path.open("ab"))
                fcntl.flock(file, fcntl.LOCK_EX)
                if os.path.samestat(os.fstat(file.fileno()), path.stat()):
                    attempt.pop_all()
                    return file


def _clear_debris(work: Path) -> None:
    for folder in work.iterdir():
        if folder.is_dir() and not _is_held(folder / _LOCK):
            shutil.rmtree(folder, ignore_errors=True)


def _is_held(lock: Path) -> bool:
    try:
        with lock.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except FileNotFoundError:
        return False
    except (BlockingIOError, PermissionError):
        return True
    return False


def _remove_if_empty(folders: list[Path]) -> None:
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()
