"""The sums behind metrics and paired differences, for each slice of a grain."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import polars as pl

from ...sql import Snippet
from ..measure.comparisons import PairSums
from ..measure.means import CALIBRATION_BINS
from ..measure.metric import Metric
from ..measure.tallies import Sums
from ..prepare import Examples, Model
from .slices import Grain, Slice


class Summed(NamedTuple):
    slice: Slice
    sums: Sums
    counts: pl.DataFrame
    """The model's examples, `n_scored`, by `labelled` and `predicted`; a pair may stand several times."""


class Paired(NamedTuple):
    """Of the labelled examples that two models both scored."""

    slice: Slice
    n: int
    sums: dict[str, PairSums]
    """By metric. One whose loss is undefined on any example is left out."""
    second: dict[str, float]
    """The second model's value of each."""


def sums_of(examples: Examples, model: Model, metrics: Sequence[Metric], grain: Grain) -> Iterator[Summed]:
    """If a metric `centres_labels`, the grain must have been made `apart`: labels are centred by cell."""
    terms = {
        name: {"name": name, "sql": Snippet(model.sql(term)), "nullable": metric.can_be_null}
        for metric in metrics
        for name, term in metric.terms.items()
    }
    frame = examples.engine.collect(
        "tally/sums",
        sliced=grain.view(examples),
        model=model.number,
        terms=list(terms.values()),
        even=grain.is_even(examples),
        centred=any(metric.centres_labels for metric in metrics),
        by_class=examples.task.has_classes,
        by_prediction=examples.task.has_classes and model.predicts,
        bins=CALIBRATION_BINS if model.probabilities else 0,
    )
    frame = frame.sort("cell", "labelled", "actual", "predicted", "bin").fill_null(0)
    columns = {name: frame[name].to_numpy() for name in frame.columns}
    counts = frame.select("labelled", "predicted", "n_scored")
    for one, rows in grain.split(columns["cell"]):
        labelled = rows[columns["labelled"][rows]]
        yield Summed(
            one,
            Sums({name: values[labelled] for name, values in columns.items()}, examples.costs),
            counts[rows],
        )


def pair_sums(
    examples: Examples,
    a: Model,
    b: Model,
    metrics: Sequence[Metric],
    sliced: str,
    weight: str = "w",
    even: bool = False,
) -> pl.DataFrame:
    """The rows of `sql/tally/pairs.sql`, for metrics that have a `loss`, over a view that has a `cell`."""
    terms = [
        {
            "name": metric.alias,
            "a": Snippet(a.sql(metric.loss)),
            "b": Snippet(b.sql(metric.loss)),
            "nullable": metric.can_be_null,
        }
        for metric in metrics
        if metric.loss
    ]
    frame = examples.engine.collect(
        "tally/pairs", sliced=sliced, a=a.number, b=b.number, terms=terms, weight=weight, even=even
    )
    return frame.sort("cell").fill_null(0)


def pairs_of(
    examples: Examples, a: Model, b: Model, metrics: Sequence[Metric], grain: Grain
) -> Iterator[Paired]:
    frame = pair_sums(examples, a, b, metrics, grain.view(examples), even=grain.is_even(examples))
    columns = {name: frame[name].to_numpy() for name in frame.columns}
    for one, rows in grain.split(columns["cell"]):
        total = {name: float(values[rows].sum()) for name, values in columns.items()}
        weights = (total["w"], total["w2"], float(columns["w_max"][rows].max()))
        defined = [metric for metric in metrics if total.get(f"{metric.alias}_n") == total["n"]]
        sums = {
            m.name: PairSums(*weights, *(total[f"{m.alias}_{s}"] for s in ("d_w", "d_w2", "d_xw2")))
            for m in defined
        }
        yield Paired(
            one, int(total["n"]), sums, {m.name: total[f"{m.alias}_b_w"] / total["w"] for m in defined}
        )
