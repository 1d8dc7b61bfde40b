"""Fills `datasets`, `row_counts` and `quarantine`, and judges the inputs."""

import json
from collections.abc import Iterator

from ...checks import quality
from ...checks.findings import Finding
from ..plan.window import days
from ..prepare import Examples, PreparedDataset
from ..prepare.account import OUTCOMES
from ..tally.slices import MOST_SLICES
from .study import Study


def account_for_inputs(study: Study) -> None:
    study.report([*study.plan.findings, *study.prepared.findings])
    for name, dataset in study.prepared.datasets.items():
        study.add("datasets", [_described(study, dataset)], dataset=name)
        for account in dataset.accounts:
            counts = [
                {"outcome": outcome, "n": n} for outcome in OUTCOMES if (n := account.outcomes[outcome])
            ]
            study.add("row_counts", counts, dataset=name, input=account.input)
            study.add("quarantine", account.quarantine, dataset=name, input=account.input)
        study.report(_judged(study, name, dataset))
    for examples in study.datasets.values():
        study.report(_judged_slices(study, examples))


def _described(study: Study, dataset: PreparedDataset) -> dict[str, object]:
    plan, examples = dataset.staged.plan, dataset.measured
    start, end = plan.window.measured if plan.window else (None, None)
    predictions = dataset.staged.inputs.get("predictions")
    tags = {name: n for name, n in dataset.fresh.tag_counts.items() if n} if dataset.fresh else {}
    return {
        "role": plan.role,
        "version": dataset.version,
        "window_start": start,
        "window_end": end,
        "n": examples.n if examples else 0,
        "n_labelled": examples.n_labelled if examples else 0,
        "n_newest": (predictions.days.get(study.date, 0) if predictions else 0) if plan.window else None,
        "column_names": json.dumps(plan.column_names, ensure_ascii=False),
        "classes": json.dumps(dataset.classes, ensure_ascii=False),
        "models": json.dumps(list(dataset.fresh.models) if dataset.fresh else [], ensure_ascii=False),
        "tags": json.dumps(tags, ensure_ascii=False),
    }


def _judged(study: Study, name: str, dataset: PreparedDataset) -> Iterator[Finding]:
    plan, examples, accounts = dataset.staged.plan, dataset.measured, dataset.accounts
    if plan.window:
        predictions = dataset.staged.inputs.get("predictions")
        yield from quality.freshness(name, days(plan.window.fresh), predictions.days if predictions else {})
    for account in accounts:
        outcomes = account.outcomes
        yield from quality.quarantined(
            name, account.input, outcomes, account.reasons, study.config.alarms.max_quarantined
        )
        yield from quality.unreadable_features(name, account.unreadable)
        # In a window, the labels of other days are rightly left over, and tonight's may not have come.
        if examples and not (
            plan.window
            and account.input != "features"
            and _ids_look_alike(accounts[0].example_id, account.example_id)
        ):
            matched = outcomes["used"] + outcomes["unlabelled"] + outcomes["excluded"]
            ids = (accounts[0].example_id, account.example_id)
            yield from quality.poor_join(name, account.input, matched, outcomes["unmatched"], examples.n, ids)
    if not examples or not examples.n:
        yield quality.no_examples(name, accounts[0].outcomes if accounts else {}, waiting=name in study.fresh)
    elif examples.n_labelled:
        yield from quality.weighted_tags(name, examples.weights, examples.tag_counts)
    elif plan.role in ("dev", "test"):
        yield quality.no_labels(name)


def _ids_look_alike(a: str | None, b: str | None) -> bool:
    """Whether they differ only in their digits and letters, as ids from one source do."""

    def shape(id: str | None) -> tuple[bool, bool, list[str]]:
        text = id or ""
        return (
            text.isdecimal(),
            text.isdecimal() and len(text) > 1 and text[0] == "0",
            [c for c in text if not c.isalnum()],
        )

    return shape(a) == shape(b)


def _judged_slices(study: Study, examples: Examples) -> Iterator[Finding]:
    for slicing in study.slicings(examples):
        slices = [one for one in slicing.slices if one]
        if len(slicing.columns) == 1:
            yield from quality.case_variants(examples.name, slices[0].segment, (one.slice for one in slices))
        if slicing.is_folded:
            yield quality.folded(examples.name, slices[0].segment, MOST_SLICES)
