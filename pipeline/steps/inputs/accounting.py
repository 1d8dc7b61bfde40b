"""Makes `datasets`, `row_counts` and `quarantine`, and has the inputs judged."""

import datetime as dt
import json
import zoneinfo
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ....checks import meanings, quality, sets
from ....checks.findings import Finding
from ....checks.nights import Snapshot, unfinished
from ...inputs import fingerprint
from ...plan.window import days
from ...prepare import Examples, PreparedDataset
from ...prepare.account import OUTCOMES, Account
from ...tally.slices import MOST_SLICES
from ..night import Night
from ..output import Output, part


@dataclass(frozen=True)
class Accounted(Output):
    datasets: list[Snapshot]


def account_for_inputs(night: Night) -> Accounted:
    described = [_described(night, dataset) for dataset in night.prepared.datasets.values()]
    parts = [part("datasets", [row._asdict() for row in described])]
    findings = [*night.plan.findings, *night.prepared.findings]
    if any(row.changes_nightly for row in described):
        timezone = night.config.timezone
        findings += unfinished(night.date, dt.datetime.now(zoneinfo.ZoneInfo(timezone)).date(), timezone)
    for name, dataset in night.prepared.datasets.items():
        found = list(_judged(night, name, dataset))
        mismatched = {finding.subject for finding in found if finding.check_name == "join_mismatch"}
        for account in dataset.accounts:
            waits = bool(dataset.staged.plan.window) and account.input not in mismatched
            parts.append(part("row_counts", _counts(account, waits), dataset=name, input=account.input))
            parts.append(part("quarantine", account.quarantine, dataset=name, input=account.input))
        findings += found
        findings += _judged_meanings(dataset)
    for examples in night.datasets.values():
        findings += _judged_slices(night, examples)
    return Accounted(parts, findings, described)


def _counts(account: Account, waits: bool) -> list[dict[str, object]]:
    """Where rows may wait for the window of another date, those with no prediction in this one are outside it.

    The predictions of other days are not read, so nothing could show that they have none.
    """
    outcomes = account.outcomes.copy()
    if waits:
        outcomes["outside_window"] += outcomes.pop("unmatched", 0)
    return [{"outcome": outcome, "n": n} for outcome in OUTCOMES if (n := outcomes[outcome])]


def _described(night: Night, dataset: PreparedDataset) -> Snapshot:
    plan, examples = dataset.staged.plan, dataset.measured
    start, end = plan.window.measured if plan.window else (None, None)
    predictions = dataset.staged.inputs.get("predictions")
    tags = {name: n for name, n in dataset.fresh.tag_counts.items() if n} if dataset.fresh else {}
    return Snapshot(
        run_date=night.date,
        dataset=plan.name,
        role=plan.role,
        version=dataset.version,
        window_start=start,
        window_end=end,
        n=examples.n if examples else 0,
        n_labelled=examples.n_labelled if examples else 0,
        n_newest=(predictions.days.get(night.date, 0) if predictions else 0) if plan.window else None,
        column_names=json.dumps(plan.column_names, ensure_ascii=False),
        classes=json.dumps(dataset.classes, ensure_ascii=False),
        models=json.dumps(list(dataset.fresh.models) if dataset.fresh else [], ensure_ascii=False),
        tags=json.dumps(tags, ensure_ascii=False),
        version_method=fingerprint.METHOD,
    )


def _judged(night: Night, name: str, dataset: PreparedDataset) -> Iterator[Finding]:
    plan, examples, accounts = dataset.staged.plan, dataset.measured, dataset.accounts
    if plan.window:
        predictions = dataset.staged.inputs.get("predictions")
        counts = predictions.days if predictions else {}
        yield from quality.freshness(name, days(plan.window.fresh), counts)
        yield from quality.only_old_logs(name, days(plan.window.fresh), counts)
    for account in accounts:
        most = night.config.alarms.max_quarantined
        found = [
            *quality.quarantined(
                name, account.input, account.outcomes, account.reasons, most, account.commonest_id
            ),
            *quality.unreadable_features(name, account.unreadable),
        ]
        if examples:
            ids = (accounts[0].example_id, account.example_id)
            found += quality.poor_join(
                name, account.input, account.outcomes, examples.n, ids, bool(plan.window)
            )
            found += quality.repeated_id(
                name, account.input, account.outcomes, examples.n, account.most_repeated, most
            )
        yield from (replace(finding, subject=account.input) for finding in found)
    yield from sets.labels_missing(
        name, examples.n_labelled if examples else 0, night.config.datasets[name].min_labels
    )
    if not examples or not examples.n:
        yield quality.no_examples(name, accounts[0].outcomes if accounts else {}, waiting=name in night.fresh)
    elif examples.n_labelled:
        yield from quality.weighted_tags(name, examples.weights, examples.tag_counts)
    elif plan.role in ("dev", "test") and not night.config.datasets[name].min_labels:
        yield quality.no_labels(name, night.truth)


def _judged_meanings(dataset: PreparedDataset) -> Iterator[Finding]:
    if not (examples := dataset.measured) or not examples.n:
        return
    models = list(examples.models.values())
    yield from examples.task.doubts(
        examples.engine, examples.name, examples.unweighed, models, examples.classes
    )
    labels = [account for account in dataset.accounts if account.input == "labels"]
    if dataset.staged.plan.default_label is not None and labels and not labels[0].outcomes["used"]:
        yield meanings.only_default_labels(examples.name, examples.n)


def _judged_slices(night: Night, examples: Examples) -> Iterator[Finding]:
    for slicing in night.slicings(examples):
        slices = list(filter(None, slicing.slices))
        if len(slicing.columns) == 1:
            yield from quality.case_variants(examples.name, slices[0].segment, [s.slice for s in slices])
        if slicing.is_folded:
            yield quality.folded(examples.name, slices[0].segment, MOST_SLICES)
