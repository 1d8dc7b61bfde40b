"""The top of the report: the verdict, its evidence, and the run's other findings."""

from dataclasses import dataclass
from typing import NamedTuple

from ..figures import counted
from ..results import EVIDENCE, MEANINGS, SEVERITIES, UNCHECKED, decision_words, groups
from ..store.tables import FindingRow
from .page import left_out, short
from .source import Source

HEADLINES = {
    "keep": "Keep the metric and the dev/test sets",
    "fix_pipeline": "Fix the pipeline",
    "change_metric": "Change the metric",
    "change_sets": "Change the dev/test sets",
    "change_both": "Change the metric and the dev/test sets",
    "inconclusive": "Inconclusive",
}
LONGEST_PROPOSAL = 2000


class Advice(NamedTuple):
    """Findings of one check that call for the same action."""

    severity: str
    check: str
    messages: list[str]
    action: str | None
    proposal: list[str]


class Listing(NamedTuple):
    heading: str
    advice: list[Advice]
    notes: list[str]


@dataclass(frozen=True)
class Verdict:
    name: str | None
    headline: str
    meaning: str
    decision: str | None
    next_step: str | None
    alert: str
    warnings: str
    urgent: list[Listing]
    """Failures, and the evidence for the verdict."""
    caveats: list[Listing]
    """Warnings, and what there was no data to check."""
    asides: list[Listing]


def verdict(source: Source, most: int) -> Verdict:
    """The verdict and its lists of findings, each cut to the worst `most`."""
    run, findings = source.run, source.rows(FindingRow)
    findings = [row | {"action": None} if row["action"] == run["next_step"] else row for row in findings]
    findings.sort(key=lambda row: SEVERITIES.index(row["severity"]))
    live = groups((row for row in findings if not row["muted"]), "evidence_for")
    other = groups(live.get(None, []), "severity")
    muted = [
        row | {"action": f"Muted: {row['mute_reason']}", "proposal": None} for row in findings if row["muted"]
    ]
    urgent = {"Failures": other.get("fail"), **{words: live.get(kind) for kind, words in EVIDENCE.items()}}
    caveats = {"Warnings": other.get("warn"), UNCHECKED: live.get("unchecked")}
    if run["verdict"] == "keep":  # what it could not check is the limit of that verdict
        urgent[UNCHECKED] = caveats.pop(UNCHECKED)
    asides = {"Notes": other.get("info"), "Muted": muted}
    failures = sum(row["severity"] == "fail" and not row["muted"] for row in findings)
    meaning = MEANINGS.get(run["verdict"] or "", "this run stored none")
    return Verdict(
        name=run["verdict"],
        headline=HEADLINES.get(run["verdict"] or "", "No verdict"),
        meaning=f"{meaning[0].upper()}{meaning[1:]}.",
        decision=decision_words(run),
        next_step=run["next_step"],
        alert=f"This run has {counted(failures, 'failing finding')}." if failures else "",
        warnings=counted(len(other["warn"]), "warning") if "warn" in other else "",
        urgent=[_listing(words, rows, most) for words, rows in urgent.items() if rows],
        caveats=[_listing(words, rows, most) for words, rows in caveats.items() if rows],
        asides=[_listing(words, rows, most) for words, rows in asides.items() if rows],
    )


def _listing(heading: str, rows: list[FindingRow], most: int) -> Listing:
    advice = [
        Advice(severity, short(check), [row["message"] for row in alike], action, _pasteable(proposal))
        for (severity, check, action, proposal), alike in groups(
            _in_turns(rows)[:most], "severity", "check_name", "action", "proposal"
        ).items()
    ]
    return Listing(heading, advice, left_out(len(rows), most, "finding", "verdict"))


def _in_turns(rows: list[FindingRow]) -> list[FindingRow]:
    """Within a severity, checks take turns, so that one with a thousand findings hides no other."""
    turns = [
        (SEVERITIES.index(severity), turn, row)
        for (severity, _), own in groups(rows, "severity", "check_name").items()
        for turn, row in enumerate(own)
    ]
    return [row for *_, row in sorted(turns, key=lambda entry: entry[:2])]


def _pasteable(proposal: str | None) -> list[str]:
    """A proposal's lines. A long one is left out whole, since part of it would mean something else."""
    if proposal and len(proposal) > LONGEST_PROPOSAL:
        return ["# Too long to show here: `boresight verdict` prints it."]
    return proposal.strip("\n").split("\n") if proposal else []
