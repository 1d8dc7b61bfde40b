"""Makes `break_even` and `weight_gaps`: how the order of models depends on each tag's weight."""

import math
from collections import defaultdict
from collections.abc import Iterator

import polars as pl

from ....checks import break_even as checks
from ....checks.break_even import Flip, Note
from ....checks.findings import Finding
from ...measure.break_even import Gap, chart_weights
from ...measure.means import SQUARED_ERROR
from ...measure.metric import Metric
from ...prepare import Examples, Model
from ...prepare.names import OTHER
from ...tally.slices import ALL
from ...tally.stacks import Member
from ...tally.weights import gaps_of, has_sums
from ..models.baselines import class_weights
from ..models.comparisons import pairs_to_compare
from ..models.metrics import Measured
from ..night import Night
from ..output import Output, Part, part

MOST_SEARCHED = 30
"""Combinations of a tag and a pair in one dataset, where the metric must be recomputed at every weight."""
WITHIN_CLASS = ("balanced_accuracy", "recall", "macro_recall", "fpr", "specificity", "auc")
"""Metrics in which each class counts only against itself."""


def find_break_evens(night: Night, measured: Measured) -> Output:
    """The tables cover every labelled dataset but train; the findings, the one that models are judged on."""
    parts, findings = [], []
    for examples in night.held_out:
        output = _of_dataset(night, measured, examples)
        parts += output.parts
        if examples is night.judged:
            findings = [*output.findings, *_weights_by_class(measured, examples)]
    return Output(parts, findings)


def ordering_metric(night: Night) -> Metric:
    """The primary metric; or the mean squared error, where the primary one is a function of that."""
    if not night.primary.loss and SQUARED_ERROR in night.primary.terms.values():
        return next(metric for metric in night.plan.metrics if metric.loss == SQUARED_ERROR)
    return night.primary


def weighable_tags(examples: Examples) -> list[str]:
    """Those with a weight first, then the commonest."""
    tags = (tag for tag, count in examples.tag_counts.items() if count and tag != OTHER)
    return sorted(tags, key=lambda tag: (tag not in examples.weights, -examples.tag_counts[tag]))


def _of_dataset(night: Night, measured: Measured, examples: Examples) -> Output:
    metric, primary = ordering_metric(night), night.primary
    wanted = _combinations(night, measured, examples)
    searched = wanted if has_sums(metric) else wanted[:MOST_SEARCHED]
    tags_by_pair: dict[Member, list[str]] = defaultdict(list)
    for tag, pair in searched:
        tags_by_pair[pair].append(tag)
    parts, notes, is_idle = list[Part](), list[Note](), dict[str, bool]()
    for (a, b), gaps in gaps_of(examples, metric, tags_by_pair):
        is_idle |= {tag: is_idle.get(tag, True) and _is_idle(gap, primary) for tag, gap in gaps.items()}
        if a != b:
            own_parts, own_notes = _of_pair(night, examples, a.name, b.name, gaps)
            parts += own_parts
            notes += own_notes
    idle = {tag: examples.weights.get(tag, 1.0) for tag in is_idle if is_idle[tag]}
    findings = checks.most_telling(examples.name, primary.name, notes, idle)
    if searched != wanted:
        findings.append(checks.left_out(examples.name, primary.name, len(searched), len(wanted)))
    return Output(parts, findings)


def _of_pair(
    night: Night, examples: Examples, a: str, b: str, gaps: dict[str, Gap]
) -> tuple[list[Part], list[Note]]:
    dataset, primary = examples.name, night.primary.name
    crossings, points, notes = list[dict[str, object]](), list[dict[str, object]](), list[Note]()
    for tag, gap in gaps.items():
        current, found = examples.weights.get(tag, 1.0), gap.crossings()
        points += _points(tag, gap, chart_weights(current, found), gap.metric.span_under(examples.costs))
        flips = [Flip(c.weight, c.low, c.high, *((a, b) if c.first_leads_above else (b, a))) for c in found]
        for weight, low, high, better_above, _ in flips:
            crossing = {"weight": weight, "low": low, "high": high, "better_above": better_above}
            crossings.append({"tag": tag, "current_weight": current, **crossing})
        if flips:
            notes.append(checks.flips(dataset, primary, tag, flips, current, gap.is_exact))
        elif abs(lead := gap.lead(current)) > 0 and gap.is_exact:
            notes.append(
                checks.never_flips(dataset, primary, tag, *((a, b) if lead > 0 else (b, a)), current)
            )
    names = {"dataset": dataset, "model_a": a, "model_b": b}
    return [
        part("break_even", crossings, metric=primary, **names),
        part("weight_gaps", points, metric=ordering_metric(night).name, **names),
    ], notes


def _combinations(
    night: Night, measured: Measured, examples: Examples
) -> list[tuple[str, tuple[Model, Model]]]:
    """The most telling first. A lone model is paired with itself, to see whether its weights do anything."""
    order, tags = measured.ranking(examples), weighable_tags(examples)
    if len(order) == 1:
        lone = examples.models[order[0]]
        return [(tag, (lone, lone)) for tag in tags if tag in examples.weights]
    pairs = [(a, b) for a, b in pairs_to_compare(night, measured, examples) if {a.name, b.name} <= set(order)]
    preferred = [{preference.better, preference.worse} for preference in night.config.preferences]
    pairs.sort(
        key=lambda pair: ({m.name for m in pair} not in preferred, sum(order.index(m.name) for m in pair))
    )
    combinations = [(tag, pair) for pair in pairs for tag in tags]
    return sorted(combinations, key=lambda combination: combination[0] not in examples.weights)


def _is_idle(gap: Gap, primary: Metric) -> bool:
    """Whether no weight moves the primary metric. A perfect score does not count: nothing could move it."""
    return (
        gap.metric is primary
        and gap.is_flat()
        and any(primary.badness(value) > 0 for value in gap.values(1.0))
    )


def _points(tag: str, gap: Gap, weights: list[float], span: float) -> Iterator[dict[str, object]]:
    for weight in weights:
        if (found := gap.difference(weight)) and not math.isnan(found.difference):
            found = found.within(span)
            yield {
                "tag": tag,
                "weight": weight,
                "difference": found.difference,
                "low": found.low,
                "high": found.high,
            }


def _weights_by_class(measured: Measured, examples: Examples) -> Iterator[Finding]:
    """Weights that are constant within each class, from whatever source, leave metrics such as AUC alone."""
    order = measured.ranking(examples)
    if order and class_weights(measured.whole_sums[examples.name, order[0]]).differ_by_class_alone:
        rows = measured.metrics.filter(dataset=examples.name, segment=ALL.segment).drop_nulls("value")
        still = (pl.col("value") - pl.col("unweighted")).abs().max() < 1e-12
        unmoved = rows.group_by("metric", maintain_order=True).agg(still).filter("value")["metric"]
        if names := [name for name in unmoved if name in WITHIN_CLASS]:
            yield checks.weights_by_class(examples.name, names)
