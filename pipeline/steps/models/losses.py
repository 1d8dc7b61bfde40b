"""Makes `losses`: each slice's share of a model's loss, and what mending the slice would make of the metric."""

import json
import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from ....checks.categorised import stale_mistakes
from ....checks.findings import Finding
from ...measure.confusion import OfMatrix, Share
from ...measure.means import Explained, Mean
from ...measure.metric import Metric
from ...measure.shares import share_of_loss
from ...measure.tallies import Rows
from ...plan.categorised import LOSS, STANDS_FOR
from ...prepare import Examples, Model
from ...tally.mistakes import losses_of
from ...tally.slices import ALL, Slice
from ..night import Night
from ..output import Output, Part, output_of, part
from .metrics import Measured
from .mistakes import pricing

CATEGORY = "(category)"
UNTAGGED = "(untagged)"
MOST_CATEGORIES = 200


def share_losses(night: Night, measured: Measured) -> Output:
    """Slices take no scan: their shares follow from the metrics and confusion matrices that are measured already."""
    made: list[Part | Finding] = []
    for name, examples in night.datasets.items():
        sheets = night.plan.datasets[name].categorised
        by_model = {} if sheets is None else sheets.partition_by("model", as_dict=True)
        for model in examples.models.values():
            metric = pricing(night, model, signed=False)
            if not metric or model.name not in measured.values(examples, metric):
                continue
            losses = _Losses(measured, examples, model, metric)
            made.append(part("losses", list(losses.of_slices()), dataset=name, model=model.name))
            if (sheet := by_model.pop((model.name,), None)) is not None:
                made += losses.of_categories(sheet)
        for (absent,), sheet in by_model.items():
            made += stale_mistakes(name, absent, sheet.height, 0, 0.0)
    return output_of(made)


