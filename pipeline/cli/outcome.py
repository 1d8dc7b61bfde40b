"""How each date of a run ended, and the files that tell a scheduler: a JSON summary and JUnit XML."""

import datetime as dt
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any
from xml.etree import ElementTree

from ...checks.verdict import FAILING, fails_on_verdict
from ..causes import items, past_items
from ..errors import BoresightError
from ..results import as_rows
from ..store.tables import RUN, FindingRow, PastFindingRow
from .failure import COULD_NOT
from .formats import plain
from .rows import title
from .terminal import lines

if TYPE_CHECKING:
    import polars as pl

    from ..flow import Result

COLUMNS = (
    "run_date",
    "run_id",
    "exit_status",
    "stored",
    "verdict",
    "next_step",
    "error",
    "decision",
    "decision_model",
    "decision_reason",
)
_LISTED = ("datasets", "row_counts", "metrics", "findings", "past_findings")


@dataclass(frozen=True)
class Outcome:
    run_date: dt.date | None
    run_id: str | None = None
    exit_status: int = COULD_NOT
    stored: bool = False
    verdict: str | None = None
    next_step: str | None = None
    error: str | None = None
    decision: str | None = None
    decision_model: str | None = None
    decision_reason: str | None = None
    fail_on: str = "fail"
    tables: Mapping[str, "pl.DataFrame"] = field(default_factory=dict)

    @classmethod
    def of(cls, result: "Result", fail_on: str) -> "Outcome":
        """From a finished run. Keeps only the small tables, since a backfill holds one of these for each date."""
        tables = {name: result.tables[name] for name in ("runs", *_LISTED)}
        metrics = tables["metrics"]
        tables["metrics"] = metrics.filter(metrics["class"].is_null(), segment="all")
        return cls(
            run_date=result.run_date,
            run_id=result.run_id,
            exit_status=result.exit_status,
            stored=result.stored,
            verdict=result.verdict,
            next_step=tables["runs"]["next_step"][0],
            decision=result.decision,
            decision_model=result.decision_model,
            decision_reason=tables["runs"]["decision_reason"][0],
            fail_on=fail_on,
            tables=tables,
        )

    def row(self) -> dict[str, object]:
        return {column: getattr(self, column) for column in COLUMNS}

    def listed(self, table: str) -> list[dict[str, Any]]:
        return self.tables[table].drop(column.name for column in RUN).to_dicts() if self.tables else []

    @property
    def findings(self) -> list[FindingRow]:
        return as_rows(FindingRow, self.tables["findings"]) if self.tables else []

    @property
    def news(self) -> dict[str, list[str]]:
        """A text for each cause of a warning or a failure, by what has become of it."""
        past = as_rows(PastFindingRow, self.tables["past_findings"]) if self.tables else []
        live = items(row for row in self.findings if row["severity"] != "info" and not row["muted"])
        return {
            "new": [item.news.text for item in live if item.news],
            "continuing": [item.text for item in live if not item.news or item.news.lead is not item.lead],
            **{
                state: [item.text for item in past_items(past, state)]
                for state in ("resolved", "not_rechecked")
            },
        }


def worst(outcomes: Sequence[Outcome]) -> int:
    return max(outcome.exit_status for outcome in outcomes)


def save(outcomes: Sequence[Outcome], summary: Path | None, junit: Path | None) -> None:
    for path, content in ((summary, _summary), (junit, _junit)):
        if path:
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content(outcomes))
            except OSError as error:
                raise BoresightError(f"Cannot write {path}: {error.strerror}. Pass another path.") from None


def _summary(outcomes: Sequence[Outcome]) -> bytes:
    runs = [
        outcome.row() | {"news": outcome.news} | {table: outcome.listed(table) for table in _LISTED}
        for outcome in outcomes
    ]
    last = {key: getattr(outcomes[-1], key) for key in ("verdict", "decision", "decision_model")}
    whole = {"exit_status": worst(outcomes), **last, "runs": runs}
    return (json.dumps(plain(whole), indent=2) + "\n").encode()


def _junit(outcomes: Sequence[Outcome]) -> bytes:
    root = ElementTree.Element("testsuites", name="boresight")
    for outcome in outcomes:
        suite = ElementTree.SubElement(root, "testsuite", name=f"boresight {outcome.run_date or 'run'}")
        if outcome.error:
            _case(suite, "run", "run", "error", outcome.error)
        else:
            tag = "failure" if fails_on_verdict(outcome.verdict, outcome.fail_on) else "system-out"
            _case(suite, "run", "run", tag, f"Verdict: {outcome.verdict}. {outcome.next_step or ''}")
        _findings(suite, outcome)
    for element in (root, *root):
        totals = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
        element.attrib |= {name: str(len(list(element.iter(tag)))) for name, tag in totals.items()}
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)) + b"\n"


def _findings(suite: ElementTree.Element, outcome: Outcome) -> None:
    seen: dict[str, int] = {}
    failing = {"fail", *FAILING[outcome.fail_on]}  # a failure is shown as one, even where it stops nothing
    for finding in outcome.findings:
        name = title(finding, "check_name", "dataset", "model", "slice", "column_name", "metric")
        seen[name] = seen.get(name, 0) + 1  # CI systems merge cases of one name
        if finding["severity"] in failing and not finding["muted"]:
            tag = "failure"
        else:
            tag = "skipped" if finding["muted"] or finding["evidence_for"] == "unchecked" else "system-out"
        text = f"{finding['severity']}: {finding['message']}\n{finding['action'] or ''}"
        _case(suite, finding["check_name"], name + (f" ({seen[name]})" if seen[name] > 1 else ""), tag, text)


def _case(suite: ElementTree.Element, check: str, name: str, tag: str, text: str) -> None:
    case = ElementTree.SubElement(suite, "testcase", classname=f"boresight.{check}", name=_xml(name))
    detail = ElementTree.SubElement(case, tag)
    detail.text = _xml(text)
    if tag != "system-out":
        detail.set("message", detail.text.partition("\n")[0])


def _xml(text: str) -> str:
    """Text without control codes and lone surrogates, which XML cannot hold even escaped."""
    return re.sub("[\ud800-\udfff\ufffe\uffff]", "\ufffd", lines(text).rstrip())
