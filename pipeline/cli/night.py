"""One run's tables, from the store or fresh from the pipeline."""

import datetime as dt
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ... import sql
from ..results import AnyRow, as_rows, in_reading_order
from ..store.schema import TABLE_NAMES
from ..store.tables import DatasetRow, FindingRow, LadderRow, RunRow
from .options import store_path
from .rows import Rows
from .terminal import note

if TYPE_CHECKING:
    import polars as pl

    from ..store.damage import Fault
    from ..store.read import OnDamage, Store

NO_METRICS = "The run has no metrics, since no example could be measured. `boresight validate` shows why."
_IN_THEIR_OWN_ORDER = (FindingRow, LadderRow)


class Night:
    def __init__(self, table: Callable[[str], "pl.DataFrame"]) -> None:
        self._table = table

    @classmethod
    def of(cls, tables: Mapping[str, "pl.DataFrame"]) -> "Night":
        return cls(tables.__getitem__)

    @classmethod
    def stored(cls, store: "Store") -> "Night":
        return cls(lambda name: store.query(sql.text("store/latest_table").replace("$table", name)))

    def rows(self, row_type: type[AnyRow], why_empty: str = "") -> Rows[AnyRow]:
        """A table's rows, with the datasets in the order in which they are shown everywhere."""
        frame = self._table(TABLE_NAMES[row_type])
        if "dataset" in frame.columns and row_type not in _IN_THEIR_OWN_ORDER:
            last = len(self._places)
            frame = frame.sort(
                frame["dataset"].replace_strict(self._places, default=last), maintain_order=True
            )
        return Rows(frame, why_empty)

    @cached_property
    def _places(self) -> dict[str, int]:
        datasets = in_reading_order(as_rows(DatasetRow, self._table("datasets")), self.run)
        return {row["dataset"]: place for place, row in enumerate(datasets)}

    @cached_property
    def run(self) -> RunRow:
        return self.rows(RunRow).dicts()[0]

    def marked(self, model: str) -> str:
        return f"{model} (champion)" if model == self.run["champion"] else model


def note_damage(fault: "Fault") -> None:
    note(f"The run for {fault.run.date} is left out, since {fault}. {fault.remedy}")


@contextmanager
def open_store(
    config: Path | None, store: Path | None, date: dt.date | None, on_damage: "OnDamage" = None
) -> Iterator["Store"]:
    from ..store.read import Store

    with Store(store_path(config, store), date, on_damage) as opened:
        yield opened


@contextmanager
def open_night(config: Path | None, store: Path | None, date: dt.date | None) -> Iterator[Night]:
    with open_store(config, store, date) as opened:
        yield Night.stored(opened)
