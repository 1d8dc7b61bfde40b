"""New files that appear whole, and replace nothing."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from ..errors import BoresightError
from ..store import spreadsheet


def refuse_to_replace(folder: Path, names: Sequence[str]) -> None:
    for path in (folder / name for name in names):
        if os.path.lexists(path):
            raise BoresightError(f"{path} exists, and is never replaced. Move it, or pass another --out.")
    nearest = next(place for place in (folder, *folder.absolute().parents) if os.path.lexists(place))
    if not nearest.is_dir():
        raise BoresightError(f"{nearest} is a file where a folder is needed. Pass another --out.")


@contextmanager
def written_aside(folder: Path) -> Iterator[Path]:
    """A scratch folder, whose files move into `folder` once all are written."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".boresight-", dir=folder) as scratch:
        yield Path(scratch)
        names = sorted(os.listdir(scratch))
        refuse_to_replace(folder, names)
        for name in names:
            Path(scratch, name).rename(folder / name)


def append_csv(rows: pl.DataFrame, path: Path) -> int:
    """Appends the rows to a CSV file, and returns the number of cells that a spreadsheet would run.

    They are not escaped, as they are in an export: an id must come back as it went out.
    """
    with path.open("ab") as file:
        rows.write_csv(file, include_header=not file.tell())
    text = pl.col(pl.String)
    formulas = text.str.contains(spreadsheet.FORMULA) & ~text.str.contains(spreadsheet.NUMBER)
    return sum(rows.select(formulas.sum()).row(0))
