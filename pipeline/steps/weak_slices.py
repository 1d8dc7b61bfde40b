"""Fills `weak_slices`: pockets where a model does much worse, found on half of a sample and confirmed on the rest."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from ...checks.weak_slices import weak_slice
from ..measure import pockets
from ..measure.comparisons import holm
from ..measure.metric import Metric
from ..plan.conditions import Condition, rule
from ..prepare import Examples, Model
from ..tally.binning import coded, first_half
from ..tally.sample import sample_of
from ..tally.slices import Slice, Slicing, grains_of
from ..tally.sums import pairs_of
from ..tally.tagging import with_tags
from ..tally.weights import has_sums
from .comparisons import ranking
from .study import Study
from .verdict import model_in_question

MOST_EXAMPLES = 100_000
MOST_OF_ALL = pockets.LARGEST_SHARE + 0.1
"""The share of all examples that a pocket may hold, with room for the luck of the half that was searched."""


class _Candidate(NamedTuple):
    conditions: tuple[Condition, ...]
    p_value: float | None
    is_much_worse: bool


def find_weak_slices(study: Study) -> None:
    """All the run's candidates are one family of tests, so more models and datasets bring no more false alarms."""
    found = [
        (examples, *one)
        for examples in study.labelled
        if examples.role != "train"
        for one in _search(study, examples)
    ]
    adjusted = iter(holm([candidate.p_value for *_, candidates in found for candidate in candidates]))
    for examples, model, metric, candidates in found:
        tested = [candidate._replace(p_value=next(adjusted)) for candidate in candidates]
        alpha = study.config.alarms.alpha
        if confirmed := [
            one for one in tested if one.is_much_worse and one.p_value is not None and one.p_value < alpha
        ]:
            rows = list(_measured(study, examples, model, metric, confirmed))
            study.add("weak_slices", rows, dataset=examples.name, model=model.name, metric=metric.name)
            if model.name == model_in_question(study, examples):
                study.report(weak_slice(examples.name, model.name, metric.name, **row) for row in rows)


def _loss(study: Study, examples: Examples, model: Model) -> Metric | None:
    """The primary metric, if each example has a loss under it."""
    fallback = next(metric for metric in study.plan.metrics if metric.name == study.plan.task.loss)
    metrics = (study.primary, fallback)
    return next(
        (one for one in metrics if has_sums(one) and model.name in ranking(study, examples, one)), None
    )


def _search(study: Study, examples: Examples) -> Iterator[tuple[Model, Metric, list[_Candidate]]]:
    features = tuple(feature for feature in examples.features if feature.column in study.plan.taggable)
    min_n = study.config.alarms.min_n
    if not features or examples.n_labelled < 4 * min_n:
        return
    losses = {
        model: metric for model in examples.models.values() if (metric := _loss(study, examples, model))
    }
    lean = replace(examples, features=features, segments={})
    metrics = list({metric.name: metric for metric in losses.values()}.values())
    sample = sample_of(lean, list(losses), metrics, features=True, most=MOST_EXAMPLES).where(pl.col("w") > 0)
    if not losses or not sample.frame.height:
        return
    columns = [coded(sample.frame[feature.column]) for feature in features]
    binned, first, w = [one.binned for one in columns], first_half(sample), sample.frame["w"].to_numpy()
    sampling = sample.sampling
    for model, metric in losses.items():
        scored = sample.frame[model.column("scored")].to_numpy()
        loss = np.abs(
            sample.frame[model.column(f"loss_{metric.alias}")].fill_null(0).to_numpy() - metric.perfect
        )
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


def _measured(
    study: Study, examples: Examples, model: Model, metric: Metric, confirmed: Sequence[_Candidate]
) -> Iterator[dict[str, Any]]:
    """On all examples, so that the figures are those that the pasted tag will have.

    A later pocket was found with the earlier ones set aside. With them back, it must still be small and much worse.
    """
    rules = {rule(one.conditions, study.plan.taggable): one for one in confirmed}
    tagged = with_tags(examples, {text: one.conditions for text, one in rules.items()})
    slicings = [
        Slicing((Slice(text, "rest", ""), Slice(text, "in", "")), flag=tagged.tags[text]) for text in rules
    ]
    sides = {
        one.slice[:2]: one
        for grain in grains_of(tagged, slicings)
        for one in pairs_of(tagged, model, model, [metric], grain)
    }
    for text, candidate in rules.items():
        inside, outside = sides[text, "in"], sides[text, "rest"]
        value, rest = inside.second[metric.name], outside.second[metric.name]
        losses = metric.badness(value), metric.badness(rest)
        if inside.n <= MOST_OF_ALL * (inside.n + outside.n) and pockets.is_much_worse(*losses, metric.span):
            yield {"rule": text, "n": inside.n, "value": value, "rest": rest, "p_adjusted": candidate.p_value}
