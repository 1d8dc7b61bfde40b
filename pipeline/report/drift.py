"""How far each column has moved between two datasets."""

from collections.abc import Iterator

from ..figures import number, probability
from ..ranking import most_drifted
from ..results import Row, groups
from .charts import histogram
from .page import Block, Cell, Chart, Table, bars, figure, left_out, name, short
from .source import MOST_DETAILED, Source

MOST_COLUMNS = 8
MOST_HISTOGRAMS = 6
MOST_BINS = 24
_STATES = {True: "drifted", False: "steady", None: "too little data"}


def blocks(source: Source) -> Iterator[Block]:
    """Production comes first, and against the dataset that stands for dev."""
    live = {row["dataset"] for row in source.datasets if row["role"] == "production"}
    pairs = groups(source.rows("drift", segment="all"), "reference", "dataset")
    order = sorted(pairs, key=lambda pair: (pair[1] not in live, pair[0] != source.run["reference"]))
    for at, (reference, dataset) in enumerate(order[:MOST_DETAILED]):
        rows = most_drifted(pairs[reference, dataset])
        drifted = groups((row for row in rows if row["drifted"]), "column_name")
        against = f"{short(dataset)} against {short(reference)}"
        summary = f"{len(drifted):,} of {len(groups(rows, 'column_name')):,} columns drifted."
        notes = left_out(len(rows), MOST_COLUMNS, "test", "drift")
        if at == MOST_DETAILED - 1:
            notes += left_out(len(order), MOST_DETAILED, "comparison", "drift")
        if at and not drifted:
            yield Block(
                f"Columns: {against}", "", notes=[summary, *notes[-1:] * (len(order) > MOST_DETAILED)]
            )
            continue
        reading = (
            f"{summary} A distance of 0 means alike, and 1 wholly apart. A column has drifted when its shift "
            "is both significant and large."
        )
        yield Block(f"Columns: {against}", reading, [_table(rows[:MOST_COLUMNS])], notes=notes)
        yield _histograms(source, rows, against)


def _table(rows: list[Row]) -> Table:
    lines = [
        [
            name(row["column_name"], "share of nulls" if row["method"] == "nulls" else None),
            figure(row["distance"]),
            bar,
            Cell(
                _STATES[row["drifted"]],
                row["reason"] if row["drifted"] is None else f"p {probability(row['p_adjusted'])}",
                strong=bool(row["drifted"]),
            ),
        ]
        for row, bar in zip(rows, bars(rows, "distance", mark=0), strict=True)
    ]
    return Table(["column", "distance", "", "result"], lines)


def _histograms(source: Source, rows: list[Row], against: str) -> Block:
    reference, dataset = rows[0]["reference"], rows[0]["dataset"]
    worst = dict(list(groups(rows, "column_name").items())[:MOST_HISTOGRAMS])
    found = source.rows("histograms", reference=reference, dataset=dataset, column_name=list(worst))
    bins = groups(sorted(found, key=lambda row: row["bin"]), "column_name")
    charts = [_histogram(own[0], bins[column]) for column, own in worst.items() if column in bins]
    reading = (
        f"The columns that moved most. Broad pale bars are each bin's share of {short(reference)}, and narrow "
        f"dark ones its share of {short(dataset)}: with no drift, they end together."
    )
    return Block(f"Distributions: {against}", reading, charts=charts)


def _histogram(test: Row, bins: list[Row]) -> Chart:
    """Of too many bins, those that moved most are kept, in their order."""
    moved = sorted(bins, key=lambda row: -abs((row["share"] or 0) - (row["reference_share"] or 0)))
    kept = sorted(moved[:MOST_BINS], key=lambda row: row["bin"])
    cut = f" The {MOST_BINS} of {len(bins):,} bins that moved most." if len(bins) > MOST_BINS else ""
    return histogram(
        short(test["column_name"]),
        [row["label"] or "" for row in kept],
        (short(test["reference"]), [row["reference_share"] or 0 for row in kept]),
        (short(test["dataset"]), [row["share"] or 0 for row in kept]),
        f"{_STATES[test['drifted']].capitalize()}, at a distance of {number(test['distance'])}.{cut}",
    )
