"""Whether a judge's grades can stand for people's, and whether the reviews that correct them can be trusted."""

from dataclasses import replace
from typing import NamedTuple

from .findings import Finding, figure, p_text


class Graded(NamedTuple):
    """One model's mean of a measure, by the judge and as people's values correct it."""

    model: str
    judge: float
    corrected: float


def misranks(dataset: str, measure: str, better: Graded, worse: Graded, p_value: float) -> Finding:
    """`better` is the model that people put ahead, and the judge behind."""
    biases = [figure(own.judge - own.corrected, sign="+") for own in (better, worse)]
    message = (
        f"On {dataset}, people put {better.model} ahead of {worse.model} in {measure} "
        f"({figure(better.corrected)} and {figure(worse.corrected)}), and the judge puts it behind "
        f"({figure(better.judge)} and {figure(worse.judge)}). The judge is off by {biases[0]} for {better.model} "
        f"and by {biases[1]} for {worse.model} ({p_text(p_value)})."
    )
    action = (
        f"Mend the judge of {measure}: read the reviews of {better.model} and {worse.model} in which it differs "
        f"from people, change it, and name its new grades with `value` under [measures.{measure}]. The same "
        f"reviews will test it. Until then go by {measure}, never by {measure}_judge."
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


def biased_reviews(
    dataset: str, model: str, measure: str, reviewed: float, everywhere: float, p_value: float, weighted: bool
) -> Finding:
    """`reviewed` and `everywhere` are the judge's means."""
    message = (
        f"Which outputs of {model} people reviewed in {dataset} depends on the judge's grade ({p_text(p_value)})"
        f"{', even under their sample_weight' if weighted else ''}: its mean {measure} is {figure(reviewed)} on "
        f"those, and {figure(everywhere)} on all. {measure}_human is biased, and {measure} may be."
    )
    return _biased(message, dataset, model, measure, reviewed, everywhere)


def uneven_reviews(
    dataset: str, model: str, measure: str, slice: str, reviewed: float, everywhere: float, p_value: float
) -> Finding:
    """`reviewed` and `everywhere` are the slice's shares."""
    message = (
        f"{slice} is {reviewed:.1%} of the outputs of {model} that people reviewed in {dataset}, and "
        f"{everywhere:.1%} of all ({p_text(p_value)}). {measure} and {measure}_human are biased, unless the judge "
        "and the model do as well there as elsewhere."
    )
    return _biased(message, dataset, model, measure, reviewed, everywhere)


def _biased(
    message: str, dataset: str, model: str, measure: str, reviewed: float, everywhere: float
) -> Finding:
    action = (
        "Review outputs at random; or give each review one over the chance that it had, in the file of the human "
        "values, and name that column with sample_weight under [columns]."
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
        f"{n:,} of the human values of {model}'s {measure} in {dataset} have no sample_weight above 0, and are "
        "left out."
    )
    action = "Give every review one over the chance that it had of being chosen."
    return Finding("weightless_reviews", "warn", message, action, dataset, model, metric=measure, value=n)


def too_few_reviews(dataset: str, model: str, measure: str, n: int, fewest: int, decides: bool) -> Finding:
    """`decides` says whether the verdict rests on this model's value there."""
    message = (
        f"{model} has {n:,} human values of {measure} in {dataset}, and it takes {fewest} to judge by it. "
        f"{measure}_judge is the judge's own figure, which nothing has corrected."
    )
    action = (
        f"Have people review at least {fewest - n} more of its outputs in {dataset}, chosen at random, and add "
        "their values to the dataset's `reviews`."
    )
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
    moved = f"That has moved from {figure(there)} in {reference} to {figure(here)}, and only reviews can tell why."
    return replace(finding, message=f"{finding.message} {moved}", evidence_for="inconclusive")


def uncorrected(metric: str, measure: str) -> Finding:
    message = f"Models are ranked or gated by {metric}, which is the judge's alone: people's values do not correct it."
    action = f"Use {measure}, the corrected mean, if what people would say is what counts."
    return Finding("uncorrected", "warn", message, action, metric=metric)
