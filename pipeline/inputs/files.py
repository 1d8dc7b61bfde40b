"""Local files and objects on S3, behind fsspec. A location is an absolute path or an `s3://` URL.

Only locations are kept and pickled. Each process makes its own connection, from its own environment.
"""

import datetime as dt
import functools
import gzip
import io
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import polars as pl
from fsspec import AbstractFileSystem
from fsspec.implementations.local import LocalFileSystem

from ..errors import BoresightError

S3 = "s3://"
GZIP = b"\x1f\x8b"
CHECK_S3 = "Check the bucket's name, the credentials, AWS_REGION and AWS_ENDPOINT_URL."


class _Disk(LocalFileSystem):  # type: ignore[misc]
    """Takes a link to a folder for a folder, so that a walk follows it."""

    def info(self, path: Any, **options: Any) -> dict[str, Any]:
        info: dict[str, Any] = super().info(path, **options)
        if info["islink"] and os.path.isdir(path):
            info["type"] = "directory"
        return info


_DISK = _Disk()


def _resolve(location: str) -> tuple[AbstractFileSystem, str]:
    """The file system of a location, and its path there."""
    if not location.startswith(S3):
        return _DISK, location
    settings = frozenset(item for item in os.environ.items() if item[0].startswith("AWS_"))
    return _connect(settings), location.removeprefix(S3)


def s3_place() -> dict[str, str]:
    """The `region` of S3, and its `endpoint` if one is set."""
    import botocore.session

    session = botocore.session.get_session()
    place = {"region": os.environ.get("AWS_REGION") or session.get_config_variable("region") or "us-east-1"}
    if endpoint := session.get_scoped_config().get("endpoint_url") or os.environ.get("AWS_ENDPOINT_URL"):
        place["endpoint"] = endpoint
    return place


@functools.lru_cache(maxsize=1)
def _connect(settings: frozenset[tuple[str, str]]) -> AbstractFileSystem:
    """S3, with the credentials that boto3 finds, as Polars has it. Other AWS `settings` make a new connection."""
    import botocore.session
    from obstore.auth.boto3 import Boto3CredentialProvider
    from obstore.fsspec import FsspecStore

    session = botocore.session.get_session()
    config: Any = s3_place()
    provider = None
    if session.get_credentials():
        provider = Boto3CredentialProvider(session, ttl=dt.timedelta(minutes=10))
    elif "AWS_SKIP_SIGNATURE" not in os.environ:
        raise BoresightError(
            "There are no credentials for S3. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE."
        )
    return FsspecStore(  # type: ignore[call-overload]
        "s3",
        config=config,
        credential_provider=provider,
        client_options={"allow_http": True},
        retry_config={"max_retries": 3},
        skip_instance_cache=True,
    )


def describe(location: str) -> tuple[str | None, int]:
    """Whether a location is a `file` or a `directory`, and its size. None where it cannot be seen."""
    system, path = _resolve(location)
    try:
        info = system.info(path)
    except (
        Exception
    ):  # to those who may list only a part of a bucket, S3 says of an absent key that it is forbidden
        return None, 0
    return info["type"], info["size"]


def revision(location: str) -> tuple[int, object]:
    """A file's size, and what changes when it is written: its time, or an object's ETag."""
    if not location.startswith(S3):
        status = os.stat(location)
        return status.st_size, status.st_mtime_ns
    system, path = _resolve(location)
    info = system.info(path)
    return info["size"], info.get("e_tag")


def names_in(folder: str) -> list[str]:
    """The names of the files and folders in a folder, in order; none if it cannot be listed."""
    system, path = _resolve(folder)
    _, folders, files = next(system.walk(path), (path, [], []))
    return sorted(filter(None, folders + files))


def walk(root: str, enter: Callable[[str], bool]) -> Iterator[tuple[str, int]]:
    """Each file below `root`, as its path from there and its size. Only folders that pass `enter` are listed."""
    system, path = _resolve(root)
    for folder, folders, files in system.walk(path, detail=True):
        prefix = os.path.join(folder, "").removeprefix(path)
        for name in list(folders):
            if not enter(prefix + name):
                del folders[name]
        for name, info in files.items():
            if name:  # the empty name is an object that marks the folder
                yield prefix + name, info["size"]


@contextmanager
def open_bytes(location: str) -> Iterator[io.BufferedReader | gzip.GzipFile]:
    """A file's content, unpacked if it is gzipped, whatever its name."""
    system, path = _resolve(location)
    with (
        io.FileIO(path) if system is _DISK else system.open(path, "rb") as raw,
        io.BufferedReader(raw) as file,
    ):
        yield gzip.GzipFile(fileobj=file) if file.peek().startswith(GZIP) else file


@contextmanager
def reading(location: str, name: str) -> Iterator[None]:
    """Turns what the libraries raise for a bad file or a failed request into an error that shows only `name`."""
    try:
        yield
    except BoresightError:
        raise
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise BoresightError(f"The archive {name} is corrupt or cut off ({error}). Copy it again.") from None
    except pl.exceptions.PanicException:
        raise BoresightError(f"Cannot read {name}: it is corrupt. Write or copy it again.") from None
    except Exception as error:
        if location.startswith(S3):
            raise BoresightError(f"Cannot read {name}: {_remote_cause(error)}") from None
        if not isinstance(error, OSError | UnicodeError | pl.exceptions.PolarsError):
            raise
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise BoresightError(
            f"Cannot read {name}: {cause.replace(location, name)}. Check that the file is whole and may be read."
        ) from None


def _remote_cause(error: Exception) -> str:
    """Told from the error's type alone, since its text may hold the URL, a key or a signature."""
    from obstore.exceptions import PermissionDeniedError, UnauthenticatedError

    if isinstance(error, FileNotFoundError):
        return f"there is no such bucket or object. {CHECK_S3}"
    if isinstance(error, PermissionDeniedError | UnauthenticatedError):
        return f"S3 refused the credentials. {CHECK_S3}"
    if isinstance(error, pl.exceptions.PolarsError | UnicodeError):
        return "it is corrupt or cut off, or the connection broke. Check that the file is whole."
    return f"the request to S3 failed or was refused ({type(error).__name__}). {CHECK_S3}"
