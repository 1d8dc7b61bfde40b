"""What only a process of our own can make cheaper, before it reads the inputs."""

import sys
from importlib.abc import MetaPathFinder


class _NoPandas(MetaPathFinder):
    def find_spec(self, name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("No module named 'pandas'", name=name)


def for_reading() -> None:
    _import_pandera()
    _reuse_memory()


def _reuse_memory() -> None:
    """glibc hands freed memory back to the system unless it has seen a larger block freed (mallopt(3)).

    Each batch's arrays would then be faulted in afresh, which is a sixth of the time of reading.
    """
    import numpy as np

    np.empty(16 << 20, np.uint8)


def _import_pandera() -> None:
    """As where pandas is not installed. Finding it, pandera loads it, pyarrow and pyspark: half a second, unused.

    A program that calls `run` may have its own use for those parts of pandera, so it gets them.
    """
    import polars as pl

    from ...checks import schemas
    from ...checks.valid_rows import Expect

    if "pandas" in sys.modules:
        return
    sys.meta_path.insert(0, finder := _NoPandas())
    try:
        # It looks for pandas once more in its first check.
        schemas.failures(pl.DataFrame({"x": [0.0]}), {"x": Expect("number")}, {})
    finally:
        sys.meta_path.remove(finder)
