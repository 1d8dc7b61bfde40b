"""How far each column has moved between two datasets."""

from collections.abc import Iterator

from ..figures import PLAIN, Unit, between, counted, distance, p_text
from ..ranking import most_drifted
from ..results import DRIFT_STATES, alarm, groups
from ..store.tables import DriftRow, HistogramRow
from .charts import histogram
from .page import Block, Cell, Chart, Table, bars, left_out, name, short
from .source import Source

MOST_PAIRS = 4
MOST_COLUMNS = 8
MOST_HISTOGRAMS = 6
MOST_BINS = 24
_METHODS = {"nulls": "how often it is missing", "classifier": "all columns at once"}


def blocks(source: Source) -> Iterator[Block]:
    """Production against the dataset that stands for dev, where there is one. Other pairs get a line each."""
    pairs = groups(source.rows(DriftRow, segment="all"), "reference", "dataset")
    order = sorted(
        pairs, key=lambda pair: (pair[1] not in source.production, pair[0] != source.run["reference"])
    )
    if not order:
        return
    rows = most_drifted(pairs[order[0]])
    large = alarm(source.run, "min_drift")
    reading = (
        f"{_summary(rows)} A distance of 0 means alike, and 1 wholly apart. A column has drifted when its shift "
        f"is beyond chance and large: when its distance reaches {PLAIN.exact(large)}, the upright rule, or its "
        "population stability index (PSI) does."
    )
    notes = [f"For {_against(pairs[pair])}, {_summary(pairs[pair])}" for pair in order[1:MOST_PAIRS]]
    notes += left_out(len(rows), MOST_COLUMNS, "test", "drift")
    notes += left_out(len(order), MOST_PAIRS, "comparison", "drift")
    yield Block(f"Columns: {_against(rows)}", reading, [_table(rows[:MOST_COLUMNS], large)], notes=notes)
    yield _histograms(source, _single_columns(rows))


def _single_columns(rows: list[DriftRow]) -> list[DriftRow]:
    """The rows without the test of all columns together."""
    return [row for row in rows if row["method"] != "classifier"]


def _against(rows: list[DriftRow]) -> str:
    return f"{short(rows[0]['dataset'])} against {short(rows[0]['reference'])}"


def _summary(rows: list[DriftRow]) -> str:
    tested = groups((row for row in _single_columns(rows) if row["drifted"] is not None), "column_name")
    drifted = sum(any(row["drifted"] for row in own) for own in tested.values())
    return f"{drifted:,} of {counted(len(tested), 'tested column')} drifted."


def _table(rows: list[DriftRow], large: float) -> Table:
    drawn = bars([*((row["distance"], None, None) for row in rows), (0, 0, 0)], mark=large)[
        :-1
    ]  # scaled from 0
    lines = []
    for row, bar in zip(rows, drawn, strict=True):
        psi = None if row["psi"] is None else f"PSI\xa0{distance(row['psi'])}"
        why = row["reason"] if row["drifted"] is None else p_text(row["p_adjusted"])
        result = Cell(DRIFT_STATES[row["drifted"]], why, strong=bool(row["drifted"]))
        column = name(row["column_name"], _METHODS.get(row["method"]))
        lines.append([column, Cell(distance(row["distance"]), psi, "number"), bar, result])
    return Table(["column", "distance", "", "result"], lines)


def _histograms(source: Source, rows: list[DriftRow]) -> Block:
    if not rows:
        return Block("Distributions", "")
    reference, dataset = rows[0]["reference"], rows[0]["dataset"]
    worst = dict(list(groups(rows, "column_name").items())[:MOST_HISTOGRAMS])
    found = source.rows(HistogramRow, reference=reference, dataset=dataset, column_name=list(worst))
    bins = groups(sorted(found, key=lambda row: row["bin"]), "column_name")
    charts = [_histogram(own[0], bins[column]) for column, own in worst.items() if column in bins]
    reading = (
        f"The columns that moved most. Broad pale bars are each bin's share of {short(reference)}, and narrow "
        f"dark ones its share of {short(dataset)}: with no drift, they end together."
    )
    return Block("Distributions", reading, charts=charts)


def _histogram(test: DriftRow, bins: list[HistogramRow]) -> Chart:
    """A column's chart. Of too many bins, those that moved most are kept, in their order."""
    moved = sorted(bins, key=lambda row: -abs((row["share"] or 0) - (row["reference_share"] or 0)))
    kept = sorted(moved[:MOST_BINS], key=lambda row: row["bin"])
    cut = f" The {MOST_BINS} of {len(bins):,} bins that moved most." if len(bins) > MOST_BINS else ""
    unit = PLAIN.apart(*(row["upper"] for row in bins))
    return histogram(
        short(test["column_name"]),
        [_label(row, unit) for row in kept],
        (short(test["reference"]), [row["reference_share"] or 0 for row in kept]),
        (short(test["dataset"]), [row["share"] or 0 for row in kept]),
        f"{DRIFT_STATES[test['drifted']].capitalize()}, at a distance of {distance(test['distance'])}.{cut}",
    )


def _label(row: HistogramRow, unit: Unit) -> str:
    if row["lower"] is None or row["upper"] is None:
        return row["label"] or ""
    return between(row["lower"], row["upper"], unit)
