"""Stored findings as people read them: one item for each cause, which says whether it is new."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from ..checks.causes import BLAMES, is_root
from .results import EVIDENCE, SEVERITIES, groups, slice_name
from .store.tables import FindingRow, PastFindingRow

RESOLVED = "Resolved"
NOT_RECHECKED = "Found earlier, and could not be checked again"
MOST_NAMED = 4


def is_new(row: FindingRow) -> bool:
    """False too in a run that was stored without `first_seen`."""
    return row["first_seen"] == row["run_date"]


@dataclass(frozen=True)
class Item:
    """The findings of one cause. The first tells it best."""

    rows: Sequence[FindingRow]

    @property
    def lead(self) -> FindingRow:
        return self.rows[0]

    @property
    def severity(self) -> str:
        return self.lead["severity"]

    @property
    def evidence_for(self) -> str | None:
        return next((row["evidence_for"] for row in self.rows if row["evidence_for"]), None)

    @property
    def name(self) -> str:
        """Such as `drift in 'width'`, or `gate of B`."""
        check, column, model = self.lead["check_name"], self.lead["column_name"], self.lead["model"]
        if column and check not in BLAMES:
            return f"{check} in {column!r}"
        return f"{check} of {model}" if model else check

    @property
    def news(self) -> "Item | None":
        """Those of its findings that are new. A new note is no news of a warning."""
        rows = [
            row for row in self.rows if is_new(row) and row["severity"] in ("fail", "warn", self.severity)
        ]
        return Item(rows) if rows else None

    @property
    def age(self) -> str:
        """`new` or `since DATE`; empty where that was not stored."""
        if not (first_seen := self.lead["first_seen"]):
            return ""
        if last_seen := self.lead.get("last_seen"):
            return (
                f"seen on {last_seen}"
                if first_seen == last_seen
                else f"seen from {first_seen} to {last_seen}"
            )
        return "new" if is_new(self.lead) else f"since {first_seen}"

    @property
    def text(self) -> str:
        return f"{self.lead['message']} {self.elsewhere}".strip()

    @property
    def in_brief(self) -> "Item":
        """Without what other checks say of the cause, unless that is a failure, or newer than the rest."""
        lead = self.lead
        return Item(
            [
                row
                for row in self.rows
                if row["check_name"] == lead["check_name"]
                or row["severity"] == "fail"
                or is_new(row) > is_new(lead)
            ]
        )

    @property
    def elsewhere(self) -> str:
        """Where else the cause shows, as sentences."""
        lead, *rest = self.rows
        alike = [row for row in rest if row["check_name"] == lead["check_name"]]
        others = [row for row in rest if row["check_name"] != lead["check_name"]]
        link = "It may also explain:" if _is_fault(lead) else "Same cause:"
        parts = {"Also": _elsewhere(lead, alike), link: _elsewhere(lead, others)}
        return " ".join(f"{opening} {words}." for opening, words in parts.items() if words)


def items(findings: Iterable[FindingRow]) -> list[Item]:
    """The worst first, and of those the new. Findings that speak for different verdicts or proposals stay apart."""
    causes: dict[object, list[FindingRow]] = {}
    for position, row in enumerate(findings):
        causes.setdefault(row["cause"] or position, []).append(row)
    found = [Item(sorted(rows, key=_rank)) for own in causes.values() for rows in _apart(own)]
    return sorted(found, key=lambda item: (SEVERITIES.index(item.severity), not item.news))


def reasons_for(verdict: str | None) -> list[str]:
    """The kinds of evidence that a verdict rests on."""
    return (
        ["change_metric", "change_sets"]
        if verdict == "change_both"
        else [k for k in EVIDENCE if k == verdict]
    )


def headings(verdict: str | None) -> dict[str, str]:
    """Of each kind of evidence, with the verdict's own first."""
    return {kind: EVIDENCE[kind] for kind in (*reasons_for(verdict), *EVIDENCE)}


def past_items(rows: Iterable[PastFindingRow], status: str) -> list[Item]:
    return items(row for row in rows if row["status"] == status and not row["muted"])


def _apart(rows: list[FindingRow]) -> Iterator[list[FindingRow]]:
    """Findings that speak for nothing join the first that does. All that a fault explains joins it, but failures."""
    if any(_is_fault(row) for row in rows):
        yield [row for row in rows if _is_fault(row) or row["severity"] != "fail"]
        rows = [row for row in rows if not _is_fault(row) and row["severity"] == "fail"]
    parts = groups(rows, "evidence_for", "proposal")
    plain = parts.pop((None, None), [])
    for (evidence, _), own in parts.items():
        if evidence == "unchecked":
            yield own
        else:
            yield own + plain
            plain = []
    if plain:
        yield plain


def _is_fault(row: FindingRow) -> bool:
    return row["evidence_for"] == "fix_pipeline"


def _rank(row: FindingRow) -> tuple[int, ...]:
    telling = (_is_fault(row), row["proposal"], is_root(row["check_name"]), row["evidence_for"])
    return SEVERITIES.index(row["severity"]), *(not mark for mark in telling)


def _elsewhere(lead: FindingRow, rows: list[FindingRow]) -> str:
    """Such as `on test`, or `drift in 'width', 'device'; drift in 'age' (new)`."""
    kinds: dict[tuple[str, bool], list[FindingRow]] = {}
    for row in rows:
        kinds.setdefault((row["check_name"], is_new(row) and not is_new(lead)), []).append(row)
    parts = []
    for (check, is_news), own in kinds.items():
        differing = {
            "in": [] if check in BLAMES else [repr(name) for name in _others(lead, own, "column_name")],
            "where": [] if check in BLAMES else _others(lead, own, "slice"),
            "for": _others(lead, own, "model"),
            "on": _others(lead, own, "dataset"),
        }
        words = [] if check == lead["check_name"] else [check]
        words += [f"{word} {some(names)}" for word, names in differing.items() if names]
        parts.append((" ".join(words) or f"{len(own):,} more like it") + (" (new)" if is_news else ""))
    return "; ".join(parts)


def _others(lead: FindingRow, rows: list[FindingRow], column: str) -> list[str]:
    """The rows' values, unless they are all the lead's."""
    ours, *theirs = (slice_name(row) if column == "slice" else row.get(column) for row in (lead, *rows))
    names = list(dict.fromkeys(str(name) for name in theirs if name))
    return [] if names == [ours] else names


def some(names: Sequence[str], most: int = MOST_NAMED) -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest
