"""The top of the report: the verdict, its evidence, and the run's other findings."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from ..causes import NOT_RECHECKED, RESOLVED, Item, headings, items, past_items
from ..figures import counted
from ..results import MEANINGS, SEVERITIES, UNCHECKED, decision_words
from ..store.tables import FindingRow, PastFindingRow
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
    messages: list[tuple[str, str]]
    """Each with its age: `new`, or its dates."""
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
    others: str
    """A count of the caveats."""
    urgent: list[Listing]
    """Failures, the evidence for the verdict, and new warnings."""
    caveats: list[Listing]
    """Warnings that go on, what there was no data to check, and what is resolved."""
    asides: list[Listing]


def verdict(source: Source, most: int) -> Verdict:
    """The verdict and its lists of findings, each cut to the worst `most`."""
    run, findings, past = source.run, source.rows(FindingRow), source.rows(PastFindingRow)
    said = run["next_step"] or ""
    findings = [row | {"action": None} if (row["action"] or "") in said else row for row in findings]
    live = items(row for row in findings if not row["muted"])
    muted = items(
        row | {"action": f"Muted: {row['mute_reason']}", "proposal": None} for row in findings if row["muted"]
    )

    def of_kind(evidence: str | None, severity: str | None = None) -> list[Item]:
        return [item for item in live if item.evidence_for == evidence and severity in (None, item.severity)]

    warnings = of_kind(None, "warn")
    urgent = {
        "Failures": of_kind(None, "fail"),
        **{words: of_kind(kind) for kind, words in headings(run["verdict"]).items()},
        "New warnings": [item for item in warnings if item.news],
    }
    caveats = {
        "Warnings": [item for item in warnings if not item.news],
        UNCHECKED: of_kind("unchecked"),
        NOT_RECHECKED: past_items(past, "not_rechecked"),
        RESOLVED: past_items(past, "resolved"),
    }
    if run["verdict"] == "keep":  # what it could not check is the limit of that verdict
        urgent[UNCHECKED] = caveats.pop(UNCHECKED)
    asides = {"Notes": of_kind(None, "info"), "Muted": muted}
    others = {"warning": caveats["Warnings"], "resolved finding": caveats[RESOLVED]}
    failures = sum(item.severity == "fail" for item in live)
    meaning = MEANINGS.get(run["verdict"] or "", "this run stored none")
    return Verdict(
        name=run["verdict"],
        headline=HEADLINES.get(run["verdict"] or "", "No verdict"),
        meaning=f"{meaning[0].upper()}{meaning[1:]}.",
        decision=decision_words(run),
        next_step=run["next_step"],
        alert=f"This run has {counted(failures, 'failing finding')}." if failures else "",
        others=", ".join(counted(len(own), noun) for noun, own in others.items() if own),
        urgent=[_listing(words, rows, most) for words, rows in urgent.items() if rows],
        caveats=[_listing(words, rows, most) for words, rows in caveats.items() if rows],
        asides=[_listing(words, rows, most) for words, rows in asides.items() if rows],
    )


def _listing(heading: str, listed: list[Item], most: int) -> Listing:
    advice: dict[tuple[str, str, str | None, str | None], list[tuple[str, str]]] = {}
    for item in _in_turns(listed)[:most]:
        lead = item.lead
        key = (item.severity, lead["check_name"], lead["action"], lead["proposal"])
        if heading in (RESOLVED, NOT_RECHECKED):
            key = ("ended" if heading == RESOLVED else item.severity, lead["check_name"], None, None)
        advice.setdefault(key, []).append((item.text, item.age))
    return Listing(
        heading,
        [
            Advice(severity, short(check), messages, action, _pasteable(proposal))
            for (severity, check, action, proposal), messages in advice.items()
        ],
        left_out(len(listed), most, "finding", "verdict"),
    )


def _in_turns(listed: list[Item]) -> list[Item]:
    """Within a severity, checks take turns, so that one with a thousand findings hides no other."""
    seen: Counter[tuple[str, str]] = Counter()
    turns = []
    for item in listed:
        seen[key := (item.severity, item.lead["check_name"])] += 1
        turns.append((SEVERITIES.index(item.severity), seen[key], item))
    return [item for *_, item in sorted(turns, key=lambda entry: entry[:2])]


def _pasteable(proposal: str | None) -> list[str]:
    """A proposal's lines. A long one is left out whole, since part of it would mean something else."""
    if proposal and len(proposal) > LONGEST_PROPOSAL:
        return ["# Too long to show here: `boresight verdict` prints it."]
    return proposal.strip("\n").split("\n") if proposal else []
