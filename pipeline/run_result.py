"""What `run` returns."""

import datetime as dt
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from . import glance
from .config import Config
from .errors import BoresightError
from .local import local_path
from .protected import why_protected


@dataclass(frozen=True, repr=False)
class Result:
    """A run that is in the store."""

    run_id: str
    run_date: dt.date
    verdict: str
    exit_status: int
    """0, or 1 where a finding failed the run, or with `fail_on="verdict"` the verdict did."""
    stored: bool
    """False where the date's newest run already said the same. `run_id` is then that run's."""
    tables: Mapping[str, pl.DataFrame]
    decision: str | None = None
    """`promote`, `roll_back` or `stay`; None with one model."""
    decision_model: str | None = None
    _store: Path | None = field(default=None, kw_only=True, compare=False)
    _config: Config | None = field(default=None, kw_only=True, compare=False)

    def report(self, path: str | os.PathLike[str], *, markdown: bool = False) -> Path:
        """Writes this run's report, even if its date was run again since, and returns the file's path.

        It never replaces an input, the config or a file of a store.
        """
        from .report import write_report

        if not self._store or not self._config:
            raise BoresightError("A report is made from the store, so it takes a Result that `run` returned.")
        out = local_path(path, "The report").expanduser()
        if why := why_protected(out, [self._config], [self._config.path] if self._config.path else []):
            raise BoresightError(f"{out} {why}, and is never overwritten. Pass another path.")
        write_report(self._store, out, markdown=markdown, run_id=self.run_id)
        return out

    def __repr__(self) -> str:
        return glance.text(self.tables)

    def _repr_html_(self) -> str:
        """What a notebook shows."""
        return glance.html(self.tables)
