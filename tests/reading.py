"""Reads a file through the readers' interface, for their tests."""

from pathlib import Path

import polars as pl
from boresight.pipeline.config import Dataset, Formats
from boresight.pipeline.inputs.batches import Batch, batches
from boresight.pipeline.inputs.find import find
from boresight.pipeline.inputs.read import inspect


def saved(folder, content, name="data"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


def layout_of(path, expected=(), **formats):
    """`path` may be a frame, or a list of an input's entries."""
    entries = Dataset(predictions=path).predictions
    [source] = find(entries, Path(), None)
    return inspect(source, Formats(**formats), expected)


def read(path, kinds, timezone="UTC", **formats):
    """All of a file as one batch. `kinds` maps column names to kinds."""
    wanted = {name: (name, kind) for name, kind in kinds.items()}
    parts = list(batches(layout_of(path, list(kinds), **formats), wanted, timezone))
    return Batch(**{field: pl.concat([getattr(part, field) for part in parts]) for field in vars(parts[0])})


def whole_rows(batch):
    return batch.values.filter(batch.problems.is_null()).rows()


def problems(batch):
    return {row: problem for row, problem in zip(batch.rows, batch.problems, strict=True) if problem}
