"""Fills `break_even` and `weight_gaps`: how the order of models depends on each tag's weight."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from ...checks import break_even as words
from ...checks.findings import Finding
from ..measure.break_even import Gap, chart_weights
from ..measure.means import SQUARED_ERROR
from ..measure.metric import Metric
from ..prepare import Examples, Model
from ..prepare.names import OTHER
from ..tally.weights import Reweigher, has_sums
from .comparisons import pairs_to_compare, ranking
from .study import Study
from .verdict import judged_dataset

MOST_SEARCHED = 30
"""Combinations of a tag and a pair in one dataset, where the metric must be recomputed at every weight."""
MOST_SENTENCES = 20
WITHIN_CLASS = ("balanced_accuracy", "recall", "macro_recall", "fpr", "specificity", "auc")
_CROSSING = ("weight", "low", "high", "better_above")
_POINT = {"tag": pl.String, **dict.fromkeys(("weight", "difference", "low", "high"), pl.Float64)}


class _Said(NamedTuple):
    remoteness: tuple[bool, bool, float]
    finding: Finding


def find_break_evens(study: Study) -> None:
    """The tables cover every labelled dataset but train; the sentences, the one that models are judged on."""
    judged = judged_dataset(study)
    for examples in (one for one in study.labelled if one.role != "train"):
        findings = _tabulate(study, examples)
        if examples is judged:
            study.report([*findings, *_weights_by_class(study, examples)])


def ordering_metric(study: Study) -> Metric:
    """The primary metric; or the mean squared error, where the primary one is a function of that."""
    if not study.primary.loss and SQUARED_ERROR in study.primary.terms.values():
        return next(metric for metric in study.plan.metrics if metric.loss == SQUARED_ERROR)
    return study.primary


def weighable_tags(examples: Examples) -> list[str]:
    """Those with a weight first, then the commonest."""
    tags = (tag for tag, count in examples.tag_counts.items() if count and tag != OTHER)
    return sorted(tags, key=lambda tag: (tag not in examples.weights, -examples.tag_counts[tag]))


def _tabulate(study: Study, examples: Examples) -> list[Finding]:
    metric, primary = ordering_metric(study), study.primary.name
    wanted = _combinations(study, examples)
    searched = wanted if has_sums(metric) else wanted[:MOST_SEARCHED]
    by_pair: dict[tuple[Model, Model], list[str]] = defaultdict(list)
    for tag, pair in searched:
        by_pair[pair].append(tag)
    said: list[_Said] = []
    flat: dict[str, bool] = {}
    for (a, b), tags in by_pair.items():
        gaps = dict(Reweigher(examples, a, b, metric).gaps(tags))
        flat |= {tag: flat.get(tag, True) and _is_idle(gap, study.primary) for tag, gap in gaps.items()}
        if a != b:
            said += _tabulate_pair(study, examples, a.name, b.name, gaps)
    idle = {tag: examples.weights.get(tag, 1.0) for tag in flat if flat[tag]}
    said = [one for one in said if one.finding.slice not in idle] + [
        _Said(words.remoteness([], current), words.cannot_move(examples.name, primary, tag, current))
        for tag, current in idle.items()
    ]
    findings = [one.finding for one in sorted(said, key=lambda one: one.remoteness)[:MOST_SENTENCES]]
    if searched != wanted:
        findings.append(words.left_out(examples.name, primary, len(searched), len(wanted)))
    return findings


def _tabulate_pair(study: Study, examples: Examples, a: str, b: str, gaps: dict[str, Gap]) -> list[_Said]:
    dataset, primary = examples.name, study.primary.name
    crossings: list[dict[str, object]] = []
    points: list[tuple[object, ...]] = []
    said = []
    for tag, gap in gaps.items():
        current, found = examples.weights.get(tag, 1.0), gap.crossings()
        points += _points(tag, gap, chart_weights(current, found))
        flips = [words.Flip(*one[:3], *((a, b) if one.first_leads_above else (b, a))) for one in found]
        crossings += [
            {"tag": tag, "current_weight": current, **{key: getattr(flip, key) for key in _CROSSING}}
            for flip in flips
        ]
        if flips:
            finding = words.flips(dataset, primary, tag, flips, current, gap.is_exact)
        elif abs(lead := gap.lead(current)) > 0 and gap.is_exact:
            finding = words.never_flips(dataset, primary, tag, *((a, b) if lead > 0 else (b, a)), current)
        else:
            continue
        said.append(_Said(words.remoteness(flips, current), finding))
    names = {"dataset": dataset, "model_a": a, "model_b": b}
    study.add("break_even", crossings, metric=primary, **names)
    study.add(
        "weight_gaps", pl.DataFrame(points, _POINT, orient="row"), metric=ordering_metric(study).name, **names
    )
    return said


def _combinations(study: Study, examples: Examples) -> list[tuple[str, tuple[Model, Model]]]:
    """The most telling first. A lone model is paired with itself, to see whether its weights do anything."""
    order, tags = ranking(study, examples), weighable_tags(examples)
    pairs = [pair for pair in pairs_to_compare(study, examples) if all(one.name in order for one in pair)]
    if len(order) == 1:
        lone = examples.models[order[0]]
        return [(tag, (lone, lone)) for tag in tags if tag in examples.weights]
    preferred = [{one.better, one.worse} for one in study.config.preferences]
    pairs.sort(
        key=lambda pair: ({m.name for m in pair} not in preferred, sum(order.index(m.name) for m in pair))
    )
    combinations = [(tag, pair) for pair in pairs for tag in tags]
    return sorted(combinations, key=lambda one: one[0] not in examples.weights)


def _is_idle(gap: Gap, primary: Metric) -> bool:
    """No weight moves a perfect score, which says nothing of the weight; nor does a stand-in metric say anything."""
    return (
        gap.metric is primary
        and gap.is_flat()
        and any(primary.badness(value) > 0 for value in gap.values(1.0))
    )


def _points(tag: str, gap: Gap, weights: list[float]) -> Iterator[tuple[object, ...]]:
    for weight in weights:
        if (difference := gap.difference(weight)) and not math.isnan(difference.difference):
            yield tag, weight, *difference[:3]


def _weights_by_class(study: Study, examples: Examples) -> Iterator[Finding]:
    """Weights that are constant within each class, from whatever source, leave metrics such as AUC alone."""
    if not examples.task.has_classes or not (order := ranking(study, examples)):
        return
    sums = study.overall[examples.name, order[0]].sums.columns
    n, w, w2, s = (np.bincount(sums["actual"], sums[name]) for name in ("n", "w", "w2", "s"))
    means = (w[n > 0] / n[n > 0]).round(12)
    if np.allclose(w2 * n, w * w, rtol=1e-11, atol=0) and len(set(means)) > 1 and np.allclose(s, n):
        rows = study.table("metrics").filter(dataset=examples.name, segment="all").drop_nulls("value")
        still = (pl.col("value") - pl.col("unweighted")).abs().max() < 1e-12
        unmoved = rows.group_by("metric", maintain_order=True).agg(still).filter("value")["metric"]
        if names := [name for name in unmoved if name in WITHIN_CLASS]:
            yield words.weights_by_class(examples.name, names)
