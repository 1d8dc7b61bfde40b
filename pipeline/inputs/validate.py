"""Which rows of a batch are bad, and why."""

from collections.abc import Iterator, Mapping

import polars as pl

from ...checks import schemas
from ...checks.schemas import Expectation
from . import cells
from .read import Batch
from .rules import FileColumn, Value
from .spec import Job, is_probability

FAULTS = pl.Schema({"index": pl.Int64, "column_name": pl.String, "value": pl.String, "reason": pl.String})
KINDS = {
    "number": "a number",
    "boolean": "true or false",
    "time": "a date or time",
    "vector": "a list of numbers",
}
TOTAL = "total"


def slot_of(alias: str) -> int:
    return int(alias.rpartition("_")[2])


class Validator:
    def __init__(self, job: Job, values: Mapping[str, Value], aliases: Mapping[FileColumn, str]) -> None:
        """`values` is what each column of the parsed rows comes from, and `aliases` names the batch's columns."""
        self.job, self.values, self.aliases = job, values, aliases
        self.outputs = {
            slot: [
                a for a in values if a in job.fields and job.fields[a].part == "output" and slot_of(a) == slot
            ]
            for slot in job.reading.slots
        }
        strict = [v for a, v in values.items() if a not in job.fields or job.fields[a].part != "feature"]
        self.strict = list(dict.fromkeys(root for value in strict for root in value.roots()))

    def faults(self, batch: Batch, rows: pl.DataFrame) -> pl.DataFrame:
        """The first fault of each bad row, in the order of the rows."""
        found = [FAULTS.to_frame(), *self._unread(batch)]
        checked, expectations = self._expectations(rows)
        failures = [schemas.failures(checked, expectations), *self._probabilities(checked)]
        for (alias,), part in (
            pl.concat(failures).sort("column", "reason").group_by("column", maintain_order=True)
        ):
            found.append(self._described(batch, rows, str(alias), part))
        return pl.concat(found).unique("index", keep="first").sort("index")

    def _unread(self, batch: Batch) -> Iterator[pl.DataFrame]:
        if batch.problems.count():
            index = batch.problems.is_not_null().arg_true()
            yield _faults(index, None, None, batch.problems.drop_nulls())
        for column in self.strict:
            if (flags := batch.unreadable[self.aliases[column]]).any():
                raw = batch.raw[self.aliases[column]].filter(flags)
                yield _faults(
                    flags.arg_true(), column.name, raw, f"is not {KINDS.get(column.kind, 'readable')}"
                )

    def _expectations(self, rows: pl.DataFrame) -> tuple[pl.DataFrame, dict[str, Expectation]]:
        """The expectations, and the rows with the Boolean columns that say where a cell is needed."""
        vocabulary, fields = self.job.vocabulary, self.job.fields
        allowed = vocabulary.codes(vocabulary.classes) if vocabulary.classes else None
        needs = {alias: need for slot in self.outputs for alias, need in self._needs(slot)}
        if "actual" in self.values:
            needs |= {
                a: pl.col("actual").is_not_null() for a in self.values if a in ("weight", "sample_weight")
            }
        expectations = {alias: Expectation(required=True) for alias in self.values if alias not in fields}
        for alias in self.values.keys() & fields.keys():
            field = fields[alias]
            if field.part != "feature" and not is_probability(alias):
                required = f"needs_{alias}" if alias in needs else field.required
                expectations[alias] = Expectation(
                    field.values, required, allowed if field.coded == "class" else None
                )
        checked = rows.with_columns(**{f"needs_{alias}": need for alias, need in needs.items()})
        return checked, dict(sorted(expectations.items()))

    def _needs(self, slot: int) -> Iterator[tuple[str, pl.Expr]]:
        """A model that gave any output must give all that it ever gives. A row with none lacks the first model's."""

        def gave(*slots: int) -> pl.Expr:
            return pl.any_horizontal(pl.col(a for one in slots for a in self.outputs[one]).is_not_null())

        needed = gave(slot) | ~gave(*self.outputs) if slot == min(self.outputs) else gave(slot)
        kinds = {
            TOTAL + f"_{slot}" if is_probability(alias) else alias: alias for alias in self.outputs[slot]
        }
        for name, alias in kinds.items():
            exempt = [model for model, column in self.job.vocabulary.lacking if column == alias]
            yield name, needed & ~(pl.col("model").is_in(exempt) & gave(slot)) if exempt else needed

    def _probabilities(self, rows: pl.DataFrame) -> Iterator[pl.DataFrame]:
        """A model's probabilities are stacked and checked as one column, since there may be a thousand."""
        for slot, outputs in self.outputs.items():
            if not (names := [alias for alias in outputs if is_probability(alias)]):
                continue
            stacked = rows.select(*names, needed=f"needs_{TOTAL}_{slot}").unpivot(
                index="needed", value_name="p"
            )
            failed = schemas.failures(stacked, {"p": Expectation("probability", "needed")})
            yield failed.with_columns(
                pl.col("index") % rows.height, column=stacked["variable"].gather(failed["index"])
            )
            name = f"{TOTAL}_{slot}"
            total = rows.select(pl.sum_horizontal(names, ignore_nulls=False).alias(name))
            yield schemas.failures(total, {name: Expectation("total")})

    def _described(self, batch: Batch, rows: pl.DataFrame, alias: str, failed: pl.DataFrame) -> pl.DataFrame:
        index = failed["index"]
        if alias.startswith(TOTAL):
            names = filter(is_probability, self.outputs[slot_of(alias)])
            return _faults(
                index, "probabilities", rows[index].select(names).sum_horizontal(), failed["reason"]
            )
        value = self.values[alias]
        if isinstance(value, FileColumn):
            raw = batch.raw[self.aliases[value]]
        else:
            raw = value.evaluate(lambda column: batch.values[self.aliases[column]], rows.height)
        return _faults(index, value.name, raw.gather(index), failed["reason"])


def _faults(
    index: pl.Series, column: str | None, raw: pl.Series | None, reason: pl.Series | str
) -> pl.DataFrame:
    value = None if raw is None else (raw if raw.dtype == pl.String else cells.spelled(raw)).str.head(200)
    frame = pl.DataFrame({"index": index, "column_name": column, "value": value, "reason": reason})
    return frame.cast(FAULTS)
