"""`verdict`, and findings wherever they are shown."""

from ... import sql
from ..figures import counted
from ..results import EVIDENCE, MEANINGS, SEVERITIES, UNCHECKED, decision_words, groups
from ..store.tables import FindingRow, RunRow
from . import options
from .formats import Format
from .night import Night, open_store
from .rows import Rows
from .terminal import Style, heading, say, verbatim

_STYLES: dict[str, Style] = {"fail": "red", "warn": "yellow", "info": "dim"}
_INDENT = " " * 8


def verdict(
    date: options.Date = None,
    form: options.Format = Format.table,
    config: options.ConfigPath = None,
    store: options.Store = None,
) -> None:
    """Should the metric or the dev/test sets change, or is the pipeline broken?

    Shows the verdict, which model to ship, the findings, what could not be checked, and the next step.
    In csv and json there is a row for each finding, with the verdict on every row.

    Example: boresight verdict --date 2024-03-01
    """
    with open_store(config, store, date) as opened:
        if Rows(opened.query(sql.text("store/verdict")), "").needs_table(form):
            night = Night.stored(opened)
            say(f"The run for {night.run['run_date']}", "dim")
            show_outcome(night.run)
            show(night.run, night.rows(FindingRow).dicts())


def show_outcome(run: RunRow) -> None:
    """Prints the verdict and the decision."""
    name = run["verdict"]
    colour: Style = "green" if name == "keep" else "yellow"
    say()
    say(f"({MEANINGS[name]})" if name in MEANINGS else "", label=f"Verdict: {name} ", label_style=colour)
    if words := decision_words(run):
        say(f"{words}. {run['decision_reason']}", label="Decision: ", label_style="bold")


def show(run: RunRow, findings: list[FindingRow], *, most: int | None = None) -> None:
    """Prints the findings and the next step. `most` cuts each list, and drops lesser actions."""
    live = groups((_brief(row, run) if most else row for row in findings if not row["muted"]), "evidence_for")
    others = [row for row in live.get(None, []) if not most or row["severity"] != "info"]
    only_warnings = {row["severity"] for row in others} == {"warn"}
    if most and only_warnings and (run["verdict"] or "").startswith(("change_", "fix_")):
        say()
        say(f"`boresight verdict` lists {counted(len(others), 'warning')} beside the reasons below.", "dim")
    else:
        show_findings("Findings", others, most)
    if muted := [row for row in findings if row["muted"]]:
        reasons = dict.fromkeys(f"{row['check_name']} ({row['mute_reason']})" for row in muted)
        say()
        say(f"{counted(len(muted), 'finding')} muted: {'; '.join(reasons)}", "dim")
    for kind, words in EVIDENCE.items():
        show_findings(words, live.get(kind, []), most)
    if unchecked := live.get("unchecked"):
        heading(UNCHECKED)
        for row in unchecked[:most]:
            action = f" {row['action']}" if row["action"] and not most else ""
            say(row["message"] + action, label="  - ")
        _more(unchecked, most)
    if run["next_step"]:
        say()
        say(run["next_step"], label="Next: ", label_style="bold")


def _brief(finding: FindingRow, run: RunRow) -> FindingRow:
    """The finding without its action, unless it fails the run or sways the verdict and the next step differs."""
    matters = finding["severity"] == "fail" or finding["evidence_for"]
    is_next = (finding["action"] or "") in (run["next_step"] or "")
    return finding if matters and not is_next else finding | {"action": None}


def show_findings(title: str, findings: list[FindingRow], most: int | None = None) -> None:
    """Prints findings under a heading, the worst first. A check's action is printed once."""
    if not findings:
        return
    heading(title)
    ordered = sorted(findings, key=lambda row: SEVERITIES.index(row["severity"]))
    for (severity, check, action, proposal), alike in groups(
        ordered[:most], "severity", "check_name", "action", "proposal"
    ).items():
        for row in alike:
            say(f"{row['message']} [{check}]", label=f"  {severity}  ", label_style=_STYLES[severity])
        if action:
            say(action, "dim", label=f"{_INDENT}→ ")
        if proposal:
            say()
            verbatim(proposal)
            if alike[-1] is not ordered[:most][-1]:
                say()
    _more(findings, most)


def _more(findings: list[FindingRow], most: int | None) -> None:
    if most and len(findings) > most:
        say(f"and {len(findings) - most:,} more, which `boresight verdict` lists", "dim", label=_INDENT)
