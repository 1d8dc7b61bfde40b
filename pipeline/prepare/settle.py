"""Leaves one row for each key of an input, so that no join multiplies rows, and says what became of the rest."""

import datetime as dt
from collections import Counter
from pathlib import Path

import polars as pl

from ...checks.quality import MOST_OF_ONE_ID
from ..engines import Engine
from ..inputs.spec import MOST_QUARANTINED, QUARANTINE, ROW_BITS, hashed
from ..inputs.stage import id_at
from ..plan.window import Days
from .staging import StagedDataset

CONFLICT = "conflicts with another row of the same id, and no time settles it"
EPOCH = dt.date(1970, 1, 1)


def within(engine: Engine, staged: str, days: Days) -> str:
    """The staged predictions of these days."""
    return engine.view(
        "prepare/window", staged=staged, first=(days[0] - EPOCH).days, last=(days[1] - EPOCH).days
    )


class Settler:
    def __init__(self, engine: Engine, dataset: StagedDataset, name: str) -> None:
        """Of the dataset's input of this name."""
        self.engine, self.name, self.plan = engine, name, dataset.plan.inputs[name]
        self.timezone = dataset.timezone
        self.models = dataset.model_codes if name == "predictions" else []
        self.dropped: dict[str, Path] = {}
        """The rows that do not stand, by the staged table that they are of."""
        self.commonest_id: tuple[str, int] | None = None
        """After `account`: of the first conflicts' ids, the one with the most quarantined rows, and their number."""
        self.most_repeated: tuple[str, int] | None = None
        """After `account`: the id with the most duplicate or superseded rows, and their number, if they are many."""
        self.keys = self.plan.aliases("key")
        """What, beside the id, tells rows apart that may both stand."""
        if len(self.models) > 1 or (name == "reviews" and dataset.plan.reviews_name_models):
            self.keys.insert(0, "model")
        if name == "tags":
            self.keys.append("tagset")
        hashes = hashed(self.plan.fields, self.plan.repeats)
        self.facts = hashes.get("facts", [])
        """What all rows of an id must agree on, whatever their key. Their tags are pooled instead."""
        stated = self.plan.aliases("output", "grade", "fact")
        self.contents = [a for a in stated if not self.plan.fields[a].in_digest and a not in self.keys]
        """What the rows of one key must agree on."""
        if "digest" in hashes:
            self.contents.append("digest")

    def settle(self, staged: str, folder: Path | None = None) -> str:
        """The rows that stand. Where `staged` is a bucket, its `folder` allows a quick look for repeats first."""
        engine, by_bits = self.engine, self.keys == ["model"]
        is_crossed = self.name == "predictions" and "annotator" in self.keys
        if folder and not (self.facts or is_crossed) and engine.are_distinct(folder, ["k1", *self.keys]):
            return staged
        models = self.models if by_bits else []
        quick = engine.materialise(
            "prepare/suspects",
            staged=staged,
            keys=[] if is_crossed else self.keys,
            models=models,
            has_facts=bool(self.facts),
        )
        suspects = engine.attach([quick])
        if not engine.collect("prepare/count", table=suspects).item():
            return staged
        key = ["k1", "k2", *self.keys]
        dropped = engine.materialise(
            "prepare/dropped",
            staged=staged,
            suspects=suspects,
            key=key,
            contents=self.contents,
            agreements=[
                (column, _agreeing_on(column, key) if is_crossed else key) for column in self.contents
            ]
            + [(fact, ["k1", "k2"]) for fact in self.facts],
            ranked_by={column.kind: column.alias for column in self.plan.settled_by},
            times=self.plan.aliases("time"),
            answers=self._answers(),
        )
        self.dropped[staged] = dropped
        return engine.view("prepare/live", staged=staged, dropped=engine.attach([dropped]))

    def _answers(self) -> list[str]:
        """The columns that people fill in."""
        if self.name == "reviews":
            return [alias for alias, field in self.plan.fields.items() if field.kind == "grade"]
        return ["actual"] if self.name == "labels" and "actual" in self.plan.fields else []

    def account(self, ids: str) -> tuple[Counter[str], Counter[tuple[str | None, str]], pl.DataFrame]:
        """Over all buckets: the dropped rows by outcome, the conflicts by column, and the first of their rows."""
        outcomes, reasons = Counter[str](), Counter[tuple[str | None, str]]()
        if not self.dropped:
            return outcomes, reasons, QUARANTINE.to_frame()
        dropped = self.engine.attach(list(self.dropped.values()))
        disputed = enumerate(self.contents + self.facts)
        columns = {number: self.plan.fields[alias].name for number, alias in disputed if alias != "digest"}
        for outcome, dispute, n in self.engine.collect("prepare/drop_counts", dropped=dropped).rows():
            outcomes[outcome] += n
            if outcome == "quarantined":
                reasons[columns.get(dispute), CONFLICT] += n
        if outcomes["duplicate"] + outcomes["superseded"] > MOST_OF_ONE_ID:
            n, pos = self.engine.collect("prepare/most_repeated", dropped=dropped).row(0)
            self.most_repeated = (self._id_at(pos), n) if n > MOST_OF_ONE_ID else None
        sides = self.engine.collect("prepare/conflicts", dropped=dropped, ids=ids, most=MOST_QUARANTINED)
        sides = self._with_commonest_id(sides).select("pos", "dispute", "id")
        rows = [(pos, columns.get(dispute), id and f"id {id}", CONFLICT) for pos, dispute, id in sides.rows()]
        return outcomes, reasons, pl.DataFrame(rows, schema=QUARANTINE, orient="row")

    def _with_commonest_id(self, sides: pl.DataFrame) -> pl.DataFrame:
        """Only one input's ids are kept as text. A placeholder that it lacks is looked up in its own file."""
        if sides.is_empty():
            return sides
        pos, id, n, k1 = sides.sort("n", "id", -pl.col("pos")).select("pos", "id", "n", "k1").row(-1)
        if id is None and n > MOST_OF_ONE_ID:
            id = self._id_at(pos)
            sides = sides.with_columns(id=pl.when(k1=k1).then(pl.lit(id)).otherwise("id"))
        self.commonest_id = None if id is None else (id, n)
        return sides

    def _id_at(self, pos: int) -> str:
        file, row = divmod(pos, 2**ROW_BITS)
        return id_at(self.plan.readings[file], row, self.timezone)


def _agreeing_on(column: str, key: list[str]) -> list[str]:
    """With a row for each model and annotator, a label is the same for all models, and the rest for all annotators."""
    return [part for part in key if part != ("model" if column == "actual" else "annotator")]
