"""Files, batch by batch, into validated Parquet that is split by id.

Joins run on `k1` and `k2`, two independent hashes of the id, 93 bits between them: integers join at twice the
speed of text. The ids themselves are kept aside, for the few places that show one.
"""

import functools
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

import polars as pl

from ..errors import BoresightError
from . import cells
from .batches import Batch, batches, pooled_batches
from .buckets import Buckets, write
from .classes import TAG_SEPARATOR, code, encode
from .fingerprint import fingerprint
from .rules import Fetch, FileColumn, Value
from .source import BATCH_ROWS, MOST_ROWS
from .spec import QUARANTINE, ROW_BITS, Job, Named, OutputColumn, Reading, Staged, Vocabulary
from .spellings import Spellings
from .validate import Validator

MOST_NAMES = 200_000
"""Spellings of classes and models, and combinations of tags, in one job."""
BUCKET_ROWS = 30_000
"""A batch is split among the buckets, and is made larger where its parts would have fewer rows than this."""
MOST_COUNTED = 5000
"""Of a batch's pairs of model and class, the commonest. Quarantined rows may hold any number of names."""
KEYS = pl.Schema({"k1": pl.Int64, "k2": pl.Int32})
IDS = pl.Schema({**KEYS, "id": pl.String(), "parts": pl.String()})
"""`id` is for people to read. `parts` is a composite id that can be taken apart again, and null otherwise."""


def stage(job: Job) -> Staged:
    reader, staged = _Reader(job), Staged()
    wanted = {alias: (column.name, column.kind) for column, alias in reader.aliases.items()}
    shown = [value.name for value in job.reading.shown.values() if isinstance(value, FileColumn)]
    layouts = [reading.layout for reading in job.readings.values()]
    most = min(max(BATCH_ROWS, job.buckets * BUCKET_ROWS), MOST_ROWS)
    buckets = Buckets(job.folder, job.buckets, str(min(job.readings)))
    for number, batch in enumerate(pooled_batches(layouts, wanted, job.timezone, shown, most)):
        rows, rejected, found = reader.sift(batch)
        staged.add(found)
        if len(staged.names) > MOST_NAMES:
            raise BoresightError(
                f"{layouts[batch.files[-1]].source.name} holds over {MOST_NAMES:,} different classes, models or "
                "sets of tags, alone or with the files before it, which is past the limit. Check that `task` and "
                "[columns] name the right columns."
            )
        _write_aside(rows, rejected, job, f"{min(job.readings)}-{number}.parquet")
        buckets.add(rows[job.schema.names()])
    buckets.flush()
    return staged


def id_at(reading: Reading, row: int, timezone: str) -> str:
    """The id of one of a file's staged records, as `IDS` would have it."""
    wanted = {repr(root): (root.name, root.kind) for value in reading.ids for root in value.roots()}
    batch = next(batch for batch in batches(reading.layout, wanted, timezone) if batch.rows[-1] >= row)
    record = batch.values.filter(batch.rows == row)
    return ",".join(value.evaluate(lambda root: record[repr(root)], 1).item() for value in reading.ids)


def _write_aside(rows: pl.DataFrame, rejected: pl.DataFrame, job: Job, name: str) -> None:
    """What is kept beside the buckets."""
    if job.keeps_ids:
        write(rows.select(IDS.names()), job.folder / "ids" / name)
    if job.shown:
        lacking = {
            alias: pl.lit(None, dtype) for alias, dtype in job.shown_schema.items() if alias not in rows
        }
        with (job.folder / "shown" / name).open("wb") as file:
            rows.with_columns(**lacking).select(job.shown_schema.names()).write_parquet(
                file, compression="lz4", statistics=False
            )
    if job.keeps_rejected and rejected.height:
        write(_identified(rejected, job).select(KEYS.names()).drop_nulls(), job.folder / "rejected" / name)


