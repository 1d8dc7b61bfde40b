"""Makes `weak_slices`: pockets where a model does much worse, found on half of a sample and confirmed on the rest."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from ....checks.values import is_significant
from ....checks.weak_slices import Pocket, weak_slice
from ...measure import pockets
from ...measure.comparisons import holm
from ...measure.metric import Metric
from ...plan.conditions import Condition, rule
from ...prepare import Examples, Model
from ...tally.binning import coded, first_half
from ...tally.sample import MOST_SAMPLED, sample_of
from ...tally.slices import Slice, Slicing, grains_of
from ...tally.sums import pairs_of
from ...tally.tagging import with_tags
from ...tally.weights import has_sums
from ..night import Night
from ..output import Output, part
from .metrics import Measured

MOST_OF_ALL = pockets.LARGEST_SHARE + 0.1
"""The share of all examples that a pocket may hold, with room for the luck of the half that was searched."""


class _Candidate(NamedTuple):
    conditions: tuple[Condition, ...]
    p_value: float | None
    is_much_worse: bool


def find_weak_slices(night: Night, measured: Measured) -> Output:
    """All the run's candidates are one family of tests, so more models and datasets bring no more false alarms."""
    searches = [
        (examples, *found) for examples in night.held_out for found in _search(night, measured, examples)
    ]
    adjusted = iter(holm([candidate.p_value for *_, candidates in searches for candidate in candidates]))
    parts, findings = [], []
    for examples, model, metric, candidates in searches:
        tested = [candidate._replace(p_value=next(adjusted)) for candidate in candidates]
        if confirmed := [
            c for c in tested if c.is_much_worse and is_significant(c.p_value, night.config.alarms.alpha)
        ]:
            found = list(_on_all_examples(night, examples, model, metric, confirmed))
            names = {"dataset": examples.name, "model": model.name, "metric": metric.name}
            parts.append(part("weak_slices", [pocket._asdict() for pocket in found], **names))
            if model.name == measured.in_question(examples):
                findings += [weak_slice(pocket, **names, unit=night.unit(metric)) for pocket in found]
    return Output(parts, findings)


def _loss(night: Night, measured: Measured, examples: Examples, model: Model) -> Metric | None:
    """The primary metric, if each example has a loss under it; or else the task's own loss."""
    metrics = (night.primary, night.loss)
    return next((m for m in metrics if has_sums(m) and model.name in measured.values(examples, m)), None)


def _search(
    night: Night, measured: Measured, examples: Examples
) -> Iterator[tuple[Model, Metric, list[_Candidate]]]:
    features = tuple(feature for feature in examples.features if feature.column in night.plan.taggable)
    min_n = night.config.alarms.min_n
    if not features or examples.n_labelled < 4 * min_n:
        return
    losses = {
        model: metric
        for model in examples.models.values()
        if (metric := _loss(night, measured, examples, model))
    }
    lean = replace(examples, features=features, segments={})
    metrics = list({metric.name: metric for metric in losses.values()}.values())
    models = [replace(model, score_columns={}) for model in losses]
    sample = sample_of(lean, models, metrics, features=True, most=MOST_SAMPLED).where(pl.col("w") > 0)
    if not losses or not sample.frame.height:
        return
    columns = [coded(sample.frame[feature.column]) for feature in features]
    binned, first, w = [column.binned for column in columns], first_half(sample), sample.frame["w"].to_numpy()
    sampling = sample.sampling
    for model, metric in losses.items():
        scored = sample.frame[model.column("scored")].to_numpy()
        beyond = sample.frame[model.column(f"loss_{metric.alias}")].fill_null(0).to_numpy() - metric.perfect
        loss = np.maximum(beyond if metric.better == "lower" else -beyond, 0.0)
        worst, unseen, candidates = metric.span, scored & ~first, []
        for pocket in pockets.search(binned, loss, w, scored & first, min_n, worst):
            inside = pockets.members(pocket, binned)
            within, rest, p_value = pockets.confirm(
                inside[unseen], loss[unseen], w[unseen], sampling.take(unseen)
            )
            conditions = tuple(columns[span.feature].condition(span) for span in pocket)
            candidates.append(
                _Candidate(conditions, p_value, bool(pockets.is_much_worse(within, rest, worst)))
            )
            unseen = unseen & ~inside  # a later pocket must not pass on the strength of this one
        yield model, metric, candidates


def _on_all_examples(
    night: Night, examples: Examples, model: Model, metric: Metric, confirmed: Sequence[_Candidate]
) -> Iterator[Pocket]:
    """Measures the pockets again, so that the figures are those that the pasted tag will have.

    A later pocket was found with the earlier ones set aside. With them back, it must still be small and much worse.
    """
    rules = {rule(candidate.conditions, night.plan.taggable): candidate for candidate in confirmed}
    tagged = with_tags(examples, {text: candidate.conditions for text, candidate in rules.items()})
    slicings = [
        Slicing((Slice(text, "rest", ""), Slice(text, "in", "")), flag=tagged.tags[text]) for text in rules
    ]
    sides = {
        sums.slice[:2]: sums
        for grain in grains_of(tagged, slicings)
        for sums in pairs_of(tagged, model, model, [metric], grain)
    }
    for text, candidate in rules.items():
        inside, outside = sides[text, "in"], sides[text, "rest"]
        value, rest = inside.second[metric.name], outside.second[metric.name]
        losses = max(metric.badness(value), 0.0), max(metric.badness(rest), 0.0)
        if inside.n <= MOST_OF_ALL * (inside.n + outside.n) and pockets.is_much_worse(*losses, metric.span):
            yield Pocket(text, inside.n, value, rest, candidate.p_value or 0.0)
