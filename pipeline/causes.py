"""Stored findings as people read them: one item for each cause, which says whether it is new."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from ..checks.causes import BLAMES, is_root
from ..checks.titles import TITLES
from .results import EVIDENCE, SEVERITIES, groups, slice_name
from .store.tables import FindingRow, PastFindingRow

RESOLVED = "Resolved"
NOT_RECHECKED = "Found earlier, and could not be checked again"
MOST_NAMED = 4
_UNNAMED = {"column_name": "a column", "model": "a model", "dataset": "a dataset", "metric": "metric"}


def is_new(row: FindingRow) -> bool:
    """False too in a run that was stored without `first_seen`."""
    return row["first_seen"] == row["run_date"]


def _is_news(row: FindingRow) -> bool:
    return is_new(row) or (row["worsened_from"] is not None and "last_seen" not in row)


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
        """Such as `drift in 'width', 'age'`, or `examples that B skips`."""
        checks = [self.lead["check_name"]] if _is_fault(self.lead) else [self.lead["check_name"], "drift"]
        found = ([row for row in self.rows if row["check_name"] == check] for check in dict.fromkeys(checks))
        return ", with ".join(_title(rows) for rows in found if rows)

    @property
    def news(self) -> "Item | None":
        """Those of its findings that are new, or much worse. A new note is no news of a warning."""
        rows = [
            row for row in self.rows if _is_news(row) and row["severity"] in ("fail", "warn", self.severity)
        ]
        return Item(rows) if rows else None

    @property
    def age(self) -> str:
        """`new`, `since DATE` or `worse, since DATE`; empty where that was not stored."""
        if not (first_seen := self.lead["first_seen"]):
            return ""
        if last_seen := self.lead.get("last_seen"):
            return (
                f"seen on {last_seen}"
                if first_seen == last_seen
                else f"seen from {first_seen} to {last_seen}"
            )
        if is_new(self.lead):
            return "new"
        return f"worse, since {first_seen}" if _is_news(self.lead) else f"since {first_seen}"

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
                or _is_news(row) > _is_news(lead)
            ]
        )

    @property
    def elsewhere(self) -> str:
        """Where else the cause shows, as sentences."""
        lead, *rest = self.rows
        alike = [row for row in rest if row["check_name"] == lead["check_name"]]
        also = [f"Also {_elsewhere(lead, own)}{mark}." for mark, own in _by_age(lead, alike).items()]
        # What other checks say of a broken column is that fault over again.
        others = [
            row
            for row in rest
            if row not in alike and not (_is_fault(lead) and _column(row) and _column(row) == _column(lead))
        ]
        titles = [
            _title(own) + mark
            for mark, rows in _by_age(lead, others).items()
            for own in groups(rows, "check_name").values()
        ]
        link = "It may explain" if _is_fault(lead) else "Seen with it:"
        return " ".join([*also, f"{link} {'; '.join(titles)}."] if titles else also)


def items(findings: Iterable[FindingRow]) -> list[Item]:
    """The worst first, and of those the new. Findings that speak for different verdicts or proposals stay apart."""
    causes: dict[object, list[FindingRow]] = {}
    for position, row in enumerate(findings):
        causes.setdefault(row["cause"] or position, []).append(row)
    found = [Item(sorted(rows, key=_rank)) for own in causes.values() for rows in _apart(own)]
    return sorted(found, key=_urgency)


def _urgency(item: Item) -> tuple[int, ...]:
    marks = (_is_news(item.lead), item.news, _is_fault(item.lead))
    return SEVERITIES.index(item.severity), *(not mark for mark in marks)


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


def _column(row: FindingRow) -> str | None:
    return None if row["check_name"] in BLAMES else row["column_name"]


def _title(rows: Sequence[FindingRow]) -> str:
    """Of findings of one check."""
    check = rows[0]["check_name"]

    def names(field: re.Match[str]) -> str:
        key = field[1]
        found = dict.fromkeys(str(name) for row in rows if (name := row.get(key)))
        return some([repr(name) if key == "column_name" else name for name in found]) or _UNNAMED[key]

    if check == "gate" and rows[0]["evidence_for"] == "unchecked":
        return "a gate that cannot be judged"
    title = re.sub(r"{(\w+)}", names, TITLES[check]) if check in TITLES else check
    return f"{title} where {slice_name(rows[0])}" if check == "gate" and slice_name(rows[0]) else title


def _by_age(lead: FindingRow, rows: Iterable[FindingRow]) -> dict[str, list[FindingRow]]:
    """By the mark of those that are news where the lead is not."""
    found: dict[str, list[FindingRow]] = {}
    for row in rows:
        mark = " (new)" if is_new(row) else " (worse)"
        found.setdefault(mark if _is_news(row) and not is_new(lead) else "", []).append(row)
    return found


def _elsewhere(lead: FindingRow, rows: list[FindingRow]) -> str:
    """Where the lead's check found the same: `on test`, or `in 'width', 'device'`."""
    blames = lead["check_name"] in BLAMES
    differing = {
        "in": [] if blames else [repr(name) for name in _others(lead, rows, "column_name")],
        "where": [] if blames else _others(lead, rows, "slice"),
        "for": _others(lead, rows, "model"),
        "on": _others(lead, rows, "dataset"),
    }
    words = [f"{word} {some(names)}" for word, names in differing.items() if names]
    return " ".join(words) or f"{len(rows):,} more like it"


def _others(lead: FindingRow, rows: list[FindingRow], column: str) -> list[str]:
    """The rows' values, unless they are all the lead's."""
    ours, *theirs = (slice_name(row) if column == "slice" else row.get(column) for row in (lead, *rows))
    names = list(dict.fromkeys(str(name) for name in theirs if name))
    return [] if names == [ours] else names


def some(names: Sequence[str], most: int = MOST_NAMED, between: str = ", ") -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return between.join(names[:most]) + rest
