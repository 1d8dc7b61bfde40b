"""The ranking, whether its differences are real, and the other metrics."""

from collections.abc import Iterator

from ..figures import number, probability
from ..measure.metrics import lookup
from ..ranking import ahead, is_weighted, ranked
from ..results import Row, alarm, groups
from .page import Block, Cell, Table, bars, count, estimate, left_out, name, once, short
from .source import MOST_DATASETS, Source

MOST_MODELS = 10
MOST_PAIRS = 6
MOST_METRICS = 24
BETTER = {"lower": "lower is better", "higher": "higher is better", "zero": "nearer zero is better"}


def blocks(source: Source) -> Iterator[Block]:
    yield ranking(source, MOST_MODELS)
    if source.standings:
        yield differences(source, MOST_PAIRS)
        yield _other_metrics(source)


def ranking(source: Source, most: int) -> Block:
    if not source.standings:
        return Block("Ranking", "", notes=["No model is ranked, since no prediction has a label."])
    tables, notes = [], []
    for dataset, places in list(source.standings.items())[:MOST_DATASETS]:
        shown = [
            (place, row)
            for at, (place, row) in enumerate(places)
            if at < most or row["model"] == source.run["champion"]
        ]
        tables.append(_ranking_table(source, dataset, shown))
        notes += left_out(len(places), len(shown), "model", "compare")
        notes += once(
            f"{short(row['model'])} on {short(dataset)}: {row['reason']}."
            for _, row in shown
            if row["reason"]
        )
    declared = lookup(source.metric, source.task.name)
    about = f", {declared.about}" if declared else ""
    reading = (
        f"Models are ranked by {source.metric}{about}; {BETTER[source.run['primary_better']]}. "
        "Brackets hold the 95% interval."
    )
    notes += left_out(len(source.standings), MOST_DATASETS, "dataset", "compare")
    return Block("Ranking", reading, tables, notes=once(notes, 8))


def _ranking_table(source: Source, dataset: str, places: list[tuple[int | None, Row]]) -> Table:
    rows = [row for _, row in places]
    weighted = is_weighted(rows)
    lines = [
        [
            count(place),
            Cell(
                source.name(row["model"]),
                f"unweighted {number(row['unweighted'])}" if weighted else None,
                strong=place == 1,
            ),
            estimate(row, strong=place == 1),
            bar,
            count(row["n"]),
        ]
        for (place, row), bar in zip(places, bars(rows), strict=True)
    ]
    return Table(["#", "model", source.metric, "", "n"], lines, short(dataset))


def differences(source: Source, most: int) -> Block:
    """Pairs near the top of the ranking come first."""
    tables, notes, alpha = [], [], alarm(source.run, "alpha")
    found = groups(source.rows("comparisons", metric=source.metric, segment="all"), "dataset")
    for dataset in [one for one in source.standings if one in found][:MOST_DATASETS]:
        values = {row["model"]: row["value"] for _, row in source.standings[dataset]}
        order = {model: at for at, model in enumerate(values)}
        rows = sorted(
            found[dataset], key=lambda row: sorted(order.get(row[f"model_{s}"], len(order)) for s in "ab")
        )[:most]
        lines = []
        for row, bar in zip(rows, bars(rows, "difference", mark=0), strict=True):
            better = ahead(row | {f"value_{side}": values.get(row[f"model_{side}"]) for side in "ab"})
            clear = better is not None and row["p_adjusted"] is not None and row["p_adjusted"] < alpha
            pair = f"{short(row['model_a'])} \N{MINUS SIGN} {short(row['model_b'])}"
            test = f"p {probability(row['p_adjusted'])}{'' if row['paired'] else ', unpaired'}"
            outcome = Cell(f"{short(better)} is better" if clear else "no clear winner", test, strong=clear)
            lines.append([Cell(pair), estimate(row, "difference", sign="+"), bar, outcome])
        tables.append(Table(["models", "difference", "", "result"], lines, short(dataset)))
        notes += left_out(len(found[dataset]), most, "pair", "compare")
    reading = (
        f"The first model's {source.metric} minus the second's, on the examples that both scored. An interval "
        "that spans zero could be chance; p is adjusted for the number of tests."
    )
    return Block("Are the differences real?", reading, tables, notes=once(notes))


def _other_metrics(source: Source) -> Block:
    tables, notes = [], []
    for dataset in source.detailed:
        models = list(source.overall(dataset))
        rows = source.rows("metrics", dataset=dataset, model=models, segment="all", class_=None)
        by_metric = groups(rows, "metric")
        defined = [own for own in by_metric.values() if any(row["value"] is not None for row in own)]
        lines = [_metric_line(own, models) for own in defined[:MOST_METRICS]]
        tables.append(Table(["metric", *map(source.name, models)], lines, short(dataset)))
        notes += left_out(len(defined), MOST_METRICS, "metric", "metrics")
        notes += left_out(len(source.standings[dataset]), len(models), "model", "metrics")
        for reason, own in groups((row for row in rows if row["value"] is None), "reason").items():
            notes.append(f"No value for {short(', '.join(groups(own, 'metric')), 200)}: {reason}.")
    reading = (
        "Where models are side by side, each row's best value is bold, whether or not its lead is clear."
    )
    return Block("Every metric", reading if len(source.featured) > 1 else "", tables, notes=once(notes))


def _metric_line(rows: list[Row], models: list[str]) -> list[Cell]:
    cells = {row["model"]: estimate(row, strong=place == 1 and len(rows) > 1) for place, row in ranked(rows)}
    return [name(rows[0]["metric"]), *(cells.get(model, count(None)) for model in models)]
