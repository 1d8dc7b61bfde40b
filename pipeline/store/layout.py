"""Where things are in a store, and which format it has."""

import datetime as dt
import json
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ..errors import BoresightError

FORMAT = 1
FORMAT_FILE = "format.json"
RUNS = "runs"
CATALOG = "metrics.duckdb"
SCRIPT = "views.sql"
RUN_GLOB = "????-??-??_*"
_RUN_NAME = re.compile(r"(\d{4}-\d\d-\d\d)_(.+)")


class Run(NamedTuple):
    """A published run. Runs sort by date, then by when they began."""

    date: dt.date
    id: str
    folder: Path

    def file(self, table: str) -> Path:
        return self.folder / f"{table}.parquet"


def run_at(store: Path, date: dt.date, run_id: str) -> Run:
    return Run(date, run_id, store / RUNS / f"{date.isoformat()}_{run_id}")


def runs(store: Path) -> list[Run]:
    """Every run, oldest first. A store of a newer format is refused."""
    check_format(store)
    folders = (folder for folder in store.glob(f"{RUNS}/{RUN_GLOB}") if _holds_a_table(folder))
    names = (_RUN_NAME.fullmatch(folder.name) for folder in folders)
    return sorted(run_at(store, dt.date.fromisoformat(name[1]), name[2]) for name in names if name)


def newest_of_each_date(ordered: Iterable[Run]) -> list[Run]:
    return list({run.date: run for run in ordered}.values())


def is_of_a_store(path: Path) -> bool:
    """Whether a path is one that a store keeps for itself. Other files may lie in a store's folder."""
    path = Path(os.path.realpath(path))
    return any(
        place.name in (RUNS, FORMAT_FILE, CATALOG, SCRIPT)
        and os.path.isfile(place.parent / FORMAT_FILE)
        and os.path.isdir(place.parent / RUNS)
        for place in (path, *path.parents)
    )


def check_format(store: Path) -> None:
    marker = store / FORMAT_FILE
    try:
        found = int(json.loads(marker.read_bytes())["format"])
    except FileNotFoundError:
        return
    except NotADirectoryError:
        raise BoresightError(f"The store {store} is not a folder. Pass the folder to --store.") from None
    except (ValueError, KeyError, TypeError):
        raise BoresightError(
            f'{marker} should hold {{"format": {FORMAT}}} and does not. Restore it, or use another store.'
        ) from None
    if found > FORMAT:
        raise BoresightError(
            f"The store {store} has format {found}, and this boresight knows formats up to {FORMAT}. "
            "Upgrade boresight, or use another store."
        )


def _holds_a_table(folder: Path) -> bool:
    """A run that has lost `runs.parquet` is still a run, so that the loss is reported."""
    return (folder / "runs.parquet").exists() or any(folder.glob("*.parquet"))
