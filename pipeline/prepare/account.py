"""What became of every input row."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from ..engines import Engine
from ..inputs.classes import class_key, code
from ..inputs.spec import MOST_QUARANTINED, ROW_BITS
from .joined import Joined
from .staging import StagedDataset

OUTCOMES = (
    "used",
    "unlabelled",
    "unmatched",
    "duplicate",
    "superseded",
    "outside_window",
    "excluded",
    "quarantined",
)


@dataclass(frozen=True)
class Account:
    """What became of the rows of one input."""

    input: str
    outcomes: Counter[str]
    reasons: Counter[tuple[str | None, str]]
    """Quarantined rows by column and reason."""
    quarantine: pl.DataFrame
    unreadable: Counter[str]
    example_id: str | None
    commonest_id: tuple[str, int] | None
    """Among the conflicts, with the number of its rows."""
    most_repeated: tuple[str, int] | None
    """An id with many duplicate or superseded rows, and their number."""


def accounts(engine: Engine, staged: StagedDataset, joined: Joined, ids: str) -> Iterator[Account]:
    for name, found in staged.inputs.items():
        dropped, reasons, conflicts = joined.settlers[name].account(ids)
        outcomes, rows = found.outcomes + dropped + _joined(joined, name), [found.quarantine, conflicts]
        reasons.update(found.reasons)
        if name == "predictions":
            outcomes["outside_window"] += _only_fresh(staged)
            if weightless := joined.rows[name]["quarantined"]:
                fields = {
                    a: field for input in staged.plan.inputs.values() for a, field in input.fields.items()
                }
                column = " or ".join(fields[alias].name for alias in staged.plan.weights)
                reasons[column, reason := "is missing for an example that has a label"] += weightless
                places = engine.collect("prepare/weightless", joined=joined.table, most=MOST_QUARANTINED)
                rows.append(places.with_columns(column_name=pl.lit(column), reason=pl.lit(reason)))
        read = found.outcomes.total()
        del outcomes["staged"]
        if name != "predictions":
            outcomes["unmatched"] = read - outcomes.total()
        if outcomes.total() != read or outcomes["unmatched"] < 0:
            raise AssertionError(
                f"{read} rows of {name} were read, but these are accounted for: {dict(outcomes)}"
            )
        files = [reading.layout.source.name for reading in staged.plan.inputs[name].readings]
        yield Account(
            name,
            outcomes,
            reasons,
            _located(rows, files),
            found.unreadable,
            found.lowest_id,
            joined.settlers[name].commonest_id,
            joined.settlers[name].most_repeated,
        )


def version(staged: StagedDataset) -> str:
    """A fingerprint of ids, labels, outputs, tags and weights, whatever their order, format and split into files."""
    sums = [(name, found.fingerprint) for name, found in staged.inputs.items() if found.fingerprint]
    if (default := staged.plan.default_label) is not None:
        sums.append(("default_label", code(class_key(str(default)))))
    return hashlib.sha256(repr(sorted(sums)).encode()).hexdigest()[:12]


def _joined(joined: Joined, name: str) -> Counter[str]:
    """The rows of an input that reached the join and found their example."""
    counts = joined.rows[name].copy()
    if name != "predictions":
        del counts["quarantined"]
    if name not in ("predictions", "labels"):
        counts["used"] += counts.pop("unlabelled", 0)
    if name == "labels" and joined.votes:
        counts["used"] -= joined.votes.abstentions
        counts["unlabelled"] += joined.votes.abstentions
    return counts


def _only_fresh(staged: StagedDataset) -> int:
    """Predictions that drift sees, but that are too young for metrics."""
    if not (window := staged.plan.window):
        return 0
    first, last = window.measured
    return sum(n for (day, _), n in staged.inputs["predictions"].volumes.items() if not first <= day <= last)


def _located(parts: list[pl.DataFrame], files: list[str]) -> pl.DataFrame:
    rows = pl.concat(parts, how="diagonal").sort("pos").head(MOST_QUARANTINED)
    file = pl.Series(files, dtype=pl.String).gather(rows["pos"] // 2**ROW_BITS)
    return rows.with_columns(file=file, row=pl.col("pos") % 2**ROW_BITS).drop("pos")
