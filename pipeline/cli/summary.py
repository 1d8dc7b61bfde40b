"""The one screen that ends a run."""

import io
import itertools
import re
from collections.abc import Mapping, Sequence
from contextlib import redirect_stdout
from typing import TYPE_CHECKING, NamedTuple

from ...checks.names import UNSEEN
from ..causes import Item, items, past_items, reasons_for, some
from ..figures import counted, metric_name, span
from ..ranking import digits_of, note, ranked
from ..results import groups
from ..store.tables import CountRow, FindingRow, MetricRow, PastFindingRow
from . import verdict
from .cells import count, estimate
from .night import Night
from .outcome import Outcome
from .table import Cell, Line, table
from .terminal import Style, narrowed, say

if TYPE_CHECKING:
    import polars as pl

LINES, COLUMNS = 24, 80
MOST_FAILURES = 3
MOST_UNCHECKED = 5
_LABEL = len("Decision: ")


class Room(NamedTuple):
    """The most that is shown of each part."""

    reasons: int
    news: int
    datasets: int
    models: int
    is_terse: bool = False
    """Whether findings are cut to their opening, and the decision goes without its advice."""


ROOMS = (
    Room(3, 3, 3, 5),
    Room(3, 3, 2, 4),
    Room(2, 2, 2, 3),
    Room(2, 2, 2, 3, is_terse=True),
    Room(1, 1, 2, 2, is_terse=True),
    Room(1, 1, 1, 2, is_terse=True),
    Room(1, 0, 1, 2, is_terse=True),
)
"""The first that fits is used. A night with much wrong overflows the last, since failures are not left out."""


def show(tables: Mapping[str, "pl.DataFrame"]) -> None:
    night = Night.of(tables)

    def fits(room: Room) -> bool:
        with redirect_stdout(io.StringIO()) as screen:
            _Summary(night, room).show()
        return screen.getvalue().count("\n") <= LINES

    with narrowed(COLUMNS):
        _Summary(night, next(filter(fits, ROOMS), ROOMS[-1])).show()


