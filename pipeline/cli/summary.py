"""The one screen that ends a run."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from ..figures import interval, number
from ..ranking import is_weighted, note, ranked
from ..results import groups
from ..store.tables import CountRow, DatasetRow, FindingRow, MetricRow
from . import verdict
from .cells import count
from .night import Night
from .outcome import Outcome
from .table import Cell, Line, table
from .terminal import heading, say

if TYPE_CHECKING:
    import polars as pl

MOST_MODELS = 5
MOST_FINDINGS = 3


def show(tables: Mapping[str, "pl.DataFrame"]) -> None:
    night = Night.of(tables)
    say(f"The run for {night.run['run_date']}", "dim")
    verdict.show_outcome(night.run)
    _show_inputs(night)
    _show_models(night)
    verdict.show(night.run, night.rows(FindingRow).dicts(), most=MOST_FINDINGS)


def show_dates(outcomes: Sequence[Outcome]) -> None:
    def line(outcome: Outcome) -> list[Cell | str]:
        live = [row["severity"] for row in outcome.findings if not row["muted"]]
        state = "stored" if outcome.stored else "nothing changed"
        return [
            str(outcome.run_date or ""),
            Cell(str(outcome.exit_status), "red" if outcome.exit_status else None, right=True),
            outcome.verdict or "",
            " ".join(filter(None, [outcome.decision, outcome.decision_model])),
            *(count(None if outcome.error else live.count(severity)) for severity in ("fail", "warn")),
            (outcome.error or state).partition("\n")[0],
        ]

    table(["date", "status", "verdict", "decision", "failures", "warnings", "outcome"], map(line, outcomes))
    say()


def show_row_counts(rows: list[CountRow]) -> None:
    outcomes = sorted(
        {row["outcome"] for row in rows if row["n"]} | {"used"}, key=lambda name: (name != "used", name)
    )
    lines = []
    for (dataset, name), own in groups(rows, "dataset", "input").items():
        counts = {row["outcome"]: row["n"] for row in own}
        cells = [count(counts.get(outcome, 0)) for outcome in outcomes]
        lines.append([dataset, name, count(sum(counts.values())), *cells])
    table(["dataset", "input", "rows", *outcomes], lines, keys=2, grouped=1)


def _show_inputs(night: Night) -> None:
    counts = groups(night.rows(CountRow).dicts(), "dataset")
    lines: list[Line] = []
    for dataset in night.rows(DatasetRow).dicts():
        rest = groups((row for row in counts.get(dataset["dataset"], []) if row["n"]), "outcome")
        rest.pop("used", None)
        window = f"{dataset['window_start']} to {dataset['window_end']}" if dataset["window_end"] else ""
        unused = ", ".join(f"{sum(row['n'] for row in own):,} {outcome}" for outcome, own in rest.items())
        lines.append([dataset["dataset"], count(dataset["n"]), count(dataset["n_labelled"]), window, unused])
    say()
    table(["dataset", "examples", "labelled", "window", "rows not used"], lines)


def _show_models(night: Night) -> None:
    metric = night.run["primary_metric"]
    overall = [
        row
        for row in night.rows(MetricRow).where(metric=[metric], segment=["all"])
        if row["class"] is None and row["n"]
    ]
    if not overall:
        return
    weighted = is_weighted(overall)
    lines, left_out = [], False
    for dataset, rows in groups(overall, "dataset").items():
        for position, (_, row) in enumerate(ranked(rows)):
            if position >= MOST_MODELS and row["model"] != night.run["champion"]:
                left_out = True
                continue
            value = interval(row["value"], row["low"], row["high"])
            unweighted = Cell(number(row["unweighted"]) if weighted else "", right=True)
            lines.append([dataset, night.marked(row["model"]), value, unweighted, note(row)])
    heading("Models, best first")
    table(["dataset", "model", f"{metric} [95% interval]", "unweighted", "note"], lines, keys=2, grouped=1)
    if left_out:
        say("`boresight compare` ranks every model.", "dim")
