"""boresight's Python interface. What is named here is public, and every other module is internal.

from boresight.pipeline import load_config, query, run

result = run(load_config("boresight.toml"), date="2026-03-01")
query("results", "select * from latest.metrics where segment = 'all'")
"""

import importlib
from typing import TYPE_CHECKING

from .local import require_posix

if TYPE_CHECKING:
    from .config import Config
    from .config_file import load_config
    from .errors import BoresightError
    from .flow import run
    from .run_result import Result
    from .store.read import query

__all__ = ["BoresightError", "Config", "Result", "load_config", "query", "run"]

# Imported on first use, so that the command line starts without Polars.
_MODULES = {
    "BoresightError": ".errors",
    "Config": ".config",
    "Result": ".run_result",
    "load_config": ".config_file",
    "query": ".store.read",
    "run": ".flow",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if name in ("Result", "query", "run"):
        require_posix()
    return getattr(importlib.import_module(_MODULES[name], __name__), name)
