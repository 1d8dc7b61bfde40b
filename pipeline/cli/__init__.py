"""The command line. Whatever happens, `main` gives one of three exit statuses and no traceback.

The modules here import Polars, DuckDB and the pipeline inside their functions, so that `--help` is quick.
"""

import atexit
import gc
import io
import sys
from collections.abc import Sequence

from ..errors import BoresightError
from ..local import require_posix


def main(arguments: Sequence[str] | None = None) -> int:
    """0: done. 1: done, with a failing finding. 2: it could not be done."""
    try:
        require_posix()
    except BoresightError as error:
        print(f"Error: {error}", file=sys.stderr)
        return 2
    from . import failure

    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # The libraries are millions of objects, and sweeping them takes a second as they load, and another at the end.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    with failure.stoppable():
        try:
            from .app import app

            app(arguments, prog_name="boresight")
        except SystemExit as end:
            return end.code if end.code in (0, 1) and isinstance(end.code, int) else failure.COULD_NOT
        except BaseException as error:  # a panic in Polars is no Exception
            from .terminal import note

            note(f"Error: {failure.explain(error)}")
            return failure.COULD_NOT
    return 0
