"""Leaves one row for each key of an input, so that no join multiplies rows, and says what became of the rest."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from ..engines import Engine
from ..inputs.spec import MOST_QUARANTINED, QUARANTINE, hashed, is_probability
from ..plan import InputPlan

CONFLICT = "conflicts with another row of the same id, and no time settles it"


@dataclass
class Settler:
    engine: Engine
    name: str
    plan: InputPlan
    models: list[int]
    """The codes in the staged `model` column."""
    dropped: list[Path] = field(default_factory=list)

    @property
    def keys(self) -> list[str]:
        """What, beside the id, tells rows apart that may both stand."""
        models = ["model"] if len(self.models) > 1 else []
        return [*models, *self.plan.aliases("key"), *(["tagset"] if self.name == "tags" else [])]

    @property
    def contents(self) -> list[str]:
        stated = self.plan.aliases("output", "grade", "fact")
        own = [alias for alias in stated if not is_probability(alias) and alias not in self.keys]
        return own + ["digest"] * ("digest" in hashed(self.plan.fields, self.plan.repeats))

    @property
    def facts(self) -> list[str]:
        """What all rows of an id must agree on, whatever their key. Their tags are pooled instead."""
        return hashed(self.plan.fields, self.plan.repeats).get("facts", [])

    def settle(self, staged: str, folder: Path | None = None) -> str:
        """The rows that stand. Where `staged` is a bucket, its `folder` allows a quick look for repeats first."""
        engine, by_bits = self.engine, self.keys == ["model"]
        if folder and not self.facts and engine.are_distinct(folder, ["k1", *self.keys]):
            return staged
        aliases = {"staged": staged, "keys": self.keys}
        quick = engine.materialise(
            "prepare/suspects", **aliases, models=self.models if by_bits else [], has_facts=bool(self.facts)
        )
        suspects = engine.attach([quick])
        if not engine.collect("prepare/count", table=suspects).item():
            return staged
        dropped = engine.materialise(
            "prepare/dropped",
            **aliases,
            suspects=suspects,
            contents=self.contents,
            facts=self.facts,
            times=self.plan.aliases("time"),
            blank_loses=self.name == "labels",
        )
        self.dropped.append(dropped)
        return engine.view("prepare/live", staged=staged, dropped=engine.attach([dropped]))

    def account(self, ids: str) -> tuple[Counter[str], Counter[tuple[str | None, str]], pl.DataFrame]:
        """Over all buckets: the dropped rows by outcome, the conflicts by column, and the first of their rows."""
        outcomes, reasons = Counter[str](), Counter[tuple[str | None, str]]()
        if not self.dropped:
            return outcomes, reasons, QUARANTINE.to_frame()
        dropped = self.engine.attach(self.dropped)
        disputed = enumerate(self.contents + self.facts)
        columns = {number: self.plan.fields[alias].name for number, alias in disputed if alias != "digest"}
        for outcome, dispute, n in self.engine.collect("prepare/drop_counts", dropped=dropped).rows():
            outcomes[outcome] += n
            if outcome == "quarantined":
                reasons[columns.get(dispute), CONFLICT] += n
        sides = self.engine.collect("prepare/conflicts", dropped=dropped, ids=ids, most=MOST_QUARANTINED)
        rows = [(pos, columns.get(dispute), id and f"id {id}", CONFLICT) for pos, dispute, id in sides.rows()]
        return outcomes, reasons, pl.DataFrame(rows, schema=QUARANTINE, orient="row")
