"""A new set as files that stand alone, so that it outlives production's logs and the old sets."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from ..inputs.read import fold
from ..prepare import Examples
from ..steps.night import Night
from ..tally.sample import with_ids
from ..tally.shown import shown_columns
from .candidates import KEY
from .carry import own_columns
from .ids import id_columns, key_names, unused
from .outputs import laid_out, outputs_of, staged_rows
from .sheets import with_shown

NOTES = ("source", "needs_label")
"""The columns of a sheet that only say where an example came from."""


@dataclass(frozen=True)
class Copy:
    files: dict[str, pl.DataFrame]
    """By name. The first is the sheet: a row per example, which labellers fill in."""
    settings: dict[str, object]
    """The dataset's table of the config."""
    columns: dict[str, str | list[str]]
    """The names in the files, by their key of `[columns]`."""


def copy_of(night: Night, sources: Mapping[str, Examples], name: str, chosen: pl.DataFrame) -> Copy:
    config, task = night.config, night.plan.task
    parts = {
        source: identified(examples, chosen.filter(source=source)) for source, examples in sources.items()
    }
    rows = pl.concat(parts.values()).sort(~pl.col("needs_label"), "id", "parts")
    keys = key_names(night.plan, list(sources), [*NOTES, "sample_weight"])
    sheet = rows.select(*id_columns(keys), *NOTES, "sample_weight")
    ids = pl.concat([rows.select(KEY), sheet.select(keys)], how="horizontal")
    # Only `id` takes a list.
    columns: dict[str, str | list[str]] = {task.id_key: keys if task.id_key == "id" else keys[0]}

    def called(key: str) -> str:
        """Records and returns a column's name: the project's own, since its rules may refer to that."""
        own = (
            getattr(section, key)
            for section in (*(config.datasets[s].columns for s in sources), config.columns)
        )
        columns[key] = found = unused(next(filter(None, own), key), config, NOTES)
        return found

    def by_id(frame: pl.DataFrame) -> pl.DataFrame:
        frame = ids.join(frame.sort(pl.all()), KEY, maintain_order="left_right").drop(KEY)
        return frame.rename({key: called(key) for key in task.row_keys})

    columns["sample_weight"] = unused("sample_weight", config)
    facts = {unused("sample_weight", config): rows["sample_weight"]}
    facts |= {called(key): values for key, values in facts_of(night, sources, rows).items()}
    sheet = sheet.with_columns(**facts)
    outputs = [
        output for source, part in parts.items() for output in outputs_of(night, sources[source], part)
    ]
    predictions, patterns = laid_out(config, outputs, task.row_keys)
    columns |= patterns
    files = {f"{name}.csv": sheet, f"{name}_predictions.csv": by_id(predictions)}
    settings: dict[str, object] = {"predictions": f"{name}_predictions.csv", "labels": f"{name}.csv"}
    in_sheet = {fold(column) for column in (*keys, *facts)}
    features = [values for folded, values in own_columns(night.plan, rows).items() if folded not in in_sheet]
    if task.label and task.label_part == "grade":
        # Labels have a row per item, so the sheet is read for its tags alone.
        judgments = _judgments(night, sources, parts).rename({"actual": called(task.label)})
        files[f"{name}_judgments.csv"] = by_id(judgments)
        settings |= {
            "labels": f"{name}_judgments.csv",
            **({"tags": f"{name}.csv"} if "tag" in columns else {}),
        }
        features += [sheet[column] for column in facts if column != columns.get("tag")]
    if features:
        files[f"{name}_features.parquet"] = sheet.select(*keys, *features)
        settings["features"] = f"{name}_features.parquet"
    if config.show:
        files[f"{name}.csv"] = with_shown(sheet, _shown(sources, rows), NOTES)
    if rows["needs_label"].any():
        settings["min_labels"] = rows.height
    return Copy(files, settings, columns)


def _shown(sources: Mapping[str, Examples], rows: pl.DataFrame) -> pl.DataFrame:
    """The shown columns of rows from several datasets, each from its own."""
    keys = rows.select(*KEY, "source")
    shown: dict[str, pl.Series] = {}
    for source, examples in sources.items():
        for column in shown_columns(examples, keys):
            own = column.set(keys["source"] != source, None)
            shown[column.name] = own.fill_null(shown.get(column.name, own))
    return pl.DataFrame(shown)


def identified(examples: Examples, rows: pl.DataFrame) -> pl.DataFrame:
    if examples.ids is None:
        return with_ids(examples, rows).with_columns(parts=pl.lit(None, pl.String))
    chosen = examples.engine.register(rows.select(KEY))
    return rows.join(
        examples.engine.collect("sets/chosen_rows", table=examples.ids, chosen=chosen).unique(), KEY
    )


def facts_of(night: Night, sources: Mapping[str, Examples], rows: pl.DataFrame) -> dict[str, pl.Series]:
    """The rows' group, weight, label and tags, by their key of `[columns]`. What needs a labeller is empty."""
    facts, any_source = {}, next(iter(sources.values()))
    if "grp" in rows.columns:
        facts["group"] = rows["grp"].fill_null(rows["id"])
    if any("weight" in examples.has for examples in sources.values()):
        unknown = [name for name, examples in sources.items() if not _logs_weight(night, examples)]
        is_known = ~(pl.col("source").is_in(unknown) & pl.col("needs_label"))
        facts["weight"] = rows.select(
            pl.when(is_known).then(pl.col("b") / pl.col("s")).round_sig_figs(14)
        ).to_series()
    task = night.plan.task
    if task.label and task.label_part == "fact":
        facts[task.label] = task.written(rows["actual"], any_source.classes)
    if any("tagset" in examples.has for examples in sources.values()):
        from_files = {
            name: a for name, a in any_source.tags.items() if a in night.prepared.names.tagsets.columns
        }
        flags = rows.select("k1", *from_files.values()).rows()
        cells = [_tag_cell([tag for tag, on in zip(from_files, row[1:], strict=True) if on]) for row in flags]
        facts["tag"] = pl.Series(cells, dtype=pl.String)
    return facts


def _logs_weight(night: Night, examples: Examples) -> bool:
    """Whether an example has its weight before it has a label."""
    inputs = night.plan.datasets[examples.name].inputs
    return any("weight" in input.fields for name, input in inputs.items() if name != "labels")


def _tag_cell(tags: list[str]) -> str | None:
    if any(mark in tag for tag in tags for mark in ",;|\n[{"):
        return json.dumps(tags, ensure_ascii=False)
    return ";".join(tags) or None


def _judgments(
    night: Night, sources: Mapping[str, Examples], parts: Mapping[str, pl.DataFrame]
) -> pl.DataFrame:
    none = pl.DataFrame(schema={"k1": pl.Int64, "k2": pl.Int64, "item": pl.String, "actual": pl.Float64})
    found = [
        staged_rows(night, sources[source], input, rows).select(none.columns)
        for source, rows in parts.items()
        for input, plan in night.plan.datasets[source].inputs.items()
        if "actual" in plan.fields
    ]
    return pl.concat([none, *found]).drop_nulls("actual").unique()
