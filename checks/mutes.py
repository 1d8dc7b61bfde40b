"""Known findings, silenced for a while."""

import datetime as dt
import difflib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from .findings import Finding
from .names import NAMES


@dataclass(frozen=True)
class Mute:
    check_name: str
    reason: str
    until: dt.date
    column: str | None = None
    slice: str | None = None
    dataset: str | None = None
    model: str | None = None

    def matches(self, finding: Finding) -> bool:
        pairs = (
            (self.check_name, finding.check_name),
            (self.column, finding.column_name or finding.segment),
            (self.slice, finding.slice),
            (self.dataset, finding.dataset),
            (self.model, finding.model),
        )
        return all(wanted is None or _plain(wanted) == _plain(found or "") for wanted, found in pairs)


def muted(finding: Finding, mutes: Sequence[Mute], date: dt.date) -> Finding:
    """The finding, marked if a mute that is in force on the date matches it."""
    mute = next((mute for mute in mutes if date <= mute.until and mute.matches(finding)), None)
    return replace(finding, muted=True, mute_reason=mute.reason) if mute else finding


def applied(
    findings: Sequence[Finding], mutes: Sequence[Mute], date: dt.date, own_checks: Sequence[str] = ()
) -> list[Finding]:
    """The findings with their marks, and then a finding for each mute that silences nothing."""
    names = NAMES | {name.casefold() for name in own_checks}
    marked = _with_echoes([muted(finding, mutes, date) for finding in findings])
    return marked + [muted(finding, mutes, date) for finding in _idle(mutes, marked, date, names)]


def _with_echoes(findings: Sequence[Finding]) -> list[Finding]:
    """To mute a broken column is to mute its drift. What speaks for a verdict needs a mute of its own."""
    reasons = {
        (f.dataset, f.column_name): f.mute_reason
        for f in findings
        if f.muted and f.check_name == "broken_column" and not f.slice
    }
    return [
        replace(f, muted=True, mute_reason=reasons[f.dataset, f.column_name])
        if f.check_name in ("drift", "separating_column") and (f.dataset, f.column_name) in reasons
        else f
        for f in findings
    ]


def _idle(
    mutes: Sequence[Mute], findings: Sequence[Finding], date: dt.date, names: frozenset[str]
) -> Iterator[Finding]:
    for number, mute in enumerate(mutes, 1):
        name, matched = f"mute[{number}] of {mute.check_name!r}", [f for f in findings if mute.matches(f)]
        if date > mute.until:
            back = any(not finding.muted and finding.severity != "info" for finding in matched)
            yield Finding(
                "mute_expired",
                "warn" if back else "info",
                f"{name} ended on {mute.until} ({mute.reason}){', and its finding is back' if back else ''}.",
                "Mend the cause, or move `until`." if back else "Take it out of the config.",
            )
        elif not matched:
            typed = mute.check_name.strip().casefold()
            near = [] if typed in names else difflib.get_close_matches(typed, sorted(names), n=1)
            yield Finding(
                "mute_unused",
                "info",
                f"{name} matches no finding of this run.{f' Did you mean {near[0]!r}?' if near else ''}",
                "Check its names against the `findings` table, or take it out.",
            )


def _plain(name: str) -> list[str]:
    return [part.strip() for part in name.casefold().split(",")]
