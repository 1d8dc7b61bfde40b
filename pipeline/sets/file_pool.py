"""Pools plain files of examples, which need neither a config nor predictions."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from ..config import Formats
from ..engines import Engine
from ..errors import BoresightError, listing, suggestion
from ..inputs.batches import batches
from ..inputs.classes import TAG_SEPARATOR
from ..inputs.copied import copied
from ..inputs.find import find
from ..inputs.read import Kind, Layout, fold, inspect
from ..inputs.rules import DTYPES
from ..inputs.spec import ROW_BITS
from ..plan.catalog import Kinds
from ..plan.layouts import OWN_NAMES
from .pool import BINNED_FROM, Member, Pool, pool_of


@dataclass(frozen=True)
class _Job:
    """One file to copy into `folder`, as the rows that `sql/sets/file_rows.sql` takes."""

    layout: Layout
    number: int
    folder: Path
    ids: Sequence[str]
    group: str | None
    label: str
    label_kind: Kind


def pool_of_files(
    engine: Engine, paths: Sequence[Path], ids: Sequence[str], label: str | None, group: str | None
) -> Pool:
    """Pools the rows of each path. Unless others are named, the columns `id` and `label` are used if present."""
    required = [*ids, group] if group else ids
    layouts = {str(path): _layouts(path, required, engine.folder) for path in paths}
    every_layout = [layout for found in layouts.values() for layout in found]
    if label and every_layout and not _any_has(every_layout, label):
        raise _missing(every_layout[0], label, "to stratify by. Name it with --label")
    label, kinds = label or "label", Kinds()
    kinds.learn(every_layout, [label])
    kind = kinds.known.get(fold(label), "text")
    members = [_member(engine, name, found, ids, group, label, kind) for name, found in layouts.items()]
    return pool_of(engine, members)


def _layouts(path: Path, required: Sequence[str], scratch: Path) -> list[Layout]:
    sources = [copied(source, scratch) for source in find([path], Path(), None)]
    layouts = [inspect(source, Formats(), [*OWN_NAMES, *required]) for source in sources]
    return [layout for layout in layouts if layout.columns]


def _any_has(layouts: Sequence[Layout], column: str) -> bool:
    return any(fold(column) in layout.positions for layout in layouts)


def _missing(layout: Layout, column: str, purpose: str) -> BoresightError:
    return BoresightError(
        f"{layout.source.name} has no column {column!r} {purpose}.{suggestion(column, layout.columns)} "
        f"Found: {listing(layout.columns)}."
    )


def _member(
    engine: Engine,
    name: str,
    layouts: Sequence[Layout],
    ids: Sequence[str],
    group: str | None,
    label: str,
    kind: Kind,
) -> Member:
    """Reads the files of one path, and keeps a row for each id."""
    if not ids and _any_has(layouts, "id"):
        ids = ["id"]
    folder = engine.folder / engine.alias("rows")
    folder.mkdir()
    jobs = [_Job(layout, number, folder, ids, group, label, kind) for number, layout in enumerate(layouts)]
    invalid = sum(engine.map(_copy_valid_rows, jobs))
    if not any(folder.iterdir()):
        raise BoresightError(f"{name!r} has no valid examples to split: it has no rows.")
    different = engine.materialise("sets/file_rows", table=engine.attach([folder]))
    rows = pl.scan_parquet(sorted(different.glob("*.parquet")), glob=False)
    agreed = pl.col("versions") == 1
    n, conflicting = rows.select(n=agreed.sum(), conflicting=(~agreed).sum()).collect().row(0)
    if not n:
        raise BoresightError(
            f"{name!r} has no valid examples to split: its rows are broken, lack an id or a group, or conflict."
        )
    has_labels = _any_has(layouts, label) and kind != "time"
    quantities = None
    if has_labels and kind == "number":
        # The id's hash chooses the sample, as it does a dataset's.
        sampled = pl.col("k1") % 2**52 / 2**52 < BINNED_FROM / n
        quantities = rows.filter(agreed & sampled).select("actual").collect().to_series()
    table = engine.view("sets/agreed", table=engine.attach([different]))
    return Member(
        name=name,
        examples=table,
        ids=table if ids else None,
        files=[layout.source.name for layout in layouts],
        left_out=invalid + conflicting,
        has_groups=group is not None,
        has_labels=has_labels,
        quantities=quantities,
    )


def _copy_valid_rows(job: _Job) -> int:
    """Returns the number of rows that it left out, for being broken or lacking an id or a group."""
    ids = {f"id_{number}": name for number, name in enumerate(job.ids)}
    required = {**ids, "grp": job.group} if job.group else ids
    wanted: dict[str, tuple[str, Kind]] = {}
    for alias, name in required.items():
        if fold(name) not in job.layout.positions:
            raise _missing(job.layout, name, "for --group" if alias == "grp" else "for --id")
        wanted[alias] = (name, "id")
    if fold(job.label) in job.layout.positions:
        wanted["actual"] = (job.label, job.label_kind)
    optional = {"grp": pl.String(), "actual": DTYPES[job.label_kind]}
    absent = [pl.lit(None, dtype).alias(alias) for alias, dtype in optional.items() if alias not in wanted]
    invalid = 0
    for number, batch in enumerate(batches(job.layout, wanted, "UTC")):
        rows = pl.DataFrame({**batch.values.to_dict(), "pos": batch.rows + (job.number << ROW_BITS)})
        rows = rows.filter(batch.problems.is_null(), *(pl.col(alias).is_not_null() for alias in required))
        invalid += len(batch.rows) - rows.height
        rows = rows.with_columns(*absent, **_keys(list(ids)))
        rows.write_parquet(job.folder / f"{job.number}-{number}.parquet")
    return invalid


def _keys(ids: Sequence[str]) -> dict[str, pl.Expr]:
    """`k1`, `k2`, `id` and `parts`, from the id's columns. With none, a row is known by its position."""
    nothing = pl.lit(None, pl.String)
    whole = pl.concat_str(ids, separator=TAG_SEPARATOR) if ids else pl.col("pos")
    k1, k2 = ((whole.hash(seed) // 4).cast(pl.Int64) for seed in (1, 2))
    if not ids:
        return {"k1": k1, "k2": pl.col("pos"), "id": nothing, "parts": nothing}
    parts = whole if len(ids) > 1 else nothing
    return {"k1": k1, "k2": k2, "id": pl.concat_str(ids, separator=","), "parts": parts}
