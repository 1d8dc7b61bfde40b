"""The run that a report is about, and which of its datasets and models get the detail."""

import json
from collections.abc import Sequence
from functools import cached_property

import duckdb
import polars as pl

from ... import sql
from ..figures import Unit, unit_of
from ..measure.measures import Measure
from ..ranking import digits_of, is_adjusted, ranked
from ..results import AnyRow, as_rows, groups, in_reading_order
from ..store.read import Params, Store
from ..store.schema import TABLE_NAMES
from ..store.tables import CvRow, DatasetRow, MetricRow, RunRow
from ..tasks import TASKS
from .page import short

MOST_DATASETS = 6
MOST_DETAILED = 2
MOST_FEATURED = 4
Wanted = str | Sequence[str] | None


class Source:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.run = self.rows(RunRow)[0]
        self.task = TASKS[self.run["task"]].with_measures(
            Measure(
                number,
                name,
                own["better"],
                own.get("any_of", ()),
                own.get("all_of", ()),
                own.get("percentiles", ()),
                is_reviewed=bool(own.get("human")),
            )
            for number, (name, own) in enumerate(
                json.loads(self.run["config"] or "{}").get("measures", {}).items()
            )
        )
        self.metric = self.run["primary_metric"]
        self.unit = unit_of(self.metric, self.run["positive"])
        self.named = short(self.unit.named(self.metric))
        """The primary metric for a heading: with the positive class, where that matters."""

    def frame(self, row_type: type, **where: Wanted) -> pl.DataFrame:
        """The run's rows whose columns have the given value, or one of several. None asks for null."""
        return self._fetch(
            sql.text("store/latest_table").replace("$table", TABLE_NAMES[row_type]), None, where
        )

    def rows(self, row_type: type[AnyRow], **where: Wanted) -> list[AnyRow]:
        return as_rows(row_type, self.frame(row_type, **where))

    def history(self, **where: Wanted) -> pl.DataFrame:
        asked = {"metrics": [self.metric], "sliced": False}
        return self._fetch(sql.text("store/history"), asked, {"class_": None, **where})

    @property
    def dates(self) -> int:
        return len({run.date for run in self._store.runs})

    @cached_property
    def datasets(self) -> list[DatasetRow]:
        return in_reading_order(self.rows(DatasetRow), self.run)

    @cached_property
    def standings(self) -> dict[str, list[tuple[int | None, MetricRow]]]:
        """Each labelled dataset's models by the primary metric, best first."""
        rows = self.rows(MetricRow, metric=self.metric, segment="all", class_=None)
        found = groups((row for row in rows if row["n"]), "dataset")
        names = dict.fromkeys([*(row["dataset"] for row in self.datasets), *found])
        return {name: ranked(found[name]) for name in names if name in found}

    @property
    def detailed(self) -> list[str]:
        """The first labelled dataset and production. A test set is for the ranking, not for studying."""
        names = [name for at, name in enumerate(self.standings) if not at or name in self.production]
        return names[:MOST_DETAILED]

    @property
    def production(self) -> set[str]:
        return {row["dataset"] for row in self.datasets if row["role"] == "production"}

    @cached_property
    def featured(self) -> list[str]:
        """The models that are drawn. A model's position here is its colour and dash in every chart."""
        orders = [[row["model"] for _, row in self.standings[name]] for name in self.detailed]
        scored = [model for order in orders for model in order]
        champion = [model for model in scored if model == self.run["champion"]]
        return list(dict.fromkeys([*(order[0] for order in orders), *champion, *scored]))[:MOST_FEATURED]

    def overall(self, dataset: str) -> dict[str, MetricRow]:
        """The featured models that a dataset scored, with their primary metric."""
        rows = {row["model"]: row for _, row in self.standings[dataset]}
        return {model: rows[model] for model in self.featured if model in rows}

    def digits(self, dataset: str) -> Unit:
        """Those of the dataset's ranking, so that one value is written in one way all over the page."""
        rows = [row for _, row in self.standings.get(dataset, [])]
        return digits_of(rows) if rows else self.unit

    def is_adjusted(self, dataset: str) -> bool:
        return is_adjusted([row for _, row in self.standings[dataset]])

    def folds(self, dataset: str) -> set[str]:
        """The segments that hold folds, which are no kind of example."""
        return set(self.frame(CvRow, dataset=dataset)["segment"].drop_nulls())

    def dated(self, dataset: str, text: str) -> str:
        """The text, and the days that the dataset is measured on. Late labels put them before the run's date."""
        row = next((row for row in self.datasets if row["dataset"] == dataset), None)
        if row is None or not row["window_end"]:
            return text
        days = dict.fromkeys(str(day) for day in (row["window_start"], row["window_end"]) if day)
        return f"{text}, {' to '.join(days)}"

    def name(self, model: str) -> str:
        return short(model) + (" (champion)" if model == self.run["champion"] else "")

    def title(self, model: str, dataset: str) -> str:
        return f"{self.name(model)} · {short(dataset)}"

    def _fetch(self, text: str, params: Params, where: dict[str, Wanted]) -> pl.DataFrame:
        def read(relation: duckdb.DuckDBPyRelation) -> pl.DataFrame:
            for name, wanted in where.items():
                relation = relation.filter(_condition(name.removesuffix("_"), wanted))
            return pl.DataFrame(relation)

        frame = self._store.fetch(text, params, read)
        numbers = pl.col(pl.Float64)
        return frame.with_columns(pl.when(numbers.is_finite()).then(numbers))


def _condition(name: str, wanted: Wanted) -> duckdb.Expression:
    column = duckdb.ColumnExpression(name)
    if wanted is None:
        return column.isnull()
    values = [duckdb.ConstantExpression(value) for value in ([wanted] if isinstance(wanted, str) else wanted)]
    return column.isin(*values) if values else duckdb.ConstantExpression(False)
