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
    """The sums of one slice, over the measurable examples that two models both scored."""

    slice: Slice
    n: int
    sums: dict[str, PairSums]
    """By metric. One whose loss is undefined on any example is left out."""
    second: dict[str, float]
    """The second model's value of each."""


class Loss(NamedTuple):
    """The SQL of one metric's loss for each of two models."""

    name: str
    a: Snippet
    b: Snippet
    nullable: bool


def sums_of(examples: Examples, model: Model, metrics: Sequence[Metric], grain: Grain) -> Iterator[Summed]:
    """A model's sums on each slice. If a metric `centres_labels`, the grain must have been made `apart`."""
    sliced = grain.view(examples)
    if any(metric.centres_labels for metric in metrics):
        sliced = examples.engine.view("tally/centred", sliced=sliced, model=model.number)
    frame = examples.engine.collect(
        "tally/sums_even" if grain.is_even(examples) else "tally/sums",
        sliced=sliced,
        model=model.number,
        terms={name: Snippet(model.sql(term)) for metric in metrics for name, term in metric.terms.items()},
        nullable=[name for metric in metrics if metric.can_be_null for name in metric.terms],
        actual="actual" if examples.classes else 0,
        predicted=model.column("predicted") if examples.classes and model.predicts else 0,
        probability=model.column("score") if model.has_calibration else 0,
        bins=CALIBRATION_BINS,
    )
    frame = frame.sort("cell", "labelled", "actual", "predicted", "bin").fill_null(0)
    columns = {name: frame[name].to_numpy() for name in frame.columns}
    counts = frame.select("labelled", "predicted", "n_scored")
    for slice_, rows in grain.split(columns["cell"]):
        labelled = rows[columns["labelled"][rows]]
        sums = Sums({name: values[labelled] for name, values in columns.items()}, examples.costs)
        yield Summed(slice_, sums, counts[rows])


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
    losses = [
        Loss(metric.alias, Snippet(a.sql(metric.loss)), Snippet(b.sql(metric.loss)), metric.can_be_null)
        for metric in metrics
        if metric.loss
    ]
    query = "tally/pairs_even" if even else "tally/pairs"
    frame = examples.engine.collect(
        query, sliced=sliced, a=a.number, b=b.number, losses=losses, weight=weight
    )
    return frame.sort("cell").fill_null(0)


def pairs_of(
    examples: Examples, a: Model, b: Model, metrics: Sequence[Metric], grain: Grain
) -> Iterator[Paired]:
    """The sums of two models' differences on each slice, for the metrics that have a `loss`."""
    frame = pair_sums(examples, a, b, metrics, grain.view(examples), even=grain.is_even(examples))
    columns = {name: frame[name].to_numpy() for name in frame.columns}
    for slice_, rows in grain.split(columns["cell"]):
        total = {name: float(values[rows].sum()) for name, values in columns.items()}
        paired = Paired(slice_, int(total["n"]), {}, {})
        for metric in metrics:
            if total.get(f"{metric.alias}_n") == paired.n:
                differences = (total[f"{metric.alias}_{name}"] for name in ("d_w", "d_w2", "d_xw2"))
                w_max = float(columns["w_max"][rows].max())
                paired.sums[metric.name] = PairSums(total["w"], total["w2"], w_max, *differences)
                paired.second[metric.name] = total[f"{metric.alias}_b_w"] / total["w"]
        yield paired