class _Reader:
    """Turns a batch of cells into staged rows, and counts what becomes of each row."""

    def __init__(self, job: Job) -> None:
        self.job, reading = job, job.reading
        self.values: dict[str, Value] = {
            f"id_{i}": value for i, value in enumerate(reading.ids)
        } | reading.values
        if reading.model is not None and not isinstance(reading.model, str):
            self.values["model"] = reading.model
        needed = [*self.values.values(), *([job.where] if job.where else [])]
        needed += [value for value in reading.shown.values() if not isinstance(value, FileColumn)]
        roots = dict.fromkeys(root for value in needed for root in value.roots())
        self.aliases = {column: f"c{number}" for number, column in enumerate(roots)}
        self.validator = Validator(job, self.values, self.aliases)
        self.first_places = pl.Series([number << ROW_BITS for number in job.readings], dtype=pl.Int64)
        self.dates = pl.Series([own.layout.source.date for own in job.readings.values()], dtype=pl.Date)

    def sift(self, batch: Batch) -> tuple[pl.DataFrame, pl.DataFrame, Staged]:
        """The rows to stage, those that are quarantined, and the counts."""
        height, found = len(batch.rows), Staged()

        def fetch(column: FileColumn) -> pl.Series:
            return batch.values[self.aliases[column]]

        parsed = {alias: value.evaluate(fetch, height) for alias, value in self.values.items()}
        if "actual" in parsed and parsed["actual"].dtype.is_float() and self.job.vocabulary.missing_labels:
            parsed["actual"], batch = self._without_placeholders(parsed["actual"], batch)
        rows, spellings = self._coded(parsed, batch)
        faults = self.validator.faults(batch, rows)
        bad = pl.repeat(False, height, eager=True).scatter(faults["index"], True)
        whole = batch.problems.is_null()
        excluded = whole & ~self._wanted(batch, rows, fetch)
        outside = whole & ~excluded & ~self._in_window(rows)
        bad &= ~excluded & ~outside
        kept = ~(bad | excluded | outside)
        counts = {"staged": kept, "excluded": excluded, "outside_window": outside, "quarantined": bad}
        found.outcomes.update({outcome: int(flags.sum()) for outcome, flags in counts.items()})
        if counts["quarantined"].any():
            _add_faults(found, faults.filter(bad.gather(faults["index"])), rows)
        found.filled = self._filled(rows, kept | bad)
        for alias, named, spelled in spellings:
            found.names.update({(named, name): n for name, n in spelled.counts(kept).items()})
            if named in ("label", "prediction"):
                found.classes.update(self._class_counts(alias, spelled, rows["model"], whole & (kept | bad)))
        if isinstance(self.job.reading.model, str) and kept.any():
            found.names["model", self.job.reading.model] = found.outcomes["staged"]
        for column in self.aliases.keys() - set(self.validator.strict):
            if unreadable := int((batch.unreadable[self.aliases[column]] & kept).sum()):
                found.unreadable[column.name] += unreadable
        rows = rows.hstack([cells.alias(alias) for alias, cells in self._shown(batch, fetch).items()])
        if kept.all():
            return self._keyed(rows, found), rows.clear(), found
        return self._keyed(rows.filter(kept), found), rows.filter(bad), found

    def _shown(self, batch: Batch, fetch: Fetch) -> dict[str, pl.Series]:
        return {
            alias: batch.shown[value.name]
            if isinstance(value, FileColumn)
            else cells.shown(value.evaluate(fetch, len(batch.rows)))
            for alias, value in self.job.reading.shown.items()
        }

    def _without_placeholders(self, labels: pl.Series, batch: Batch) -> tuple[pl.Series, Batch]:
        """Labels that are numbers, null for `missing_labels`; and the batch, where a word among those is no fault."""
        missing, value = pl.Series(self.job.vocabulary.missing_labels), self.values["actual"]
        if isinstance(value, FileColumn) and batch.unreadable[alias := self.aliases[value]].any():
            listed = (
                cells.spelled(batch.raw[alias]).str.to_lowercase().is_in(list(missing.str.to_lowercase()))
            )
            unreadable = batch.unreadable[alias] & ~listed.fill_null(False)
            batch = replace(batch, unreadable=batch.unreadable.with_columns(unreadable))
        return labels.replace(dict.fromkeys(missing.cast(pl.Float64, strict=False).drop_nulls())), batch

    def _coded(
        self, parsed: dict[str, pl.Series], batch: Batch
    ) -> tuple[pl.DataFrame, list[tuple[str, Named, Spellings]]]:
        """The parsed rows with codes for names, and each column of those names as it was spelled."""
        job, model = self.job, self.job.reading.model
        spellings: list[tuple[str, Named, Spellings]] = []

        def coded(alias: str, names: pl.Series, named: Named, key: Callable[[str], str]) -> pl.Series:
            spelled = Spellings.of(names)
            spellings.append((alias, named, spelled))
            return encode(spelled, key)

        for alias, field in job.fields.items():
            if alias in parsed and field.expect.holds == "tags":
                parsed[alias] = coded(
                    alias, parsed[alias].list.join(TAG_SEPARATOR).replace("", None), "tags", str.casefold
                )
            elif alias in parsed and field.expect.holds == "class":
                classes = _classes(parsed[alias], job.vocabulary, is_label=not field.output)
                parsed[alias] = coded(
                    alias, classes, "prediction" if field.output else "label", job.vocabulary.key
                )
        if "model" in parsed:
            parsed["model"] = coded("model", parsed["model"], "model", str)
        else:
            constant = code(model) if isinstance(model, str) else job.reading.layer
            parsed["model"] = pl.Series([constant], dtype=pl.Int64).new_from_index(0, len(batch.rows))
        if "time" in parsed:
            days = parsed["time"].dt.convert_time_zone(job.timezone).dt.date()
        else:
            days = self.dates.gather(batch.files)
        places = self.first_places.gather(batch.files) + batch.rows
        return pl.DataFrame({**parsed, "pos": places, "day": days}), spellings

    def _class_counts(
        self, alias: str, spelled: Spellings, models: pl.Series, where: pl.Series
    ) -> Counter[tuple[tuple[int, int] | None, str]]:
        """One column's part of `Staged.classes`, among the rows that `where` marks."""
        if not (output := self.job.fields[alias].output):
            commonest = Counter(spelled.counts(where)).most_common(MOST_COUNTED)
            return Counter({(None, name): n for name, n in commonest})
        pairs = pl.DataFrame({"model": models, "place": spelled.places}).filter(where).drop_nulls()
        counts = pairs.group_by("model", "place").len().top_k(MOST_COUNTED, by=["len", "model", "place"])
        return Counter({((model, output.owner), spelled.distinct[at]): n for model, at, n in counts.rows()})

    def _wanted(self, batch: Batch, rows: pl.DataFrame, fetch: Fetch) -> pl.Series:
        """A row that cannot be read well enough to tell is wanted, and so is quarantined."""
        wanted = pl.repeat(True, rows.height, eager=True)
        if where := self.job.where:
            unreadable = [batch.unreadable[self.aliases[root]] for root in where.roots()]
            wanted = functools.reduce(
                pl.Series.__or__, unreadable, where.evaluate(fetch, rows.height).fill_null(False)
            )
        if self.job.vocabulary.models is not None and self.job.reading.model is not None:
            wanted &= rows["model"].is_in([code(name) for name in self.job.vocabulary.models]).fill_null(True)
        return wanted

    def _in_window(self, rows: pl.DataFrame) -> pl.Series:
        if not self.job.windows:
            return pl.repeat(True, rows.height, eager=True)
        inside = [cells.CELL.is_between(first, last).fill_null(True) for first, last in self.job.windows]
        return cells.apply(rows["day"], pl.any_horizontal(inside))

    def _filled(self, rows: pl.DataFrame, where: pl.Series) -> Counter[tuple[int, OutputColumn]]:
        """How many cells of each kind of output each model filled, in the rows that `where` marks."""
        reading = self.job.reading
        columns = {
            column.alias: column for slot in reading.outputs for column in reading.output_of_each_kind(slot)
        }
        if len(columns) <= len(reading.outputs):  # a model's only output is never one that it lacks
            return Counter()
        counts = (
            rows[["model", *columns]]
            .filter(where)
            .drop_nulls("model")
            .group_by("model")
            .agg(pl.all().count())
        )
        return Counter(
            {(model, columns[alias]): n for model, alias, n in counts.unpivot(index="model").rows()}
        )

    def _keyed(self, rows: pl.DataFrame, found: Staged) -> pl.DataFrame:
        """Valid rows as they are staged."""
        fields = self.job.fields
        if self.job.windows:
            counts = rows.drop_nulls("day").group_by("day", "model").len()
            found.volumes.update({(day, model): n for day, model, n in counts.rows()})
        rows = self._completed(rows)
        rows = rows.with_columns(
            cells.as_matched(rows[alias]) for alias, field in fields.items() if field.kind == "id"
        )
        defining = [pl.col("model", *(alias for alias, field in fields.items() if field.in_version))]
        if self.job.reading.ids:
            rows = _identified(rows, self.job)
            found.lowest_id = rows.select(pl.col("id").min()).item()
            defining.append(pl.coalesce("parts", "id").alias("id"))
        else:  # every row is an example; its content, and not its place, decides which samples it is in
            content = ["model", *(alias for alias, field in fields.items() if field.kind != "vector")]
            rows = rows.with_columns(k1=_hash(pl.struct(content), 1, 62), k2="pos")
        found.fingerprint = fingerprint(rows.select(defining))
        hashes = (rows[columns].hash_rows(4).alias(name) for name, columns in self.job.hashed.items())
        return rows.hstack([hashed.reinterpret(signed=True) for hashed in hashes])

    def _completed(self, rows: pl.DataFrame) -> pl.DataFrame:
        """With every staged column: null where the file has none, and the likeliest class where it predicts none."""
        fields, vocabulary = self.job.fields, self.job.vocabulary
        for slot, columns in self.job.reading.distributions.items():
            probabilities = rows.select(column.alias for column in columns)
            values, predicted = probabilities.to_numpy(), OutputColumn("predicted", slot).alias
            codes = pl.Series(vocabulary.codes(vocabulary.probability_classes))
            codes = codes.gather(pl.Series([column.class_number for column in columns]))
            likeliest = codes.gather(values.argmax(axis=1)).set(probabilities.to_series().is_null(), None)
            given = pl.col(predicted) if predicted in rows.columns else pl.lit(None)
            squares = pl.Series(OutputColumn("squares", slot).alias, (values**2).sum(axis=1)).fill_nan(None)
            rows = rows.with_columns(given.fill_null(likeliest).alias(predicted), squares)
        if vocabulary.positive:
            rows = rows.with_columns(
                _score_of_positive(slot, vocabulary) for slot in self.job.reading.confidences
            )
        absent = [
            pl.lit(None, fields[alias].dtype).alias(alias) for alias in fields.keys() - set(rows.columns)
        ]
        times = [
            pl.col(alias).dt.epoch("us")
            for alias in self.values.keys() & fields
            if fields[alias].kind == "time"
        ]
        return rows.with_columns(*absent, *times, pl.col("day").cast(pl.Int32))


