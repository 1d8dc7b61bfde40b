"""`verdict`, and findings wherever they are shown."""

from collections.abc import Sequence
from typing import Annotated

import typer

from ... import sql
from ..causes import NOT_RECHECKED, RESOLVED, Item, headings, items, past_items
from ..figures import counted
from ..results import MEANINGS, UNCHECKED, decision_words
from ..store.tables import FindingRow, PastFindingRow, RunRow
from . import options
from .formats import Format
from .night import Night, open_store
from .rows import Rows
from .terminal import Style, heading, say, verbatim

_STYLES: dict[str, Style] = {"fail": "red", "warn": "yellow", "info": "dim"}
_INDENT = " " * 8


def verdict(
    date: options.Date = None,
    every: Annotated[
        bool, typer.Option("--all", help="Show each finding by itself, and not one item for each cause.")
    ] = False,
    form: options.Format = Format.table,
    config: options.ConfigPath = None,
    store: options.Store = None,
) -> None:
    """Should the metric or the dev/test sets change, or is the pipeline broken?

    Shows the verdict, which model to ship, the reasons and the next step. Then come the other findings, each new
    or with its first date, what could not be checked, and what is resolved.
    In csv and json there is a row for each finding, with the verdict on every row.

    Example: boresight verdict --date 2024-03-01
    """
    with open_store(config, store, date) as opened:
        if Rows(opened.query(sql.text("store/verdict")), "").needs_table(form):
            _show(Night.stored(opened), every)


def show_outcome(run: RunRow, reason: str | None) -> None:
    """Prints the verdict, and the decision with this reason."""
    name = run["verdict"]
    colour: Style = "green" if name == "keep" else "yellow"
    say(f"({MEANINGS[name]})" if name in MEANINGS else "", label=f"Verdict: {name} ", label_style=colour)
    if words := decision_words(run):
        say(f"{words}. {reason}", label="Decision: ", label_style="bold")


def show_findings(title: str, findings: list[FindingRow]) -> None:
    _show_items(title, items(findings))


def _show(night: Night, every: bool) -> None:
    run, findings, past = night.run, night.rows(FindingRow).dicts(), night.rows(PastFindingRow).dicts()
    if every:
        for row in (*findings, *past):
            row["cause"] = None
    live = items(row for row in findings if not row["muted"])
    plain = [item for item in live if not item.evidence_for]
    show_outcome(run, run["decision_reason"])
    for kind, words in headings(run["verdict"]).items():
        _show_items(words, [item for item in live if item.evidence_for == kind], run["next_step"])
    _show_items("Failures", [item for item in plain if item.severity == "fail"], run["next_step"])
    if run["next_step"]:
        say()
        say(run["next_step"], label="Next: ", label_style="bold")
    _show_items("Warnings", [item for item in plain if item.severity == "warn"])
    _show_items(UNCHECKED, [item for item in live if item.evidence_for == "unchecked"])
    for title, status in ((NOT_RECHECKED, "not_rechecked"), (RESOLVED, "resolved")):
        if ended := past_items(past, status):
            heading(title)
            for item in ended:
                say(_told(item), label="  - ")
    _show_items("Notes", [item for item in plain if item.severity == "info"])
    say()
    if muted := [row for row in findings if row["muted"]]:
        reasons = dict.fromkeys(f"{row['check_name']} ({row['mute_reason']})" for row in muted)
        say(f"{counted(len(muted), 'finding')} muted: {'; '.join(reasons)}", "dim")
    grouped = sum(len(item.rows) - 1 for item in live)
    more = f" --all spells out {counted(grouped, 'more finding')} of the same causes." if grouped else ""
    say(f"This is the run for {run['run_date']}.{more}", "dim")


def _told(item: Item) -> str:
    return f"{item.text} [{', '.join(filter(None, [item.lead['check_name'], item.age]))}]"


def _show_items(title: str, listed: Sequence[Item], next_step: str | None = None) -> None:
    """An action is printed once after the items that share it, and not at all where it is the next step."""
    if not listed:
        return
    heading(title)
    advice: dict[tuple[str, str | None, str | None], list[Item]] = {}
    for item in listed:
        advice.setdefault((item.severity, item.lead["action"], item.lead["proposal"]), []).append(item)
    for position, ((severity, action, proposal), alike) in enumerate(advice.items(), 1):
        for item in alike:
            say(_told(item), label=f"  {severity}  ", label_style=_STYLES[severity])
        if action and action not in (next_step or ""):
            say(action, "dim", label=f"{_INDENT}→ ")
        if proposal:
            say()
            verbatim(proposal)
            if position < len(advice):
                say()
