"""Rows of the store's tables, grouped and named as the terminal and the report both show them."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal, TypeVar, cast

from .store.tables import DatasetRow, MetricRow, RunRow

if TYPE_CHECKING:
    import polars as pl

AnyRow = TypeVar("AnyRow", bound=Mapping[str, Any])

MEANINGS = {
    "keep": "no reason was found to change the metric or the dev/test sets",
    "fix_pipeline": "something is broken in production",
    "change_metric": "the metric does not rank models as you need",
    "change_sets": "the dev/test sets do not stand for production",
    "change_both": "neither the metric nor the dev/test sets point at what users care about",
    "inconclusive": "the data cannot tell",
}
SEVERITIES = ("fail", "warn", "info")
UNCHECKED = "Could not be checked"
DRIFT_STATES = {True: "drifted", False: "steady", None: "too little data"}
METHODS = {
    "loss_model": "by predicted loss",
    "reweighted": "by reweighting",
    "prior_shift": "by the classes' shares",
}
GAP_PARTS: dict[Literal["mix", "unexplained"], str] = {
    "mix": "from its share",
    "unexplained": "from all else",
}
GAP_READING = "Each segment splits the same change, so add up parts within one segment only."
EVIDENCE = {
    "fix_pipeline": "What is broken",
    "change_metric": "Reasons to change the metric",
    "change_sets": "Reasons to change the dev/test sets",
    "inconclusive": "What keeps the run from telling",
}


class HistoryRow(MetricRow):
    """A row of `sql/store/history.sql`."""

    series: int
    changed: str | None


def decision_words(run: RunRow) -> str | None:
    """The decision as a phrase, such as "promote B"; None where the run has none."""
    model = run["decision_model"]
    phrases = {
        "promote": f"promote {model}",
        "roll_back": f"roll back {model}",
        "stay": f"stay with {model}" if model else "stay undecided",
    }
    return phrases.get(run["decision"] or "")


def as_rows(row_type: type[AnyRow], frame: "pl.DataFrame") -> list[AnyRow]:
    """A frame's rows, as the type that says which columns it has."""
    return cast(list[AnyRow], frame.to_dicts())


def groups(rows: Iterable[AnyRow], *columns: str) -> dict[Any, list[AnyRow]]:
    """Rows by the value of one column, or by a tuple of several, in the order of first appearance."""
    grouped: dict[Any, list[AnyRow]] = {}
    for row in rows:
        key = row[columns[0]] if len(columns) == 1 else tuple(row[column] for column in columns)
        grouped.setdefault(key, []).append(row)
    return grouped


def in_reading_order(datasets: Iterable[DatasetRow], run: RunRow) -> list[DatasetRow]:
    """The order in which datasets are shown: the one that stands for dev, then production, and train last."""
    roles = ("production", "test", "dev", "train_dev", "train")
    return sorted(datasets, key=lambda row: (row["dataset"] != run["reference"], roles.index(row["role"])))


def slice_name(row: Mapping[str, Any]) -> str:
    """Such as `device = ios` or `age < 18`, for a row of any table that has slices. Empty for the overall row."""
    if row["segment"] in (None, "all"):
        return ""
    if end_bin := re.fullmatch(r"(<|>=)(-?\d[\d.e+-]*)", row["slice"] or ""):
        return f"{row['segment']} {end_bin[1]} {end_bin[2]}"
    return f"{row['segment']} = {row['slice']}"


def shown_in(row: Mapping[str, Any]) -> dict[str, str | None]:
    """An example's columns of `show`, for a row of any table that has them."""
    return dict(json.loads(row["shown"] or "{}"))


def setting(run: RunRow, section: str, key: str) -> Any:
    """A value from the config that the run had; None where it was not set."""
    return json.loads(run["config"] or "{}").get(section, {}).get(key)


def alarm(run: RunRow, key: str) -> Any:
    """A key of the run's `[alarms]`, or its default."""
    from .config import Alarms

    value = setting(run, "alarms", key)
    return getattr(Alarms(), key) if value is None else value
