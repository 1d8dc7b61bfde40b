"""What boresight needs of the machine that it runs on."""

import os
import re
import sys
from pathlib import Path

from .errors import BoresightError


def require_posix() -> None:
    """The store's locks and the handling of signals are POSIX's."""
    if sys.platform == "win32":
        raise BoresightError("boresight runs on Linux and macOS. On Windows, use WSL: run `wsl --install`.")


def local_path(path: str | os.PathLike[str], what: str) -> Path:
    """A place to write to. As a path, `s3://bucket` would be a local folder named `s3:`, so URLs are refused."""
    if url := re.match(r"([a-z][a-z0-9+.-]+):/", os.fspath(path), re.IGNORECASE):
        raise BoresightError(
            f"{what} must be a local path, and cannot be a URL such as {url[1]}://... Name a folder on a disk "
            "or a mounted volume, and copy it there afterwards."
        )
    return Path(path)
