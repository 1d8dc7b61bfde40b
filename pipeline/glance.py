"""A run at a glance, as plain text and as HTML for a notebook: its verdict, its decision and its ranking."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import polars as pl
from markupsafe import Markup

from .causes import items, reasons_for
from .figures import counted, inert, metric_name, span, whole
from .ranking import better_of, digits_of, note, ranked
from .results import MEANINGS, as_rows, decision_words, groups, in_reading_order
from .store.tables import DatasetRow, FindingRow, MetricRow, RunRow

MOST_MODELS = 5
MOST_DATASETS = 3
_BETTER = {"lower": "lower is better", "higher": "higher is better", "zero": "nearer zero is better"}
_CELL = "text-align:left;padding:2px 16px 2px 0"


class Ranking(NamedTuple):
    title: str
    lines: list[list[str]]
    """The first names the columns."""


def text(tables: Mapping[str, pl.DataFrame]) -> str:
    run = as_rows(RunRow, tables["runs"])[0]
    lines = [f"{lead} {rest}".strip() for lead, rest in _statements(run, tables)]
    for title, cells in _rankings(run, tables):
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        lines += ["", title, *("  ".join(map(str.ljust, line, widths)).rstrip() for line in cells)]
    return "\n".join(map(inert, lines))


def html(tables: Mapping[str, pl.DataFrame]) -> str:
    """It sets no colours, so that it suits any theme."""
    run = as_rows(RunRow, tables["runs"])[0]
    parts = [
        Markup("<p><b>{}</b> {}</p>").format(inert(lead), _prose(rest))
        for lead, rest in _statements(run, tables)
    ]
    for title, (headers, *lines) in _rankings(run, tables):
        rows = Markup().join([_row("th", headers), *(_row("td", line) for line in lines)])
        parts.append(Markup("<p>{}</p><table>{}</table>").format(inert(title), rows))
    # Jupyter would typeset what stands between two dollar signs.
    return str(Markup('<div class="tex2jax_ignore mathjax_ignore">{}</div>').format(Markup().join(parts)))


def _prose(sentence: str) -> Markup:
    """With boresight's own commands as code."""
    parts = re.split(r"`(boresight [^`]+)`", inert(sentence))
    return Markup().join(
        Markup("<code>{}</code>").format(part) if at % 2 else part for at, part in enumerate(parts)
    )


def _row(tag: str, cells: list[str]) -> Markup:
    cell = Markup(f'<{tag} style="{_CELL}">{{}}</{tag}>')
    return Markup("<tr>{}</tr>").format(Markup().join(cell.format(inert(text)) for text in cells))


def _statements(run: RunRow, tables: Mapping[str, pl.DataFrame]) -> list[tuple[str, str]]:
    """Each as its leading words and the rest."""
    meaning = MEANINGS.get(run["verdict"] or "")
    said = [(f"Verdict for {run['run_date']}: {run['verdict'] or 'none'}", f"({meaning})" if meaning else "")]
    if decision := decision_words(run):
        said.append((f"Decision: {decision}.", run["decision_reason"] or ""))
    live = items(row for row in as_rows(FindingRow, tables["findings"]) if not row["muted"])
    failures = [item for item in live if item.severity == "fail"]
    reasons = [
        item for item in live if item.evidence_for in reasons_for(run["verdict"]) and item not in failures
    ]
    unchecked = [item for item in live if item.evidence_for == "unchecked" and run["verdict"] == "keep"]
    for lead, found in {"Fails:": failures, "Why:": reasons, "Not checked:": unchecked}.items():
        if found:
            others = f" The report has {len(found) - 1:,} more." if len(found) > 1 else ""
            said.append((lead, found[0].lead["message"] + others))
    if run["next_step"]:
        said.append(("Next:", run["next_step"]))
    return said


def _rankings(run: RunRow, tables: Mapping[str, pl.DataFrame]) -> list[Ranking]:
    overall = tables["metrics"].filter(
        pl.col("class").is_null(), pl.col("n") > 0, metric=run["primary_metric"], segment="all"
    )
    found = groups(as_rows(MetricRow, overall), "dataset")
    names = [row["dataset"] for row in in_reading_order(as_rows(DatasetRow, tables["datasets"]), run)]
    return [_ranking(run, found[name]) for name in names if name in found][:MOST_DATASETS]


def _ranking(run: RunRow, rows: list[MetricRow]) -> Ranking:
    lines = [["#", "model", f"{metric_name(run['primary_metric'], run)} (95% interval)", "n", ""]]
    unit = digits_of(rows)
    for position, (place, row) in enumerate(ranked(rows)):
        is_champion = row["model"] == run["champion"]
        if position < MOST_MODELS or is_champion:
            name = f"{row['model']} (champion)" if is_champion else row["model"]
            value = unit.interval(*span(row))
            lines.append([whole(place), name, value, whole(row["n"]), note(row) or ""])
    title = f"On {rows[0]['dataset']}"
    if better := better_of(rows[0]):
        title += f", where {_BETTER[better]}"
    if len(lines) - 1 < len(rows):
        title += f" ({len(lines) - 1} of {counted(len(rows), 'model')})"
    return Ranking(f"{title}:", lines)
