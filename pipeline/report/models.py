"""The ranking, and whether its differences are real."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from ..figures import PLAIN, p_text, span
from ..ranking import ahead, better_of, is_weighted, note, ranked_by, win_in_words
from ..results import alarm, groups
from ..store.tables import ComparisonRow, MetricRow
from .page import (
    LONG_NAME,
    Block,
    Cell,
    Table,
    bars,
    count,
    difference,
    estimate,
    left_out,
    once,
    pair_name,
    short,
)
from .source import MOST_DATASETS, Source

MOST_MODELS = 10
MOST_PAIRS = 6
_BASES = {
    True: "on the examples that both scored",
    False: "in an A/B test, allowing for their different traffic",
}
_BETTER = {"lower": "lower is better", "higher": "higher is better", "zero": "nearer zero is better"}


def blocks(source: Source) -> Iterator[Block]:
    ranks = ranking(source, MOST_MODELS)
    if len(source.standings) > len(source.detailed):
        detail = (
            f"Slices, curves and other metrics are shown for {' and '.join(map(short, source.detailed))}."
        )
        ranks = replace(ranks, notes=[*ranks.notes, detail])
    yield ranks
    yield differences(source, MOST_PAIRS)


def unlike(dataset: str) -> str:
    """The note under whatever shows models side by side, each on its own examples."""
    return (
        f"The models scored different examples of {short(dataset)}, and one may have had the harder ones. "
        "Compare them by the ranking, which allows for that."
    )


def direction(source: Source) -> str:
    better = better_of({"metric": source.metric, "better": source.run["primary_better"]})
    return _BETTER[better] if better else "this version does not know which way is better"


def ranking(source: Source, most: int) -> Block:
    if not source.standings:
        return Block("Ranking", "", notes=["No model is ranked, since no example could be measured."])
    tables, notes = [], []
    for dataset, places in list(source.standings.items())[:MOST_DATASETS]:
        shown = [
            (place, row)
            for at, (place, row) in enumerate(places)
            if at < most or row["model"] == source.run["champion"]
        ]
        tables.append(_ranking_table(source, dataset, shown))
        notes += left_out(len(places), len(shown), "model", "compare")
        # The table itself has the like-for-like value.
        said = ((row["model"], note(row | {"comparable": None})) for _, row in shown)
        notes += once(f"{short(model)} on {short(dataset)}: {words}." for model, words in said if words)
    declared = source.task.metric(source.metric)
    about = f", {declared.about}" if declared else ""
    reading = (
        f"Models are ranked by {source.named}{about}; {direction(source)}. Brackets hold the 95% interval."
    )
    if any(map(source.is_adjusted, list(source.standings)[:MOST_DATASETS])):
        reading += (
            " Where models scored different examples, as in an A/B test, one may have had the harder ones. "
            "They are then ranked like for like: by how each differs, on like examples, from the one that scored most."
        )
    notes += left_out(len(source.standings), MOST_DATASETS, "dataset", "compare")
    return Block("Ranking", reading, tables, notes=once(notes, 8))


def _ranking_table(source: Source, dataset: str, places: list[tuple[int | None, MetricRow]]) -> Table:
    rows = [row for _, row in places]
    weighted, adjusted, unit = is_weighted(rows), source.is_adjusted(dataset), source.digits(dataset)
    lines = []
    for (place, row), bar in zip(places, bars([span(row) for row in rows]), strict=True):
        unweighted = f"unweighted {unit.value(row['unweighted'])}" if weighted else None
        model = Cell(source.name(row["model"]), unweighted, strong=place == 1)
        values = [estimate(span(row), unit, strong=place == 1), bar]
        if adjusted:
            like = estimate(
                (ranked_by(row), None, None), unit.apart(*map(ranked_by, rows[:2])), strong=place == 1
            )
            values = [like, estimate(span(row), unit)]
        lines.append([count(place), model, *values, count(row["n"])])
    headers = [f"{source.named}, like for like", "on its own examples"] if adjusted else [source.named, ""]
    return Table(["#", "model", *headers, "n"], lines, source.dated(dataset, short(dataset)))


def differences(source: Source, most: int) -> Block:
    """Pairs near the top of the ranking come first."""
    tables, notes, alpha = [], [], alarm(source.run, "alpha")
    bases = []
    found = groups(source.rows(ComparisonRow, metric=source.metric, segment="all"), "dataset")
    for dataset in [name for name in source.standings if name in found][:MOST_DATASETS]:
        standing = {row["model"]: row for _, row in source.standings[dataset]}
        values = {model: row["value"] for model, row in standing.items()}
        order = {model: at for at, model in enumerate(values)}
        rows = _leaders_first(found[dataset], order)[:most]
        bases += [_BASES[bool(row["paired"])] for row in rows]
        lines = []
        spans = [(row["difference"], row["low"], row["high"]) for row in rows]
        for row, gap, bar in zip(rows, spans, bars(spans, mark=0), strict=True):
            better = ahead(row, values.get(row["model_a"]), values.get(row["model_b"]))
            clear = better is not None and row["p_adjusted"] is not None and row["p_adjusted"] < alpha
            test = p_text(row["p_adjusted"]) + ("" if row["paired"] else ", on different examples")
            result = "no clear winner"
            if better and clear:
                rival = row["model_b"] if better == row["model_a"] else row["model_a"]
                position = "the first" if better == row["model_a"] else "the second"
                winner = better if len(better) <= LONG_NAME else position
                result = win_in_words(winner, standing.get(better), standing.get(rival))
            outcome = Cell(result, test, strong=clear)
            lines.append([Cell(pair_name(row)), difference(gap, source.unit), bar, outcome])
        tables.append(
            Table(["models", "difference", "", "result"], lines, source.dated(dataset, short(dataset)))
        )
        notes += [f"{pair_name(row)} on {short(dataset)}: {row['reason']}." for row in rows if row["reason"]]
        notes += left_out(len(found[dataset]), most, "pair", "compare")
    reading = (
        f"The first model's {source.named} minus the second's, {'; or '.join(once(bases))}. "
        f"A win is clear when p, which allows for the number of tests, is under {PLAIN.exact(alpha)}."
    )
    return Block("Are the differences real?", reading, tables, notes=once(notes))


def _leaders_first(rows: list[ComparisonRow], order: Mapping[str, int]) -> list[ComparisonRow]:
    """Each pair with its higher-ranked model first, so that a lead always has the same sign."""

    def places(row: ComparisonRow) -> list[int]:
        return [order.get(model, len(order)) for model in (row["model_a"], row["model_b"])]

    return sorted((row if places(row) == sorted(places(row)) else _swapped(row) for row in rows), key=places)


def _swapped(row: ComparisonRow) -> ComparisonRow:
    gap, low, high = (end and -end for end in (row["difference"], row["high"], row["low"]))
    return row | {
        "model_a": row["model_b"],
        "model_b": row["model_a"],
        "difference": gap,
        "low": low,
        "high": high,
    }
