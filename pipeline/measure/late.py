"""For the libraries that take a second to import, and so are imported where they are needed."""

import importlib
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

IMPORTING = threading.Lock()
"""SciPy's packages import each other, so two threads that import it at once can each find one half made."""


@contextmanager
def importing(*modules: str) -> Iterator[None]:
    """Imports them beside the block. A failure shows where they are needed."""
    with IMPORTING, ThreadPoolExecutor(1) as pool:
        for module in modules:
            pool.submit(importlib.import_module, module)
        yield
