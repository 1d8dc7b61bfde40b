"""Which rows of a batch are bad, and why."""

from collections.abc import Iterator, Mapping

import polars as pl

from ...checks import schemas
from ...checks.valid_rows import IDENTIFIER
from . import cells
from .batches import Batch
from .rules import FileColumn, Value
from .spec import Job

FAULTS = pl.Schema({"index": pl.Int64, "column_name": pl.String, "value": pl.String, "reason": pl.String})
KINDS = {
    "number": "a number",
    "grade": "a number, or a word such as pass or fail",
    "boolean": "true or false",
    "time": "a date or time",
    "vector": "a list of numbers",
}


class Validator:
    def __init__(self, job: Job, values: Mapping[str, Value], aliases: Mapping[FileColumn, str]) -> None:
        """`values` is what each column of the parsed rows comes from, and `aliases` names the batch's columns."""
        self.job, self.values, self.aliases = job, values, aliases
        self.expected = {alias: IDENTIFIER for alias in values if alias not in job.fields}
        self.expected |= {
            a: field.expect for a, field in job.fields.items() if a in values and not field.in_digest
        }
        self.needed = dict(self._conditions())
        self.totals = {
            f"total_{slot}": [column.alias for column in columns]
            for slot, columns in job.reading.distributions.items()
        }
        strict = [v for a, v in values.items() if a not in job.fields or job.fields[a].part != "feature"]
        self.strict = list(dict.fromkeys(root for value in strict for root in value.roots()))

    def faults(self, batch: Batch, rows: pl.DataFrame) -> pl.DataFrame:
        """The first fault of each bad row, in the order of the rows."""
        vocabulary = self.job.vocabulary
        failures = [
            schemas.failures(rows, self.expected, self.needed, vocabulary.codes(vocabulary.classes or ()))
        ]
        for total, columns in self.totals.items():
            failures.append(schemas.distribution_failures(rows, columns, self.needed[columns[-1]], total))
        found = [FAULTS.to_frame(), *self._unread(batch)]
        for (alias,), failed in (
            pl.concat(failures).sort("column", "reason").group_by("column", maintain_order=True)
        ):
            found.append(self._described(batch, rows, str(alias), failed))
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

    def _conditions(self) -> Iterator[tuple[str, pl.Expr]]:
        """Each column that only some rows need, with the condition that picks those rows."""
        for alias, expect in self.expected.items():
            if expect.needed == "with a label" and "actual" in self.values:
                yield alias, pl.col("actual").is_not_null()
        reading, lacking = self.job.reading, self.job.vocabulary.lacking
        gave = {
            slot: pl.any_horizontal(pl.col([column.alias for column in columns]).is_not_null())
            for slot, columns in reading.outputs.items()
            if columns
        }
        for slot in gave:
            # A row with no output at all lacks the first model's.
            needed = gave[slot] | ~pl.any_horizontal(gave.values()) if slot == min(gave) else gave[slot]
            for column in reading.output_of_each_kind(slot):
                exempt = [model for model, unfilled in lacking if unfilled == column]
                yield (
                    column.alias,
                    needed & ~(pl.col("model").is_in(exempt) & gave[slot]) if exempt else needed,
                )

    def _described(self, batch: Batch, rows: pl.DataFrame, alias: str, failed: pl.DataFrame) -> pl.DataFrame:
        """A column's failures, under the user's name for it and with the cells as they were written."""
        index = failed["index"]
        if alias in self.totals:
            sums = rows[index].select(self.totals[alias]).sum_horizontal()
            return _faults(index, "probabilities", sums, failed["reason"])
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