class _Summary:
    def __init__(self, night: Night, room: Room) -> None:
        self.night, self.run, self.room = night, night.run, room
        self.findings, self.past = night.rows(FindingRow).dicts(), night.rows(PastFindingRow).dicts()
        self.live = items(row for row in self.findings if not row["muted"])
        self.has_rivals = len(night.rows(MetricRow).values("model")) > 1
        self.told: list[FindingRow] = []
        self.left_out: list[str] = []
        """Counts of what only `verdict` lists."""

    def show(self) -> None:
        reason = self.run["decision_reason"] or ""
        if self.room.is_terse:
            reason = " ".join(sentence for sentence in _sentences(reason) if "`boresight " not in sentence)
        verdict.show_outcome(self.run, reason)
        self._show_findings()
        self._show_unchecked()
        more = self._show_ranking()
        if self.left_out:
            more.insert(0, f"`boresight verdict` has {', '.join(self.left_out)}.")
        if unmatched := sum(row["n"] for row in self.night.rows(CountRow).where(outcome=["unmatched"])):
            more.append(f"`boresight validate` has {counted(unmatched, 'row')} with no prediction.")
        if more:
            _say("More", " ".join(more), "dim")
        if self.run["next_step"]:
            _say("Next", self.run["next_step"])

    def _show_findings(self) -> None:
        failures = [item for item in self.live if item.severity == "fail"]
        rest = [item for item in self.live if item.severity != "fail"]
        by_kind = [
            [item for item in rest if item.evidence_for == k] for k in reasons_for(self.run["verdict"])
        ]
        # The kinds take turns, so that each half of `change_both` gets its reason.
        reasons = [item for turn in itertools.zip_longest(*by_kind) for item in turn if item]
        most = max(self.room.reasons, len(by_kind))
        self._list("Fails", failures[:MOST_FAILURES], "red")
        if hidden := failures[MOST_FAILURES:]:
            _say("", f"{counted(len(hidden), 'more failure')} ({_checks(hidden)}): see `boresight verdict`.")
        self._list("Why", reasons[:most])
        self._count(len(reasons[most:]), "more reason")

        warnings = [item for item in rest if item.severity == "warn" and item not in reasons]
        news = [item.news for item in warnings if item.news]
        self._list("New", news[: self.room.news], "yellow", dated=False)
        if hidden := news[self.room.news :]:
            words = counted(len(hidden), "more warning" if self.room.news else "warning")
            _say("" if self.room.news else "New", f"{words} ({_checks(hidden)}): see `boresight verdict`.")
        elif not any(item.news for item in (*failures, *reasons, *warnings)):
            _say("New", "No new warning or failure.")
        if going_on := [item for item in warnings if not item.news and item.evidence_for != "unchecked"]:
            names = [f"{item.name} {item.age}".strip() for item in going_on]
            _say("Still", some(list(dict.fromkeys(names)), 2) + ".")
            self._count(len(going_on), "continuing warning")
        if resolved := past_items(self.past, "resolved"):
            names = list(dict.fromkeys(f"{item.name} ({item.age})" for item in resolved))
            _say("Resolved", some(names, 1 if self.room.is_terse else 3) + ".", "green")
            self._count(len(resolved), "resolved finding")
        told = [item for item in (*failures, *reasons, *news) if item.lead in self.told]
        self._count(sum(len(item.rows) - len(item.in_brief.rows) for item in told), "related finding")
        notes = [item for item in rest if item.severity == "info" and not self._is_unchecked(item)]
        self._count(len(notes), "note")
        self._count(sum(bool(row["muted"]) for row in self.findings), "muted finding")

    def _is_unchecked(self, item: Item) -> bool:
        """With one model there is no ranking, so none goes unchecked for want of preferences."""
        return item.evidence_for == "unchecked" and (
            self.has_rivals or item.lead["check_name"] != "no_preferences"
        )

    def _show_unchecked(self) -> None:
        rows = [row for item in self.live if self._is_unchecked(item) for row in item.rows]
        phrases = list(dict.fromkeys(_unseen(row) for row in rows if row not in self.told))
        if rest := phrases[MOST_UNCHECKED:]:
            phrases[MOST_UNCHECKED:] = [f"{len(rest):,} more, which `boresight verdict` lists"]
        if earlier := past_items(self.past, "not_rechecked"):
            phrases.append(f"{counted(len(earlier), 'earlier finding')} ({_checks(earlier)})")
        if phrases:
            _say("Not checked", "; ".join(phrases) + ".")

    def _show_ranking(self) -> list[str]:
        """Returns what it has left out, in words."""
        metric, champion = self.run["primary_metric"], self.run["champion"]
        overall = self.night.rows(MetricRow).where(metric=[metric], segment=["all"])
        found = groups((row for row in overall if row["class"] is None and row["n"]), "dataset")
        lines: list[Line] = []
        notes, hidden = [], []
        for dataset, rows in list(found.items())[: self.room.datasets]:
            unit = digits_of(rows)
            for position, (_, row) in enumerate(ranked(rows)):
                model = row["model"]
                if position >= self.room.models and model not in (champion, self.run["decision_model"]):
                    hidden.append(model)
                    continue
                lines.append([dataset, self.night.marked(model), estimate(span(row), unit), count(row["n"])])
                if words := note(row):
                    notes.append(f"{model} on {dataset}: {words}.")
        say()
        if lines:
            title = f"{metric_name(metric, self.run)} (95% interval)"
            table([str(self.run["run_date"]), "best first", title, "n"], lines, keys=2, grouped=1)
            say(" ".join(notes), "dim")
        rest = [counted(len(set(hidden)), "more model")] if hidden else []
        if others := list(found)[self.room.datasets :]:
            rest.append(f"on {some(others)}")
        return [f"`boresight compare` also ranks {', and '.join(rest)}."] if rest else []

    def _list(self, label: str, listed: Sequence[Item], style: Style = "bold", *, dated: bool = True) -> None:
        for position, item in enumerate(listed):
            self.told.append(item.lead)
            is_cut = self.room.is_terse and item.severity != "fail"
            message = _opening(item.lead["message"]) if is_cut else item.lead["message"]
            marks = [item.lead["check_name"] if item.severity == "fail" else "", item.age if dated else ""]
            mark = f"[{', '.join(filter(None, marks))}]" if any(marks) else ""
            text = " ".join(filter(None, [message, item.in_brief.elsewhere, mark]))
            _say("" if position else label, text, style)

    def _count(self, n: int, noun: str) -> None:
        if n:
            self.left_out.append(counted(n, noun))


def _say(label: str, text: str, style: Style = "bold") -> None:
    """With no label, a further entry under the one before."""
    say(text, label=f"{label}: ".ljust(_LABEL) if label else "- ".rjust(_LABEL), label_style=style)


def _checks(listed: Sequence[Item]) -> str:
    return some(list(dict.fromkeys(item.lead["check_name"] for item in listed)))


def _sentences(text: str) -> list[str]:
    return re.split(r"(?<=\.) (?=[A-Z])", text)


def _opening(message: str) -> str:
    """The first sentence; or the first two, where it is only a headline."""
    sentences = _sentences(message)
    return " ".join(sentences[: 2 if len(sentences[0]) < COLUMNS - _LABEL else 1])


def _unseen(row: FindingRow) -> str:
    """What could not be checked, in a few words."""
    if (phrase := UNSEEN.get(row["check_name"])) and all(
        row.get(key) for key in re.findall(r"{(\w+)", phrase)
    ):
        return phrase.format_map(row)
    return _sentences(row["message"])[0].removesuffix(".")


def show_dates(outcomes: Sequence[Outcome]) -> None:
    def line(outcome: Outcome) -> list[Cell | str]:
        live = [item.severity for item in items(row for row in outcome.findings if not row["muted"])]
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
