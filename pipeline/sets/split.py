"""`split`: a part or a fold for every id of a pool, written without holding the rows."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from ..engines import Engine
from ..errors import BoresightError
from ..figures import counted
from ..measure.tallies import Floats
from ..steps.night import Night
from ..tally.sample import with_ids
from . import dealing
from .files import append_csv, written_aside
from .ids import id_columns, key_names
from .pool import Pool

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


def present_shares(night: Night, pool: Pool, by_name: bool) -> dict[str, float]:
    """Datasets keep their names and sizes. A lone one, or files, are cut in three."""
    if len(pool.datasets) == 1 or not by_name:
        return USUAL_SHARES
    return {name: night.datasets[name].n for name in pool.datasets}


def split(night: Night, pool: Pool, column: str, sizes: Mapping[str, float], seed: int, out: Path) -> Split:
    """`sizes` gives each part its share, in any unit."""
    engine = night.datasets[pool.datasets[0]].engine
    shares = np.array(list(sizes.values())) / sum(sizes.values())
    dealt = _dealt(engine, pool, shares, seed)
    names, sources = pl.Series(list(sizes)), pl.Series(pool.datasets)
    counts = engine.collect("sets/part_counts", dealt=engine.attach([dealt])).sort("part", "source")
    if empty := sorted(set(range(len(names))) - set(counts["part"])):
        units = engine.collect("sets/units", pool=pool.table, has_groups=pool.has_groups).item()
        raise BoresightError(
            f"{column.capitalize()} {names[empty[0]]} would be empty: the pool has only "
            f"{counted(units, 'group' if pool.has_groups else 'example')}. Ask for fewer or larger {column}s."
        )
    ids, formulas = id_columns(key_names(night.plan, pool.datasets, ["source", column])), 0
    with written_aside(out.parent) as scratch:
        for rows in _batches(dealt):
            for (source,), part in rows.group_by("source", maintain_order=True):
                examples = night.datasets[pool.datasets[source]]
                named = (part if examples.ids else with_ids(examples, part)).select(
                    *ids,
                    sources.gather(part["source"]).alias("source"),
                    names.gather(part["part"]).alias(column),
                )
                formulas += append_csv(named, scratch / out.name)
    accounts = (one for name in pool.datasets for one in night.prepared.datasets[name].accounts)
    return Split(
        column,
        counts.with_columns(part=names.gather(counts["part"]), source=sources.gather(counts["source"])),
        sum(one.outcomes["quarantined"] for one in accounts if one.input == "predictions"),
        formulas,
    )


def _dealt(engine: Engine, pool: Pool, shares: Floats, seed: int) -> Path:
    rng = np.random.default_rng(seed)
    units = engine.collect("sets/units", pool=pool.table, has_groups=pool.has_groups).item()
    placed = _placed(engine, pool, shares, rng) if pool.has_groups else pl.DataFrame()
    turns = dealing.turns(shares, units - placed.height, rng)
    return engine.materialise(
        "sets/dealt",
        pool=pool.table,
        placed=pool.has_groups and engine.register(placed),
        turns=engine.register(pl.DataFrame({"turn": np.arange(len(turns)), "part": turns})),
        round=len(turns),
        seed=seed,
    )


def _placed(engine: Engine, pool: Pool, shares: Floats, rng: np.random.Generator) -> pl.DataFrame:
    cells = engine.collect("sets/largest_groups", pool=pool.table, most=MOST_PLACED, most_strata=MOST_STRATA)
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