def _add_faults(found: Staged, faults: pl.DataFrame, rows: pl.DataFrame) -> None:
    faults = faults.hstack(rows["pos", "model"][faults["index"]])
    found.quarantine = faults.select(QUARANTINE.names())
    for model, column, reason, n in faults.group_by("model", "column_name", "reason").len().rows():
        found.reasons[column, reason] += n
        found.faults[model, column, reason] += n


def _identified(rows: pl.DataFrame, job: Job) -> pl.DataFrame:
    """With the columns of `IDS`."""
    ids = [f"id_{i}" for i in range(len(job.reading.ids))]
    whole = pl.concat_str(ids, separator=TAG_SEPARATOR)
    matched = pl.concat_str([pl.lit(cells.as_matched(rows[name])) for name in ids], separator=TAG_SEPARATOR)
    return rows.with_columns(
        id=whole.str.replace_all(TAG_SEPARATOR, ",", literal=True) if ids[1:] else whole,
        parts=whole if ids[1:] else pl.lit(None, pl.String),
        k1=_hash(matched, 1, 62),
        k2=_hash(matched, 2, 31).cast(pl.Int32),
    )


def _classes(names: pl.Series, vocabulary: Vocabulary, is_label: bool) -> pl.Series:
    """The classes that the files' names stand for."""
    if not (vocabulary.blanks or vocabulary.class_names or vocabulary.missing_labels):
        return names
    return cells.by_distinct(
        names, lambda some: pl.Series([vocabulary.class_of(name, is_label) for name in some], dtype=pl.String)
    )


def _score_of_positive(slot: int, vocabulary: Vocabulary) -> pl.Expr:
    """The probability of the positive class, from that of the predicted one. Rounded, so that 1 - 0.9 is 0.1."""
    assert vocabulary.positive
    [positive] = vocabulary.codes([vocabulary.positive])
    predicted, score = (
        pl.col(OutputColumn("predicted", slot).alias),
        pl.col(OutputColumn("score", slot).alias),
    )
    return pl.when(predicted == positive).then(score).when(predicted != positive).then((1 - score).round(15))


def _hash(value: pl.Expr, seed: int, bits: int) -> pl.Expr:
    hashed = value.hash(seed)
    return (hashed // 2 ** (64 - bits) if bits < 64 else hashed).reinterpret(signed=True)
