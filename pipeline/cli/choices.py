"""The rows behind `threshold`: each aim's threshold on one dataset, and what it gives on the others."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, TypedDict

import polars as pl

from ..config import TRAINING
from ..figures import number
from ..inputs.classes import binary_key
from ..measure.thresholds import Aim, Point, TradeOff, intervals_at
from ..results import setting
from ..store.tables import DatasetRow, MetricRow, ScoreTallyRow
from .night import Night
from .rows import Rows

RECALLS = (0.25, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 1.0)
_LINE = ("model", "segment", "slice", "slice_keys", "class")
_SLICE = ("dataset", "model", "segment", "slice_keys")
_ENDS = {name: (f"{name}_low", f"{name}_high") for name in ("precision", "recall", "fpr")}
_SCHEMA = pl.Schema(
    dict.fromkeys(("dataset", *_LINE, "aim", "chosen_on"), pl.String)
    | dict.fromkeys(Point._fields, pl.Float64)
    | {"kept": pl.Boolean, "reason": pl.String}
    | {end: pl.Float64 for ends in _ENDS.values() for end in ends}
)
_BEST = {"cost": "least cost", "f1": "best f1", "recall": "most recall", "precision": "best precision"}
_LIMITS = {"min_precision": "precision >=", "min_recall": "recall >=", "max_fpr": "fpr <="}


class ChoiceRow(TypedDict):
    """The columns that the terminal shows. Each measure in `_ENDS` also has the ends of its interval."""

    dataset: str
    aim: str
    chosen_on: str
    threshold: float | None
    precision: float | None
    recall: float | None
    fpr: float | None
    f1: float | None
    cost: float | None
    kept: bool
    reason: str | None


def aims(limits: Mapping[str, float | None], *, least_cost: bool, best_f1: bool) -> dict[str, Aim]:
    """The aims that the flags ask for, by the words that name them.

    A limit on precision alone asks for the best recall, and the other way round. Limits on both ask for F1.
    """
    given = {name: value for name, value in limits.items() if value is not None}
    bounded = Aim("f1", **given)
    wanted = []
    if least_cost:
        wanted.append(replace(bounded, best="cost"))
    if best_f1:
        wanted.append(bounded)
    if given and not wanted:
        if "min_recall" not in given:
            wanted = [replace(bounded, best="recall")]
        else:
            wanted = [bounded if "min_precision" in given else replace(bounded, best="precision")]
    within = " and ".join(f"{_LIMITS[name]} {value:g}" for name, value in given.items())
    return {f"{_BEST[aim.best]} with {within}" if given else _BEST[aim.best]: aim for aim in wanted}


def trade_off(*, with_cost: bool) -> dict[str, Aim]:
    steps = {f"recall >= {recall:g}": Aim("precision", min_recall=recall) for recall in RECALLS}
    return steps | aims({}, least_cost=with_cost, best_f1=True)


def choices(
    night: Night, tallies: Rows[ScoreTallyRow], dataset: str | None, wanted: Mapping[str, Aim]
) -> Rows[ChoiceRow]:
    """For each model, slice and aim: the threshold that `dataset` chooses, and a row for it on each dataset."""
    known = tallies.values("dataset")
    default = night.run["reference"] if night.run["reference"] in known else next(iter(known), None)
    source = tallies.only(dataset=[dataset or default or ""])
    if not source.frame.height:
        return Rows(pl.DataFrame(schema=_SCHEMA), source.why_empty)
    chosen_on = source.values("dataset")[0]
    training = [row["dataset"] for row in night.rows(DatasetRow).dicts() if row["role"] in TRAINING]
    shown = [chosen_on, *(name for name in known if name not in (chosen_on, *training))]
    costs, unseen = _costs(night), _unseen(night)
    rows: list[dict[str, Any]] = []
    for line, frame in tallies.frame.partition_by(_LINE, as_dict=True).items():
        parts = frame.partition_by("dataset", as_dict=True)
        curves = {
            name: TradeOff(*parts[name,].select("score", "positive", "negative"), **costs)
            for name in shown
            if (name,) in parts
        }
        if chosen_on in curves:
            shared = dict(zip(_LINE, line, strict=True), chosen_on=chosen_on)
            found = [
                shared | row | {"aim": words} for words, aim in wanted.items() for row in _rows(aim, curves)
            ]
            rows += [row | _ends(row, parts[row["dataset"],], unseen) for row in found]
    frame = pl.DataFrame(rows, schema=_SCHEMA)
    return Rows(frame if night.run["positive"] else frame.with_columns(cost=pl.lit(None, pl.Float64)), "")


def _rows(aim: Aim, curves: Mapping[str, TradeOff]) -> Iterator[dict[str, Any]]:
    """The threshold that meets the aim on the first curve, as a row for each curve."""
    chosen_on, chooser = next(iter(curves.items()))
    choice = chooser.choose(aim)
    if choice is None:
        yield {"dataset": chosen_on, "kept": False, "reason": _why_none(aim, chooser, chosen_on)}
        return
    for name, curve in curves.items():
        point = curve.at(choice.threshold)
        yield {
            "dataset": name,
            **point._asdict(),
            "threshold": choice.threshold,
            "kept": aim.is_kept_by(point),
        }


def _unseen(night: Night) -> dict[tuple[str, ...], float]:
    """How much each slice's heaviest example outweighs its mean."""
    slices = night.rows(MetricRow).frame.filter(pl.col("n") > 0)
    excess = (pl.col("heaviest") - pl.col("weight") / pl.col("n")).clip(0)
    return {row[:-1]: row[-1] for row in slices.select(*_SLICE, excess).unique(_SLICE).rows()}


def _ends(
    row: dict[str, Any], tally: pl.DataFrame, unseen: Mapping[tuple[str, ...], float]
) -> dict[str, float | None]:
    if "reason" in row or tally["positive_w2"].has_nulls():
        return {}
    columns = {column.name: column.to_numpy() for column in tally.select(pl.col(pl.Float64))}
    found = intervals_at(row["threshold"], columns, unseen[tuple(row[key] for key in _SLICE)])
    return {end: value for name, ends in found.items() for end, value in zip(_ENDS[name], ends, strict=True)}


def _why_none(aim: Aim, curve: TradeOff, dataset: str) -> str:
    if not curve.has_both_classes:
        return f"A threshold takes both positives and negatives, and {dataset} has only one kind here."
    if aim.min_precision and (best := curve.choose(replace(aim, best="precision", min_precision=None))):
        return (
            f"No threshold reaches it on {dataset}. The best precision to be had is {number(best.precision)}."
        )
    return f"No threshold keeps all these limits on {dataset}. Loosen one."


def _costs(night: Night) -> dict[str, float]:
    if not night.run["positive"]:
        return {}
    positive = binary_key(night.run["positive"])
    costs = {}
    for entry in setting(night.run, "metric", "costs") or []:
        actual, predicted = (binary_key(str(entry[side])) == positive for side in ("actual", "predicted"))
        if actual != predicted:
            costs["false_negative_cost" if actual else "false_positive_cost"] = float(entry["cost"])
    return costs