class _Losses:
    """One model's loss on one dataset. `metric` is the mean of each example's loss."""

    def __init__(self, measured: Measured, examples: Examples, model: Model, metric: Metric) -> None:
        self.measured, self.examples, self.model, self.metric = measured, examples, model, metric
        self.primary = measured.night.primary
        self.overall = measured.values(examples, metric)[model.name].value
        self.of_primary = measured.values(examples).get(model.name)
        self.slices = self._measured(metric)
        self.weight = self.slices[ALL]["weight"]

    def of_slices(self) -> Iterator[dict[str, object]]:
        if (whole := self.metric.badness(self.overall)) <= 0:
            return
        exact = self._mended_matrices() or self._mended_means()
        for slice, row in self.slices.items():
            if slice != ALL and row["value"] is not None:
                lost = self.metric.badness(row["value"]) * row["weight"] / self.weight
                mended = self._named(self.primary, exact[slice]) if exact else self._without(lost)
                yield slice._asdict() | {"n": row["n"], "share": lost / whole} | mended

    def of_categories(self, sheet: pl.DataFrame) -> Iterator[Part | Finding]:
        """The tags that a person gave to drawn mistakes, scaled to all of the model's mistakes."""
        found = losses_of(self.examples, self.model, self.metric, sheet["id"])
        rows, total = sheet.join(found, "id", maintain_order="left"), float(found["loss_now"].sum())
        covered = float(sheet[STANDS_FOR].sum()) / total if total else 0.0
        stale = list(stale_mistakes(self.examples.name, self.model.name, sheet.height, rows.height, covered))
        yield from stale
        losses = rows["loss_now"].to_numpy()
        stands_for = losses * (rows[STANDS_FOR] / rows[LOSS]).to_numpy()
        # Where the labels are a sample, part of a row's loss is that of examples that nobody has looked at.
        counted = self.examples.seen_by(self.metric)
        seen = losses * (0.0 if "sample_weight" in counted.has else counted.n_labelled / counted.n)
        lines = []
        for name, places in _categories(rows["tags"].to_list()):
            share, low, high = share_of_loss(seen, stands_for, np.isin(np.arange(rows.height), places))
            line = {"n": len(places), "drawn": rows.height, "share": share, "low": low, "high": high}
            lines.append(_category(name)._asdict() | line | self._without(share * total / self.weight))
        reason = stale[0].message if stale else None
        yield part("losses", lines, dataset=self.examples.name, model=self.model.name, reason=reason)

    def _measured(self, metric: Metric) -> dict[Slice, dict[str, Any]]:
        rows = self.measured.of_model(self.examples, self.model.name)
        rows = rows.filter(pl.col("class").is_null(), metric=metric.name)
        rows = rows.select(*Slice._fields, "value", "weight", "n")
        return {Slice(*(row[key] for key in Slice._fields)): row for row in rows.to_dicts()}

    def _named(self, metric: Metric, mended: float) -> dict[str, object]:
        value = self.measured.values(self.examples, metric)[self.model.name].value
        return {"metric": metric.name, "value": value, "mended": mended if math.isfinite(mended) else None}

    def _without(self, lost: float) -> dict[str, object]:
        """The metric with this much taken off the mean loss: the primary one, where that follows from the loss."""
        mended = self.overall + (lost if self.metric.better == "higher" else -lost)
        if self.of_primary and isinstance(self.primary, Mean) and self.primary.root:
            return self._named(self.primary, math.sqrt(max(mended, 0.0)))
        if self.of_primary and isinstance(self.primary, Explained):
            return self._named(self.primary, 1 - (1 - self.of_primary.value) * mended / self.overall)
        lowest, highest = self.metric.limits(self.examples.costs)
        return self._named(self.metric, min(max(mended, lowest), highest))

    def _mended_means(self) -> dict[Slice, float]:
        """Of a primary metric that is a mean of signed errors."""
        if not (self.of_primary and self.primary.loss and self.primary.better == "zero"):
            return {}
        return {
            slice: self.of_primary.value - (row["value"] or 0.0) * row["weight"] / self.weight
            for slice, row in self._measured(self.primary).items()
        }

    def _mended_matrices(self) -> dict[Slice, float]:
        """Of a primary metric such as F1: each slice's cells of the confusion matrix move to the diagonal."""
        if not self.of_primary or self.primary.loss or not isinstance(self.primary, Share | OfMatrix):
            return {}
        cells, size = self.measured.confusion[self.examples.name, self.model.name], len(self.examples.classes)
        numbers = {name: number for number, name in enumerate(self.examples.classes)}
        actual, predicted = (
            pl.col(name).replace_strict(numbers, return_dtype=pl.Int64) for name in ("actual", "predicted")
        )
        cells = cells.filter(pl.col("weight") > 0).select(
            *Slice._fields, "weight", cell=actual * size + predicted
        )
        by_slice = {
            Slice(*key): (own["cell"].to_numpy(), own["weight"].to_numpy())
            for key, own in cells.partition_by(Slice._fields, as_dict=True).items()
        }
        (all_cells, all_weights), mended = by_slice.pop(ALL), {}
        for slice, (own, weights) in by_slice.items():
            cell, which = np.unique(
                np.concatenate([all_cells, own, own // size * (size + 1)]), return_inverse=True
            )
            w = np.bincount(which, np.concatenate([all_weights, -weights, weights]))
            left = w > 1e-12 * self.weight
            rows = Rows(w[left], cell[left] // size, self.examples.costs, {"predicted": cell[left] % size})
            mended[slice] = self.primary.value(rows)
        return mended


def _category(name: str) -> Slice:
    return Slice(CATEGORY, name, json.dumps({CATEGORY: name}, ensure_ascii=False))


def _categories(tags: list[list[str]]) -> list[tuple[str, list[int]]]:
    """The commonest categories, with the places of their rows. As with any tag, case does not matter."""
    spelled: dict[str, str] = {}
    places = defaultdict(set)
    for place, own in enumerate(tags):
        for tag in own or [UNTAGGED]:
            places[spelled.setdefault(tag.casefold(), tag)].add(place)
    return sorted(((name, sorted(own)) for name, own in places.items()), key=lambda item: -len(item[1]))[
        :MOST_CATEGORIES
    ]
