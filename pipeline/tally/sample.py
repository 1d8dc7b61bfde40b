"""Bounded samples of examples, for the methods that need rows."""

import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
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
MOST_SAMPLED = 100_000
"""The size of a sample that tests and searches run on."""
MOST_VALUES = 40_000_000
VECTOR_WIDTH = 500
MOST_IN_A_SCAN = 400
"""Columns. A scan holds buffers for each, however few rows it keeps."""
MOST_OF_WIDE = 12_000_000
"""The values of a sample that takes several scans, as one of hundreds of classes does."""
_THINNING = threading.Lock()


@dataclass(frozen=True)
class Sample:
    """Examples in the order of `u`, each drawn with the chance `rate`. `frame` also has the terms of metrics."""

    examples: Examples
    frame: pl.DataFrame
    rate: float
    outputs: Mapping[int, Mapping[str, str]]
    """By a model's number, the column of `frame` behind each of the columns of its `Rows`."""

    @property
    def sampling(self) -> Sampling:
        if not self.examples.has_groups:
            draws = self.examples.draws if self.rate == 1 and self.frame["measurable"].all() else None
            return Sampling(self.rate, strata=draws.of(self.frame["stratum"]) if draws else None)
        return Sampling(self.rate, self.frame["grp"].rank("dense").cast(pl.Int64).fill_null(0).to_numpy())

    def where(self, condition: pl.Expr | pl.Series | NDArray[Any]) -> Self:
        return replace(self, frame=self.frame.filter(condition))

    def scored_by(self, *models: Model) -> Self:
        """The measurable examples that all these models scored."""
        return self.where(pl.all_horizontal("measurable", *(model.column("scored") for model in models)))

    def of_models(self, *models: Model) -> Self:
        """Without the outputs of the others, which every filter would copy."""
        numbers = {model.number for model in models}
        others = {
            column for number in self.outputs.keys() - numbers for column in self.outputs[number].values()
        }
        kept = {number: own for number, own in self.outputs.items() if number in numbers}
        frame = pl.DataFrame([column for column in self.frame.get_columns() if column.name not in others])
        return replace(self, frame=frame, outputs=kept)

    def rows(self, model: Model) -> Rows:
        """One model's columns as arrays. The sample must be `scored_by` the model."""
        columns = {name: self.frame[column].to_numpy() for name, column in self.outputs[model.number].items()}
        return Rows(self.frame["w"].to_numpy(), self.frame["actual"].to_numpy(), self.examples.costs, columns)

    def split(self, slicings: Sequence[Slicing]) -> Iterator[tuple[Slice, Ints]]:
        """Each slice, with the positions of its rows."""
        for slicing in slicings:
            yield from slicing.split(slicing.level_of(self.frame))


def sample_of(
    examples: Examples,
    models: Sequence[Model],
    metrics: Sequence[Metric] = (),
    *,
    features: bool = False,
    labelled: bool = True,
    most: int | None = None,
    ordered: bool = True,
) -> Sample:
    """Examples with their weights, segments and tags, these models' outputs, and what these metrics need.

    Unless they must be `ordered`, they may come in any order, and without `u`, `k1` and `k2`.
    """
    columns = ["actual", "w", "b", "s", *sorted(examples.has & {"grp", "fold", "stratum"})]
    columns += [*examples.segments.values(), *examples.tags.values()]
    vectors = 0
    if features:
        columns += ["h", "harm", *(feature.column for feature in examples.features)]
        vectors = sum(feature.kind == "vector" for feature in examples.features)
    terms, outputs = {}, {}
    for model in models:
        columns += model.output_columns
        outputs[model.number] = _outputs(model)
        for name, column, term in _terms(model, list(filter(examples.counts, metrics))):
            outputs[model.number][name] = column
            terms[column] = Snippet(model.sql(term))
    columns = list(dict.fromkeys(columns))
    width = len(columns) + len(terms) + VECTOR_WIDTH * vectors
    n = examples.n_labelled if labelled else examples.n
    most_values = MOST_VALUES if len(columns) <= MOST_IN_A_SCAN else MOST_OF_WIDE
    size = min(most or (WHOLE if n <= WHOLE else DRAWN), most_values // width)
    rate = min(size / max(n, 1), 1.0)
    table = _thinned(examples, rate).table
    ordered = ordered or len(columns) > MOST_IN_A_SCAN  # the rows of several scans must line up
    scans = (
        examples.engine.collect(
            "tally/sample",
            examples=table,
            columns=columns[start : start + MOST_IN_A_SCAN],
            terms={} if start else terms,
            rate=rate,
            labelled=labelled,
            keyed=ordered,
        )
        for start in range(0, len(columns), MOST_IN_A_SCAN)
    )
    first, *others = (_in_one_piece(scan, ordered) for scan in scans)
    frame = first.hstack([column for part in others for column in part.drop("measurable", "u", "k1", "k2")])
    return Sample(examples, frame, rate, outputs)


def as_needed(models: Iterable[Model], metric: Metric) -> list[Model]:
    """Without each class's probability, unless the metric ranks by it. Hundreds of those would crowd out the rows."""
    return [model if metric.needs == "score" else replace(model, score_columns={}) for model in models]


def _outputs(model: Model) -> dict[str, str]:
    """The model's own columns, by their names in `Rows`."""
    names = ["predicted", "score", *(f"p_{target}" for target in model.score_columns)]
    given = set(model.output_columns)
    return {name: model.column(name) for name in names if model.column(name) in given}


def _terms(model: Model, metrics: Sequence[Metric]) -> Iterator[tuple[str, str, str]]:
    """What the metrics need of each example: its name in `Rows`, its column in a sample, and its SQL."""
    for metric in metrics:
        if model.lacks(metric):
            continue
        for name, term in metric.row_terms.items():
            yield name, model.column(f"x_{name}"), term
        if metric.loss:
            yield f"loss_{metric.alias}", model.column(f"loss_{metric.alias}"), metric.loss


def _in_one_piece(frame: pl.DataFrame, ordered: bool) -> pl.DataFrame:
    """So that a column becomes an array without a copy; and if `ordered`, sorted by `u`.

    It empties the frame a few columns at a time: copying the whole at once would hold it three times.
    """
    order = frame.select(pl.arg_sort_by("u", "k2")).to_series() if ordered else None
    names, together, columns = frame.columns, max(WHOLE // max(frame.height, 1), 1), []
    for start in range(0, len(names), together):
        some = pl.DataFrame([frame.drop_in_place(name) for name in names[start : start + together]]).rechunk()
        columns += (some if order is None else some[order]).get_columns()
    return pl.DataFrame(columns)


def _thinned(examples: Examples, rate: float) -> Examples:
    """Cuts a large dataset down to its largest sample, once. Every smaller sample is then read from that."""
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
