"""The sums behind metrics and paired differences, for each slice of a grain."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ...sql import Snippet
from ..measure.comparisons import PairSums
from ..measure.means import CALIBRATION_BINS
from ..measure.metric import Metric
from ..measure.stretches import Stretches
from ..measure.tallies import Sums
from ..prepare import Examples, Model
from .slices import Grain, Slice
from .stacks import Member, Stack

Columns = dict[str, NDArray[Any]]


class Summed(NamedTuple):
    slice: Slice
    sums: Sums
    n_scored: int
    """The model's examples, with or without a label."""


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


def sums_of(
    examples: Examples, model: Model, metrics: Sequence[Metric], grain: Grain, stack: Stack
) -> Iterator[Summed]:
    """A model's sums on each slice. If a metric `centres_labels`, the grain must have been made `apart`."""
    terms = {name: term for metric in metrics for name, term in metric.terms.items()}
    predicted = "predicted{m}" if examples.classes and model.predicts else "0"
    probability = "score{m}" if model.has_calibration else "0"

    def query(sliced: str, member: Member) -> pl.DataFrame:
        (own,) = member
        if any(metric.centres_labels for metric in metrics):
            sliced = examples.engine.view("tally/centred", sliced=sliced, model=own.number)
        return examples.engine.collect(
            "tally/sums",
            even=grain.is_even(examples),
            sliced=sliced,
            model=own.number,
            terms={name: Snippet(own.sql(term)) for name, term in terms.items()},
            nullable=[name for metric in metrics if metric.can_be_null for name in metric.terms],
            actual="actual" if examples.classes else 0,
            predicted=Snippet(own.sql(predicted)),
            probability=Snippet(own.sql(probability)),
            bins=CALIBRATION_BINS,
        )

    frame = stack.collect(
        examples, grain, (model,), query, ("sums", *terms), [predicted, probability, *terms.values()]
    )
    columns = _arrays(frame, "cell", "actual", "predicted", "bin")
    labelled = columns.pop("labelled")
    every = {"cell": columns["cell"], "n_scored": columns["n_scored"]}
    found = {
        slice_: Sums(own, examples.costs, totals)
        for slice_, own, totals in _by_slice(
            grain, {name: values[labelled] for name, values in columns.items()}
        )
    }
    for slice_, _, totals in _by_slice(grain, every):
        sums = found.get(slice_) or Sums(columns, examples.costs).emptied()
        yield Summed(slice_, sums, int(totals["n_scored"]))


def _arrays(frame: pl.DataFrame, *keys: str) -> Columns:
    """In the order of the keys, so that sums are taken in one order; and with 0 for null."""
    columns = {
        column.name: (column.fill_null(0) if column.has_nulls() else column).to_numpy() for column in frame
    }
    order = np.lexsort([columns[key] for key in reversed(keys)])
    return {name: values[order] for name, values in columns.items()}


def _by_slice(grain: Grain, columns: Columns) -> Iterator[tuple[Slice, Columns, dict[str, float]]]:
    """Each slice that has rows, with those rows, and the total of each column."""
    for slicing, level in grain.slicings:
        slices, lengths, order = slicing.arranged(level[columns["cell"]])
        if not slices:
            continue
        stretches, arranged = Stretches(lengths), {name: values[order] for name, values in columns.items()}
        totals = np.array([stretches.total(values) for values in arranged.values()], float).T.tolist()
        for slice_, place, own in zip(slices, stretches.places, totals, strict=True):
            rows = {name: values[place] for name, values in arranged.items()}
            yield slice_, rows, dict(zip(arranged, own, strict=True))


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
    frame = examples.engine.collect(
        "tally/pairs", sliced=sliced, a=a.number, b=b.number, losses=losses, weight=weight, even=even
    )
    return frame.sort("cell").fill_null(0)


def pairs_of(
    examples: Examples,
    a: Model,
    b: Model,
    metrics: Sequence[Metric],
    grain: Grain,
    stack: Stack | None = None,
) -> Iterator[Paired]:
    """The sums of two models' differences on each slice, for the metrics that have a `loss`."""

    def query(sliced: str, pair: Member) -> pl.DataFrame:
        return pair_sums(examples, pair[0], pair[1], metrics, sliced, even=grain.is_even(examples))

    losses = [metric.loss for metric in metrics if metric.loss]
    frame = (stack or Stack([(a, b)])).collect(examples, grain, (a, b), query, ("pairs", *losses), losses)
    names = {
        metric.name: [f"{metric.alias}_{name}" for name in ("n", "b_w", "d_w", "d_w2", "d_xw2")]
        for metric in metrics
        if metric.loss
    }
    for slice_, rows, total in _by_slice(grain, _arrays(frame, "cell")):
        paired, weights = (
            Paired(slice_, int(total["n"]), {}, {}),
            (total["w"], total["w2"], float(rows["w_max"].max())),
        )
        for metric, (n, b_w, d_w, d_w2, d_xw2) in names.items():
            if total[n] == paired.n:
                paired.sums[metric] = PairSums(*weights, total[d_w], total[d_w2], total[d_xw2])
                paired.second[metric] = total[b_w] / total["w"]
        yield paired
