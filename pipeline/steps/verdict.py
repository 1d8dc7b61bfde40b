"""Applies the mutes, and gives the verdict."""

from collections.abc import Iterator

from ...checks import mutes, verdict
from ...checks.findings import Finding
from ..prepare import Examples
from ..tally.slices import ALL
from .comparisons import ranking
from .study import Study


def give_verdict(study: Study) -> None:
    study.report(_too_little_data(study))
    study.findings = [muted(study, finding) for finding in study.findings]
    idle = list(mutes.idle(_mutes(study), study.findings, study.date))
    study.report(muted(study, finding) for finding in idle)
    judged = judged_dataset(study)
    study.verdict, study.next_step = verdict.decide(study.findings, judged.name if judged else None)


def judged_dataset(study: Study) -> Examples | None:
    """The labelled set that models are ranked on: dev, or else test, or else production."""
    candidates = [*study.with_role("dev"), *study.with_role("test"), *study.with_role("production")]
    return next((examples for examples in candidates if examples.n_labelled), None)


def muted(study: Study, finding: Finding) -> Finding:
    return mutes.muted(finding, _mutes(study), study.date)


def _mutes(study: Study) -> list[mutes.Mute]:
    return [mutes.Mute(**dict(mute)) for mute in study.config.mute]


def model_in_question(study: Study, examples: Examples) -> str | None:
    """The champion, or else the best model."""
    champion = [name for name in examples.models if name == study.config.champion]
    return next(iter([*champion, *ranking(study, examples), *examples.models]), None)


def _too_little_data(study: Study) -> Iterator[Finding]:
    examples, metric, min_n = judged_dataset(study), study.primary.name, study.config.alarms.min_n
    if examples is None or not (model := model_in_question(study, examples)):
        return verdict.too_little_data(None, None, metric, 0, None, min_n)
    rows = study.table("metrics").filter(
        dataset=examples.name, model=model, segment=ALL.segment, metric=metric
    )
    value, n, reason = rows.select("value", "n", "reason").row(0)
    return verdict.too_little_data(examples.name, model, metric, n, reason if value is None else None, min_n)
