"""`split`: a part or a fold for every id of a pool, written without holding the rows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from ..errors import BoresightError
from ..figures import counted
from ..inputs.spec import ROW_BITS
from ..measure.tallies import Floats
from . import dealing
from .files import append_csv, written_aside
from .ids import id_columns
from .pool import Member, Pool

MOST_PLACED = 3000
"""The largest groups are placed one by one. The others, which are small beside them, are dealt in turn."""
MOST_STRATA = 1000
BATCH = 500_000
USUAL_SHARES = {"train": 0.8, "dev": 0.1, "test": 0.1}


@dataclass(frozen=True)
class Split:
    column: str
    """`split` or `fold`."""
    counts: pl.DataFrame
    """`n` examples by `part` and `source`."""
    left_out: int
    """Rows of the inputs that were quarantined."""
    formulas: int
    """Cells that a spreadsheet would run."""


def split(
    pool: Pool, keys: Sequence[str], column: str, sizes: Mapping[str, float], seed: int, out: Path
) -> Split:
    """Writes each id's part to `out`, under `column`, with the id's own columns named by `keys`.

    `sizes` gives each part its share, in any unit.
    """
    engine = pool.engine
    shares = np.array(list(sizes.values())) / sum(sizes.values())
    units = engine.collect("sets/units", pool=pool.table, has_groups=pool.has_groups).item()
    dealt = _deal(pool, units, shares, seed)
    names, sources = pl.Series(list(sizes)), pl.Series([member.name for member in pool.members])
    counts = engine.collect("sets/part_counts", dealt=engine.attach([dealt])).sort("part", "source")
    if empty := sorted(set(range(len(names))) - set(counts["part"])):
        raise BoresightError(
            f"{column.capitalize()} {names[empty[0]]} would be empty: the pool has only "
            f"{counted(units, 'group' if pool.has_groups else 'example')}. Ask for fewer or larger {column}s."
        )
    formulas = 0
    with written_aside(out.parent) as scratch:
        for batch in _batches(dealt):
            for (source,), rows in batch.group_by("source", maintain_order=True):
                named = _with_ids(pool.members[source], rows).select(
                    *id_columns(keys),
                    sources.gather(rows["source"]).alias("source"),
                    names.gather(rows["part"]).alias(column),
                )
                formulas += append_csv(named, scratch / out.name)
    counts = counts.with_columns(part=names.gather(counts["part"]), source=sources.gather(counts["source"]))
    return Split(column, counts, sum(member.left_out for member in pool.members), formulas)


def _with_ids(member: Member, rows: pl.DataFrame) -> pl.DataFrame:
    """Names the rows `file:row`, where they have no ids."""
    if member.ids:
        return rows
    files = pl.Series(member.files).gather(rows["k2"] // 2**ROW_BITS)
    return rows.with_columns(id=files + ":" + (rows["k2"] % 2**ROW_BITS).cast(pl.String))


def _deal(pool: Pool, units: int, shares: Floats, seed: int) -> Path:
    """Gives each of the pool's `units`, groups or else examples, a part. Returns the folder of the result."""
    engine, rng = pool.engine, np.random.default_rng(seed)
    placed = _place_largest_groups(pool, shares, rng) if pool.has_groups else pl.DataFrame()
    turns = dealing.turns(shares, units - placed.height, rng)
    return engine.materialise(
        "sets/dealt",
        pool=pool.table,
        placed=pool.has_groups and engine.register(placed),
        turns=engine.register(pl.DataFrame({"turn": np.arange(len(turns)), "part": turns})),
        round=len(turns),
        seed=seed,
    )


def _place_largest_groups(pool: Pool, shares: Floats, rng: np.random.Generator) -> pl.DataFrame:
    cells = pool.engine.collect(
        "sets/largest_groups", pool=pool.table, most=MOST_PLACED, most_strata=MOST_STRATA
    )
    groups = cells["grp"].unique().sort()
    counts = np.zeros((len(groups), cells["stratum"].n_unique()))
    row, stratum = (cells[name].rank("dense").to_numpy() - 1 for name in ("grp", "stratum"))
    counts[row, stratum] = cells["n"].to_numpy()
    return pl.DataFrame({"grp": groups, "part": dealing.place(counts, shares, rng)})


def _batches(folder: Path) -> Iterator[pl.DataFrame]:
    for file in sorted(folder.glob("*.parquet")):
        rows = pl.scan_parquet(file, glob=False)
        for start in range(0, rows.select(pl.len()).collect().item(), BATCH):
            yield rows.slice(start, BATCH).collect()
