"""Simulated nights whose right answer is known.

Each module lists its `KINDS`: functions that draw a night from a random generator, run it, and say whether
the result is right. `test_nights.py` runs each once, and `benchmarks/nights.py` gives their rates.
"""

import importlib
import pkgutil


def kinds():
    """Every kind of night, by name."""
    modules = [
        importlib.import_module(f"{__name__}.{found.name}") for found in pkgutil.iter_modules(__path__)
    ]
    return {kind.__name__: kind for module in modules for kind in getattr(module, "KINDS", ())}
