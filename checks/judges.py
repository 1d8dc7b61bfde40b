"""Whether a judge's grades can stand for people's, and whether the reviews that correct them can be trusted."""

from dataclasses import replace
from typing import NamedTuple

from .commands import draws_reviews
from .figures import PLAIN, counted, p_text, percents
from .findings import Finding


class Graded(NamedTuple):
    """One model's mean of a measure, by the judge and as people's values correct it."""

    model: str
    judge: float
    corrected: float


def misranks(dataset: str, measure: str, better: Graded, worse: Graded, p_value: float) -> Finding:
    """`better` is the model that people put ahead, and the judge behind."""
    by_people, by_judge = _against(better.corrected, worse.corrected), _against(better.judge, worse.judge)
    message = (
        f"The judge behind `{measure}` ranks two models the wrong way round on {dataset}. Corrected by "
        f"people's reviews, {better.model} is ahead of {worse.model} ({by_people}). The judge alone puts it behind "
        f"({by_judge}; {p_text(p_value)})."
    )
    action = (
        f"Mend the judge: read the reviews of {better.model} and {worse.model} in which it differs from people. Then "
        f"name its new grades with `value` under [measures.{measure}], and the same reviews will test it. Until then "
        f"go by `{measure}`, which people's reviews correct, and not by `{measure}_judge`."
    )
    return Finding(
        "judge_misranks",
        "warn",
        message,
        action,
        dataset,
        better.model,
        metric=measure,
        value=(better.judge - better.corrected) - (worse.judge - worse.corrected),
        evidence_for="change_metric",
    )


def _against(first: float, second: float) -> str:
    unit = PLAIN.apart(first, second)
    return f"{unit.value(first)} against {unit.value(second)}"


def biased_reviews(
    dataset: str, model: str, measure: str, reviewed: float, everywhere: float, p_value: float, weighted: bool
) -> Finding:
    """`reviewed` and `everywhere` are the judge's means."""
    unit = PLAIN.apart(reviewed, everywhere)
    message = (
        f"The outputs of {model} that people reviewed in {dataset} are not a fair sample"
        f"{', even under their sample_weight' if weighted else ''}: the judge's mean grade is "
        f"{unit.value(reviewed)} on those, and {unit.value(everywhere)} on all. So `{measure}_human` is biased, and "
        f"`{measure}` may be ({p_text(p_value)})."
    )
    return _biased(message, dataset, model, measure, reviewed, everywhere)


def uneven_reviews(
    dataset: str, model: str, measure: str, slice: str, reviewed: float, everywhere: float, p_value: float
) -> Finding:
    """`reviewed` and `everywhere` are the slice's shares."""
    of_reviewed, of_all = percents(reviewed, everywhere)
    message = (
        f"{slice} is {of_reviewed} of the outputs of {model} that people reviewed in {dataset}, and "
        f"{of_all} of all ({p_text(p_value)}). `{measure}` and `{measure}_human` are biased, unless the judge "
        "and the model do as well there as elsewhere."
    )
    return _biased(message, dataset, model, measure, reviewed, everywhere)


def _biased(
    message: str, dataset: str, model: str, measure: str, reviewed: float, everywhere: float
) -> Finding:
    action = (
        "Review outputs at random. Or give each review a weight, 100 for one that had a 1% chance of being chosen, "
        "and name that column with sample_weight under [columns]."
    )
    return Finding(
        "biased_reviews",
        "warn",
        message,
        action,
        dataset,
        model,
        metric=measure,
        value=reviewed,
        bound=everywhere,
    )


def weightless_reviews(dataset: str, model: str, measure: str, n: int) -> Finding:
    message = (
        f"{n:,} of the human values of {model}'s `{measure}` in {dataset} have no sample_weight above 0, and are "
        "left out."
    )
    action = "Give every review a weight: 100 for one that had a 1% chance of being chosen."
    return Finding("weightless_reviews", "warn", message, action, dataset, model, metric=measure, value=n)


def too_few_reviews(
    dataset: str, model: str, measure: str, n: int, fewest: int, decides: bool, can_draw: bool = False
) -> Finding:
    """`decides` says whether the verdict rests on this model's value there, and `can_draw` whether `sample` serves."""
    message = (
        f"People have reviewed {counted(n, 'output')} of {model} for `{measure}` in {dataset}, and it takes "
        f"{fewest:,} to correct the judge. `{measure}_judge` is the judge's own figure, which nothing has "
        "checked."
    )
    action = (
        f"Have people review at least {fewest - n:,} more of its outputs in {dataset}, chosen at random, and add "
        "their values to the dataset's `reviews`."
    )
    if can_draw:
        action += f" {draws_reviews(dataset, fewest - n)}"
    return Finding(
        "too_few_reviews",
        "warn",
        message,
        action,
        dataset,
        model,
        metric=measure,
        value=n,
        bound=fewest,
        evidence_for="inconclusive" if decides else None,
    )


def moved_unreviewed(finding: Finding, reference: str, there: float, here: float) -> Finding:
    """`too_few_reviews` in production, where the judge's mean is not the reference's: it cannot pass for steady."""
    unit = PLAIN.apart(there, here)
    moved = (
        f"That has moved from {unit.value(there)} in {reference} to {unit.value(here)}, and only reviews can "
        "tell why."
    )
    return replace(finding, message=f"{finding.message} {moved}", evidence_for="inconclusive")


def uncorrected(metric: str, measure: str) -> Finding:
    message = (
        f"Models are ranked or gated by `{metric}`, which is the judge's alone: people's values do not correct "
        "it."
    )
    action = f"Use `{measure}`, the corrected mean, if what people would say is what counts."
    return Finding("uncorrected", "warn", message, action, metric=metric)
