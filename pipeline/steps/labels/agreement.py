"""Makes `agreement`: how well the annotators agree, and each one's error against the others."""

from collections.abc import Iterator

import polars as pl

from ....checks import annotators
from ....checks.findings import Finding
from ...engines import Engine
from ...measure.agreement import interval_alpha, nominal_alpha
from ...prepare import PreparedDataset
from ...prepare.settle import CONFLICT
from ...prepare.votes import Votes
from ..night import Night
from ..output import Output, Part, output_of, part

MOST_ANNOTATORS = 10_000


def measure_agreement(night: Night) -> Output:
    made: list[Part | Finding] = []
    for name, dataset in night.prepared.datasets.items():
        if dataset.votes:
            made += _overall(night.prepared.engine, name, dataset.votes)
            made.append(part("agreement", _errors(night.prepared.engine, dataset.votes), dataset=name))
        else:
            made += _conflicts(name, dataset)
    return output_of(made)


def _overall(engine: Engine, dataset: str, votes: Votes) -> Iterator[Part | Finding]:
    sums = engine.collect("tally/agreement", votes=votes.table, by_majority=votes.by_majority)
    units, ties = round(sums["units"].sum()), round(sums["ties"].sum())
    discord = float(sums["discord"].sum())
    rows: list[dict[str, object]]
    if votes.by_majority:
        alpha = nominal_alpha(discord, sums["votes"].to_list())
        rows = [{"statistic": "alpha", "value": alpha}, {"statistic": "ties", "value": ties}]
    else:
        alpha = interval_alpha(discord, sums["votes"].item(), sums["variance"].item() or 0.0)
        rows = [{"statistic": "alpha", "value": alpha}]
    yield part("agreement", rows, dataset=dataset, n=units)
    yield from annotators.tied_labels(dataset, ties, units)
    yield from annotators.low_agreement(dataset, alpha, units)


def _errors(engine: Engine, votes: Votes) -> pl.DataFrame:
    errors = engine.collect(
        "tally/annotators", votes=votes.table, by_majority=votes.by_majority, most=MOST_ANNOTATORS
    )
    return errors.unpivot(index=["annotator", "n"], variable_name="statistic")


def _conflicts(name: str, dataset: PreparedDataset) -> Iterator[Finding]:
    """Of a dataset that names no annotators."""
    plan = dataset.staged.plan
    for account in dataset.accounts:
        if account.input == plan.labels_from:
            label = plan.inputs[account.input].fields["actual"].name
            conflicts, columns = account.reasons[label, CONFLICT], plan.column_names[account.input]
            yield from annotators.conflicting_labels(name, conflicts, account.outcomes.total(), columns)
        elif account.input == "reviews" and "annotator" not in plan.inputs["reviews"].fields:
            conflicts = sum(n for (_, reason), n in account.reasons.items() if reason == CONFLICT)
            columns = [
                column for reading in plan.inputs["reviews"].readings for column in reading.layout.columns
            ]
            yield from annotators.conflicting_labels(name, conflicts, account.outcomes.total(), columns)
