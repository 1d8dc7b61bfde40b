"""Chooses the new dev and test sets among the candidates."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from ..errors import BoresightError
from ..measure.columns import DriftColumn
from ..measure.tallies import Floats
from ..steps.night import Night
from .candidates import KEY, Candidates, Price
from .draw import Aim, draw
from .strata import strata_of

RESERVE = 0.05
"""A set with enough old examples still claims this share of its size from production."""


@dataclass(frozen=True)
class Chosen:
    sets: dict[str, pl.DataFrame]
    """The candidates' rows, with the new `sample_weight`."""
    enough: int
    """The number of examples that each weighted tag should have."""
    favoured: dict[str, str]
    """The alias of each such tag."""


def choose(
    night: Night, candidates: Candidates, columns: Sequence[DriftColumn], size: int, seed: int
) -> Chosen:
    """Draws dev and test sets of `size` examples each, which match production in `columns`."""
    rng, production = np.random.default_rng(seed), candidates.production
    weights, tags = production.examples.weights, production.examples.tags
    favoured = {name: alias for name, alias in tags.items() if weights.get(name, 1) > 1}
    shown = [alias for alias in favoured.values() if any(column.alias == alias for column in columns)]
    enough = min(night.config.alarms.min_n, size // (2 * max(len(favoured), 1)))
    slack = max(len(favoured) - 1, 0)  # where tags overlap, rounding can cost each an example

    rows, cells = _stratified(candidates, columns, shown)
    mix = cells["s"].to_numpy() / cells["s"].to_numpy().sum()
    aim = Aim(size, mix, [cells[alias].to_numpy() for alias in shown], enough + slack)
    rows = _with_sides(rows.with_columns(luck=rng.random(rows.height)), aim, rng)

    def drawn(name: str, offered: pl.DataFrame) -> pl.DataFrame:
        if offered.height < size:
            raise _too_few(name, offered.height, size, candidates)
        offered = offered.sort(
            *favoured.values(), "stratum", "price", *production.examples.segments.values(), "luck"
        )
        stratum, price, weight, *tagged = (
            offered[c].to_numpy() for c in ("stratum", "price", "s", *favoured.values())
        )
        positions, sample_weights = draw(aim, stratum, price, weight, tagged, rng)
        return offered[positions].with_columns(sample_weight=pl.Series(sample_weights).round_sig_figs(9))

    test = drawn("test", rows.filter(side="test"))
    # What test leaves over may serve dev. Whole groups that it left are mostly small ones, which would tilt dev.
    left = rows.filter(side="dev") if "grp" in rows.columns else rows.join(test, KEY, "anti")
    is_spare = (pl.col("side") == "test") & (pl.col("price") == Price.OLD)
    dev = drawn("dev", left.with_columns(price=pl.when(is_spare).then(int(Price.SPARE)).otherwise("price")))
    return Chosen({"dev": dev, "test": test}, enough, favoured)


def _stratified(
    candidates: Candidates, columns: Sequence[DriftColumn], tags: Sequence[str]
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The candidates that have a `stratum` in production; and each stratum's tags and weight `s` there."""
    reused, target = candidates.rows.filter(pl.col("price") < Price.DRAWN), candidates.production.frame
    of_reused, of_target = (
        frame.select(*KEY, *tags, "s", pl.Series("cell", found))
        for frame, found in zip((reused, target), strata_of(reused, target, columns), strict=True)
    )
    cells = of_target.group_by("cell", *tags).agg(pl.sum("s")).sort("cell", *tags).with_row_index("stratum")
    placed = pl.concat([of_reused, of_target]).unique(KEY, keep="first").join(cells, ["cell", *tags])
    strata = placed.select(*KEY, pl.col("stratum").cast(pl.Int64))
    return candidates.rows.join(strata, KEY, maintain_order="left"), cells


def _with_sides(rows: pl.DataFrame, aim: Aim, rng: np.random.Generator) -> pl.DataFrame:
    """Gives a `side` to each row that has none, in proportion to the old examples that dev and test lack."""

    def lack(side: str) -> Floats:
        old = rows.filter(side=side, price=Price.OLD)["stratum"].to_numpy()
        wanted = aim.mix * aim.size
        return np.maximum(wanted - np.bincount(old, minlength=len(wanted)), 0) + wanted * RESERVE

    dev, test = lack("dev"), lack("test")
    among = ["stratum", "price", "side"]
    place = (pl.col("luck").rank("ordinal").over(among) - 0.5) / pl.len().over(among)
    to_test = place < pl.Series(test / (dev + test)).gather(rows["stratum"])
    if "grp" in rows.columns:
        # A row of a dataset with no group column is a group of its own.
        unit = rows.select(pl.coalesce("grp", pl.format("\x1f{}:{}", *KEY)).rank("dense") - 1).to_series()
        free = np.bincount(unit.to_numpy(), rows["side"].is_null().to_numpy())
        order = rng.permutation(len(free))
        middle = np.empty(len(free))
        middle[order] = free[order].cumsum() - free[order] / 2
        to_test = pl.lit(pl.Series(middle < free.sum() * test.sum() / (dev + test).sum()).gather(unit))
    free_side = pl.when(to_test).then(pl.lit("test")).otherwise(pl.lit("dev"))
    # Luck is drawn again, so that the side that an example took says nothing of its turn there.
    return rows.with_columns(side=pl.coalesce("side", free_side), luck=rng.random(rows.height))


def _too_few(name: str, offered: int, size: int, candidates: Candidates) -> BoresightError:
    barred = ""
    if candidates.barred:
        barred = f" {candidates.barred:,} share an id or a group with train, and are left out."
    return BoresightError(
        f"Only {offered:,} examples can go to the new {name} set, and --size is {size:,}. The two sets share no "
        f"id or group, and the old dev set's stay out of test.{barred} Lower --size, or give production more days."
    )
