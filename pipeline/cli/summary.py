"""The one screen that ends a run."""

import io
import itertools
import re
from collections.abc import Mapping, Sequence
from contextlib import redirect_stdout
from typing import TYPE_CHECKING, NamedTuple

from ...checks.figures import listed
from ...checks.names import UNSEEN
from ..causes import Item, is_new, items, past_items, reasons_for, some
from ..figures import counted, metric_name, span
from ..ranking import digits_of, note, ranked
from ..results import groups
from ..store.tables import CountRow, DatasetRow, FindingRow, MetricRow, PastFindingRow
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
    names: int
    """Of findings that are only named, in each list."""
    is_terse: bool = False
    """Whether findings are cut to their opening."""
    has_advice: bool = False
    """Whether a decision to stay says how many labels would settle it, and how to get them."""


ROOMS = (
    Room(3, 3, 3, 5, 3, has_advice=True),
    Room(3, 3, 3, 5, 3),
    Room(3, 3, 2, 4, 3),
    Room(2, 2, 2, 3, 2),
    Room(2, 2, 2, 2, 2, is_terse=True),
    Room(1, 1, 2, 2, 2, is_terse=True),
    Room(1, 1, 1, 2, 2, is_terse=True),
    Room(1, 1, 1, 2, 1, is_terse=True),
    Room(1, 0, 1, 2, 1, is_terse=True),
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
        self.has_details = False
        """Whether a finding was only named."""

    def show(self) -> None:
        reason = self.run["decision_reason"] or ""
        # A nightly job would give the same command every morning.
        is_nightly = any(row["window_end"] for row in self.night.rows(DatasetRow).dicts())
        dropped = ["`boresight "] if is_nightly or not self.room.has_advice else []
        if not self.room.has_advice:
            dropped.append("It would take about ")
        reason = " ".join(part for part in _sentences(reason) if not any(words in part for words in dropped))
        verdict.show_outcome(self.run, reason)
        self._show_findings()
        self._show_unchecked()
        more = self._show_ranking()
        if self.has_details:
            self.left_out.insert(0, "the details")
        if self.left_out:
            more.insert(0, f"`boresight verdict` has {listed(self.left_out)}.")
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
        self._name("", failures[MOST_FAILURES:], "more failure")
        self._list("Why", reasons[:most])
        self._name("", reasons[most:], "more reason")

        warnings = [item for item in rest if item.severity == "warn" and item not in reasons]
        news = [item.news for item in warnings if item.news and not self._is_in_decision(item)]
        self._list("New", news[: self.room.news], "yellow", dated=False)
        if self.room.news:
            self._name("", news[self.room.news :], "more warning", dated=False)
        else:
            self._name("New", news, "warning", dated=False)
        if not any(item.news for item in (*failures, *reasons, *warnings)):
            _say("New", "No new warning or failure.")
        self._name("Still", [item for item in warnings if not item.news and item.evidence_for != "unchecked"])
        self._name("Resolved", past_items(self.past, "resolved"), style="green")
        told = [item for item in (*failures, *reasons, *news) if item.lead in self.told]
        self.has_details |= any(len(item.rows) > len(item.in_brief.rows) for item in told)
        notes = [item for item in rest if item.severity == "info" and not self._is_unchecked(item)]
        self._count(len(notes), "note")
        self._count(sum(bool(row["muted"]) for row in self.findings), "muted finding")

    def _is_in_decision(self, item: Item) -> bool:
        """Whether the decision has just said that this set cannot tell two models apart."""
        opening = item.lead["message"].partition(" cannot tell ")[0] + " cannot tell "
        return item.lead["check_name"] == "set_too_small" and opening in (self.run["decision_reason"] or "")

    def _name(
        self, label: str, named: Sequence[Item], noun: str = "", style: Style = "bold", *, dated: bool = True
    ) -> None:
        """Findings in a few words each, after their count if there is a `noun`."""
        if named:
            self.has_details = True
            names = (f"{item.name} ({item.age})" if dated and item.age else item.name for item in named)
            opening = f"{counted(len(named), noun)}: " if noun else ""
            _say(label, f"{opening}{some(list(dict.fromkeys(names)), self.room.names, '; ')}.", style)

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
        if phrases:
            _say("Not checked", "; ".join(phrases) + ".")
        self._name("Not checked again", past_items(self.past, "not_rechecked"))

    def _show_ranking(self) -> list[str]:
        """Returns what it has left out, in words."""
        metric = self.run["primary_metric"]
        overall = self.night.rows(MetricRow).where(metric=[metric], segment=["all"])
        found = groups((row for row in overall if row["class"] is None and row["n"]), "dataset")
        lines: list[Line] = []
        notes, hidden = [], []
        # With room for one, it is production, where a crowded night's trouble is.
        live = [row["dataset"] for row in self.night.rows(DatasetRow).where(role=["production"])]
        order = sorted(found, key=lambda name: name not in live) if self.room.datasets == 1 else list(found)
        for dataset in order[: self.room.datasets]:
            rows = found[dataset]
            unit = digits_of(rows)
            for position, (_, row) in enumerate(ranked(rows)):
                model = row["model"]
                if position >= self.room.models and not self._is_at_stake(model):
                    hidden.append(model)
                    continue
                lines.append([dataset, self.night.marked(model), estimate(span(row), unit), count(row["n"])])
                if words := note(row):
                    notes.append(f"{model} on {dataset}: {words}.")
        if {f"{metric}_judge", f"{metric}_human"} <= set(self.night.rows(MetricRow).values("metric")):
            notes.insert(0, f"`{metric}` is the judge's grade, corrected by people's reviews.")
        say()
        if lines:
            title = f"{metric_name(metric, self.run)} (95% interval)"
            table([str(self.run["run_date"]), "best first", title, "n"], lines, keys=2, grouped=1)
            say(" ".join(notes), "dim")
        rest = [counted(len(set(hidden)), "more model")] if hidden else []
        if others := order[self.room.datasets :]:
            rest.append(f"on {some(others)}")
        return [f"`boresight compare` also ranks {', and '.join(rest)}."] if rest else []

    def _is_at_stake(self, model: str) -> bool:
        """The champion, the decision's model, and a rival that the decision cannot tell from the best."""
        is_rival = f" from {model}: " in (self.run["decision_reason"] or "")
        return is_rival or model in (self.run["champion"], self.run["decision_model"])

    def _list(self, label: str, shown: Sequence[Item], style: Style = "bold", *, dated: bool = True) -> None:
        for position, item in enumerate(shown):
            self.told.append(item.lead)
            is_cut = self.room.is_terse and item.severity != "fail"
            message = _opening(item.lead["message"]) if is_cut else item.lead["message"]
            age = item.age if dated or not is_new(item.lead) else ""
            marks = [item.lead["check_name"] if item.severity == "fail" else "", age]
            mark = f"[{', '.join(filter(None, marks))}]" if any(marks) else ""
            text = " ".join(filter(None, [message, item.in_brief.elsewhere, mark]))
            _say("" if position else label, text, style)

    def _count(self, n: int, noun: str) -> None:
        if n:
            self.left_out.append(counted(n, noun))


def _say(label: str, text: str, style: Style = "bold") -> None:
    """With no label, a further entry under the one before."""
    say(text, label=f"{label}: ".ljust(_LABEL) if label else "- ".rjust(_LABEL), label_style=style)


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
