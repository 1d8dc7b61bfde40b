"""Bounded samples of examples, for the methods that need rows."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import polars as pl
from numpy.typing import NDArray

from ...sql import Snippet
from ..inputs.spec import ROW_BITS
from ..measure.metric import Metric
from ..measure.sampling import Sampling
from ..measure.tallies import Ints, Rows
from ..prepare import Examples, Model
from .slices import Slice, Slicing

WHOLE = 1_000_000
"""A dataset of up to this many examples is its own sample."""
DRAWN = 250_000
"""The size of the sample of a larger one."""
MOST_VALUES = 40_000_000
VECTOR_WIDTH = 500
MOST_IN_A_SCAN = 400
"""Columns. A scan holds buffers for each, however few rows it keeps."""
MOST_OF_WIDE = 12_000_000
"""The values of a sample that takes several scans, as one of hundreds of classes does."""


@dataclass(frozen=True)
class Sample:
    """`frame` has the examples' columns, `x_{term}_{model}` and `loss_{metric}_{model}`, in the order of `u`."""

    examples: Examples
    frame: pl.DataFrame
    rate: float

    @property
    def sampling(self) -> Sampling:
        if not self.examples.has_groups:
            return Sampling(self.rate)
        return Sampling(self.rate, self.frame["grp"].rank("dense").cast(pl.Int64).fill_null(0).to_numpy())

    def where(self, condition: pl.Expr | pl.Series | NDArray[Any]) -> Self:
        return replace(self, frame=self.frame.filter(condition))

    def scored_by(self, *models: Model) -> Self:
        """The labelled examples that all these models scored."""
        return self.where(
            pl.all_horizontal(pl.col("actual").is_not_null(), *(m.column("scored") for m in models))
        )

    def rows(self, model: Model) -> Rows:
        """Of a sample that is `scored_by` the model."""
        suffix = model.column("")
        own = [name for name in self.frame.columns if name.endswith(suffix) and name.startswith(_OUTPUTS)]
        columns = {name.removeprefix("x_").removesuffix(suffix): self.frame[name].to_numpy() for name in own}
        return Rows(self.frame["w"].to_numpy(), self.frame["actual"].to_numpy(), self.examples.costs, columns)

    def split(self, slicings: Sequence[Slicing]) -> Iterator[tuple[Slice, Ints]]:
        """Each slice, with the positions of its rows."""
        for slicing in slicings:
            yield from slicing.split(slicing.level_of(self.frame))


_THINNING = threading.Lock()
_OUTPUTS = ("predicted_", "score_", "p_", "x_", "loss_")


def sample_of(
    examples: Examples,
    models: Sequence[Model],
    metrics: Sequence[Metric] = (),
    *,
    features: bool = False,
    labelled: bool = True,
    most: int | None = None,
) -> Sample:
    """Examples with their weights, segments and tags, these models' outputs, and what these metrics need."""
    columns = ["actual", "w", "b", "s", *["h"] * features, *sorted(examples.has & {"grp", "fold"})]
    columns += [*examples.segments.values(), *examples.tags.values()]
    columns += [feature.column for feature in examples.features if features]
    terms: dict[str, Snippet] = {}
    for model in models:
        outputs = ["scored", *["predicted"] * model.predicts, *["score"] * model.scores]
        if model.scores and not examples.task.has_positive:
            outputs += [f"p_{number}" for number in range(len(examples.classes))]
        columns += map(model.column, outputs)
        for metric in (one for one in metrics if examples.n_labelled and not model.lacks(one)):
            own = {f"x_{name}": term for name, term in metric.row_terms.items()}
            own |= {f"loss_{metric.alias}": metric.loss} if metric.loss else {}
            terms |= {model.column(name): Snippet(model.sql(term)) for name, term in own.items()}
    columns = list(dict.fromkeys(columns))
    width = (
        len(columns)
        + len(terms)
        + VECTOR_WIDTH * features * sum(f.kind == "vector" for f in examples.features)
    )
    n = examples.n_labelled if labelled else examples.n
    size = min(
        most or (WHOLE if n <= WHOLE else DRAWN),
        (MOST_VALUES if len(columns) <= MOST_IN_A_SCAN else MOST_OF_WIDE) // width,
    )
    rate = min(size / max(n, 1), 1.0)
    table = _thinned(examples, rate).table
    scans = (
        examples.engine.collect(
            "tally/sample",
            examples=table,
            columns=columns[start : start + MOST_IN_A_SCAN],
            terms=[] if start else list(terms.items()),
            rate=rate,
            labelled=labelled,
        )
        for start in range(0, len(columns), MOST_IN_A_SCAN)
    )
    first, *others = map(_in_order, scans)
    return Sample(
        examples, first.hstack([one for part in others for one in part.drop("u", "k1", "k2")]), rate
    )


def _in_order(frame: pl.DataFrame) -> pl.DataFrame:
    """A column at a time: sorting the whole frame would hold two more copies of it."""
    order = frame.select(pl.arg_sort_by("u", "k2")).to_series()
    return pl.DataFrame([column.rechunk().gather(order) for column in frame])


def _thinned(examples: Examples, rate: float) -> Examples:
    """A large dataset is scanned once for all its samples: each is a part of the largest."""
    most = DRAWN / max(examples.n_labelled or examples.n, 1)
    if not rate <= most < 0.2:
        return examples
    with _THINNING:
        if (key := (examples.unweighed, "thinned")) not in examples.kept:
            folder = examples.engine.materialise("tally/thinned", examples=examples.unweighed, rate=most)
            examples.kept[key] = examples.engine.attach([folder])
    return replace(examples, unweighed=examples.kept[key])


def with_ids(examples: Examples, frame: pl.DataFrame) -> pl.DataFrame:
    """A bounded frame that has `k1` and `k2`, with `id`: the example's, or `file:row` where there are none."""
    if examples.ids is None:
        places = [f"{examples.files[pos >> ROW_BITS]}:{pos % 2**ROW_BITS}" for pos in frame["k2"]]
        return frame.with_columns(id=pl.Series(places, dtype=pl.String))
    wanted = examples.engine.register(frame.select("k1", "k2").unique())
    ids = examples.engine.collect("tally/ids", ids=examples.ids, wanted=wanted)
    return frame.join(ids, ["k1", "k2"], "left", maintain_order="left")
