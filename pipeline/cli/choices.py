"""The rows behind `threshold`: each aim's threshold on one dataset, and what it gives on the others."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, TypedDict

import polars as pl

from ..config import TRAINING
from ..figures import SHARE
from ..inputs.classes import binary_key
from ..measure.confident import MORE_LABELS, Confidence
from ..measure.intervals import Interval
from ..measure.thresholds import Aim, Point, TradeOff, drawn_intervals_at, intervals_at
from ..results import setting
from ..store.tables import DatasetRow, MetricRow, ScoreTallyRow
from .night import Night
from .rows import Rows

RECALLS = (0.25, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 1.0)
_LINE = ("model", "segment", "slice", "slice_keys", "class")
_SLICE = ("dataset", "model", "segment", "slice_keys")
_ENDS = {name: (f"{name}_low", f"{name}_high") for name in Point._fields[1:]}
_SCHEMA = pl.Schema(
    dict.fromkeys(("dataset", *_LINE, "aim", "chosen_on"), pl.String)
    | dict.fromkeys(Point._fields, pl.Float64)
    | {"kept": pl.Boolean, "reason": pl.String}
    | {end: pl.Float64 for ends in _ENDS.values() for end in ends}
    | {"kept_by_interval": pl.Boolean}
)
_BEST = {"cost": "least cost", "f1": "best f1", "recall": "most recall", "precision": "best precision"}
_LIMITS = {"min_precision": "precision >=", "min_recall": "recall >=", "max_fpr": "fpr <="}
_LIMIT_WORDS = {
    "min_precision": "a precision of at least",
    "min_recall": "a recall of at least",
    "max_fpr": "a false positive rate of at most",
}


class Scores:
    """One model's scores on one slice of one dataset."""

    def __init__(
        self,
        tally: pl.DataFrame,
        costs: Mapping[str, float],
        weights: Mapping[tuple[str, ...], tuple[float, float]],
    ) -> None:
        self.dataset: str = tally["dataset"][0]
        self.curve = TradeOff(*tally.select("score", "positive", "negative"), **costs)
        self._tally = {column.name: column.to_numpy() for column in tally.select(pl.col(pl.Float64))}
        self.has_intervals = not tally["positive_w2"].has_nulls()
        self._heaviest, self._unseen = weights.get(tally.select(_SLICE).row(0), (0.0, 0.0))

    @cached_property
    def confidence(self) -> Confidence:
        return Confidence(self.curve, self._tally, self._unseen)

    def intervals(self, threshold: float | None) -> dict[str, Interval]:
        if not self.has_intervals:
            return {}
        drawn = drawn_intervals_at(threshold, self._tally, self._heaviest, self.curve.costs)
        return intervals_at(threshold, self._tally, self._unseen) | drawn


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
    kept_by_interval: bool | None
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
    night: Night,
    tallies: Rows[ScoreTallyRow],
    dataset: str | None,
    wanted: Mapping[str, Aim],
    *,
    confident: bool = False,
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
    costs, weights = _costs(night), _weights(night)
    rows: list[dict[str, Any]] = []
    for line, frame in tallies.frame.partition_by(_LINE, as_dict=True).items():
        parts = frame.partition_by("dataset", as_dict=True)
        if (chosen_on,) in parts:
            scores = [Scores(parts[name,], costs, weights) for name in shown if (name,) in parts]
            shared = dict(zip(_LINE, line, strict=True), chosen_on=chosen_on)
            for words, aim in wanted.items():
                named = shared | {"aim": f"{words}, with confidence" if confident else words}
                rows += [named | row for row in _rows(aim, scores, confident)]
    frame = pl.DataFrame(rows, schema=_SCHEMA)
    if not night.run["positive"]:
        frame = frame.with_columns(pl.lit(None, pl.Float64).alias(name) for name in ("cost", *_ENDS["cost"]))
    return Rows(frame, "")


def _rows(aim: Aim, scores: Sequence[Scores], confident: bool) -> Iterator[dict[str, Any]]:
    """The threshold that meets the aim on the first dataset, as a row for each."""
    chooser = scores[0]
    choice = chooser.curve.choose(aim)
    if choice is None:
        yield {"dataset": chooser.dataset, "kept": False, "reason": _why_none(aim, chooser)}
        return
    if confident:
        choice = chooser.confidence.choose(aim) if chooser.has_intervals else None
    if choice is None:
        yield {"dataset": chooser.dataset, "kept": False, "reason": _why_unsure(aim, chooser)}
        return
    for own in scores:
        point, intervals = own.curve.at(choice.threshold), own.intervals(choice.threshold)
        ends = {
            end: value for name in intervals for end, value in zip(_ENDS[name], intervals[name], strict=True)
        }
        yield {
            "dataset": own.dataset,
            **point._asdict(),
            **ends,
            "threshold": choice.threshold,
            "kept": aim.is_kept_by(point),
            "kept_by_interval": aim.is_kept_within(intervals) if own.has_intervals else None,
        }


def _weights(night: Night) -> dict[tuple[str, ...], tuple[float, float]]:
    """Each slice's heaviest example, and how much that outweighs its mean."""
    slices = night.rows(MetricRow).frame.filter(pl.col("n") > 0, pl.col("heaviest").is_not_null())
    excess = pl.col("heaviest") - pl.col("weight") / pl.col("n")
    # Equal weights differ from their mean by rounding alone.
    excess = pl.when(excess > 1e-9 * pl.col("heaviest")).then(excess).otherwise(0.0).alias("excess")
    return {row[:-2]: row[-2:] for row in slices.select(*_SLICE, "heaviest", excess).unique(_SLICE).rows()}


def _why_none(aim: Aim, scores: Scores) -> str:
    curve, dataset = scores.curve, scores.dataset
    if not curve.has_both_classes:
        return f"A threshold takes both positives and negatives, and {dataset} has only one kind here."
    if aim.min_precision and (best := curve.choose(replace(aim, best="precision", min_precision=None))):
        most = SHARE.apart(best.precision, aim.min_precision).value(best.precision)
        return (
            f"No threshold reaches it on {dataset}. The best precision to be had is {most}. "
            "Ask for less, or improve the model."
        )
    return f"No threshold keeps all these limits on {dataset}. Loosen one."


def _why_unsure(aim: Aim, scores: Scores) -> str:
    """Of an aim that the estimates meet, but not with confidence."""
    if not scores.has_intervals:
        return (
            "No confidence can be given here, since the examples come in groups. Choose without --confident, put "
            "the threshold in the config, run again, and read its interval on test in `boresight metrics`."
        )
    said = [
        f"A threshold meets it on {scores.dataset}, but that could be luck: none does with 95% confidence."
    ]
    looser = {name: scores.confidence.strictest(aim, name) for name in aim.limits}
    if offers := [f"{_LIMIT_WORDS[name]} {SHARE.exact(value)}" for name, value in looser.items() if value]:
        others = ", with the other limits as they are," if len(looser) > 1 else ""
        said.append(f"These labels can{others} promise {', or '.join(offers)}.")
    if times := scores.confidence.labels_needed(aim):
        said.append(
            f"Your aim would take about {times:g} times as many labelled examples, if the estimates hold."
        )
    else:
        said.append(
            f"Not even {MORE_LABELS[-1]} times as many labels would do: ask for less, or improve the model."
        )
    return " ".join(said)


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
