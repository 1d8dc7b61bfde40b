"""The datasets, and what became of every input row."""

from collections.abc import Iterator

from ..figures import percent, whole
from ..results import groups
from ..store.tables import CountRow, DatasetRow, QuarantineRow
from .page import Block, Cell, Table, count, left_out, name, short
from .source import Source

MOST_DATASETS = 12
MOST_COLUMNS = 8
_OUTCOMES = {
    "unlabelled": "a prediction that cannot be measured yet, and counts only towards drift",
    "unmatched": "a row with no prediction",
    "duplicate": "an exact repeat",
    "superseded": "replaced by a later row",
    "outside_window": "outside the dates that the run covers",
    "excluded": "filtered out by the config",
    "quarantined": "invalid, or in conflict with another row",
}


def blocks(source: Source) -> Iterator[Block]:
    datasets = source.datasets[:MOST_DATASETS]
    counts = groups(source.rows(CountRow), "dataset")
    tables = [_table(source, row, counts[row["dataset"]]) for row in datasets if row["dataset"] in counts]
    seen = {row["outcome"] for rows in counts.values() for row in rows if row["n"]}
    terms = "".join(
        f" {_in_words(outcome).capitalize()}: {about}."
        for outcome, about in _OUTCOMES.items()
        if outcome in seen
    )
    notes = left_out(len(source.datasets), MOST_DATASETS, "dataset", "validate")
    yield Block("Where every row went", f"Each input row is counted once.{terms}", tables, notes=notes)
    yield _quarantine(source)


def _in_words(outcome: str) -> str:
    return outcome.replace("_", " ")


def _table(source: Source, dataset: DatasetRow, counts: list[CountRow]) -> Table:
    lines = []
    for kind, rows in groups(counts, "input").items():
        rest = {row["outcome"]: row["n"] for row in rows if row["n"]}
        total, used = sum(rest.values()), rest.pop("used", 0)
        others = ", ".join(f"{n:,} {_in_words(outcome)}" for outcome, n in rest.items())
        share = percent(used / total) if rest else None
        lines.append([Cell(kind), count(total), Cell(whole(used), share, "number"), Cell(others or "none")])
    title = source.dated(dataset["dataset"], f"{short(dataset['dataset'])} · {whole(dataset['n'])} examples")
    return Table(["input", "rows", "used", "the rest"], lines, title)


def _quarantine(source: Source) -> Block:
    """Neither values nor reasons, since a reason may quote the value."""
    columns = source.frame(QuarantineRow).group_by("dataset", "input", "column_name").len()
    columns = columns.sort("len", "dataset", "input", "column_name", descending=[True, False, False, False])
    lines = [
        [name(dataset), name(kind), name(column or "(the whole row)"), count(n)]
        for dataset, kind, column, n in columns.head(MOST_COLUMNS).rows()
    ]
    reading = (
        "The columns at fault, among the quarantined rows that the store keeps. Their values stay out of this "
        "report, which may be forwarded: `boresight validate` shows them."
    )
    tables = [Table(["dataset", "input", "column", "rows"], lines)] if lines else []
    notes = left_out(columns.height, MOST_COLUMNS, "column", "sql quarantine_reasons")
    return Block("Quarantined rows", reading, tables, notes=notes)
