"""`mistakes --sample`: a file of mistakes, drawn at random, for a person to put in categories."""

import datetime as dt
import math
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from .. import flow
from ..config import Config
from ..engines import Settings
from ..errors import BoresightError, listing, suggestion
from ..measure.shares import standing_for
from ..plan import naming_only_labelled
from ..plan.categorised import LOSS, MODEL, MOST_DRAWN, STANDS_FOR
from ..prepare import Examples, Model
from ..steps.models.metrics import measure_models
from ..steps.models.mistakes import pricing
from ..steps.night import Night
from ..tally.mistakes import mistakes_of
from ..tally.shown import shown_columns
from .copies import identified
from .files import append_csv, refuse_to_replace, written_aside
from .ids import id_columns, key_names
from .sheets import with_shown

NOTES = ("actual", "predicted", LOSS, STANDS_FOR, MODEL)


@dataclass(frozen=True)
class Drawn:
    dataset: str
    model: str
    n: int
    n_mistakes: int
    tag: str
    """The column to fill in."""
    formulas: int


def draw_mistakes(
    config: Config,
    size: int,
    out: Path,
    *,
    dataset: str | None = None,
    model: str | None = None,
    seed: int = 0,
    date: dt.date | None = None,
    progress: flow.Progress = lambda step: None,
) -> Drawn:
    """Writes up to `size` of all of one model's mistakes, each drawn with a chance in proportion to its loss."""
    if size > MOST_DRAWN:
        raise BoresightError(f"--sample is {size:,}, and the limit is {MOST_DRAWN:,}.")
    refuse_to_replace(out.parent, [out.name])
    if out.suffix.lower() != ".csv":
        raise BoresightError(f"The mistakes are written as CSV, so end {out} in .csv.")
    with flow.opened(config, date, Settings(), progress, adapt=naming_only_labelled) as night:
        progress("Drawing")
        examples = _dataset(night, dataset)
        name = _one_of("model", model or measure_models(night).in_question(examples) or "", examples.models)
        rows = _drawn(night, examples, examples.models[name], size, seed)
        rows = identified(examples, rows).sort("luck", "k2").with_columns(model=pl.lit(name))
        tag = config.datasets[examples.name].columns.tag or config.columns.tag or "tag"
        sheet = rows.select(id_columns(key_names(night.plan, [examples.name], [tag, *NOTES])))
        answers = [examples.task.shown(rows[column], examples.classes) for column in ("actual", "predicted")]
        sheet = sheet.with_columns(
            pl.lit(None, pl.String).alias(tag),
            *(column for column in answers if column.count()),
            *rows.select(pl.col(LOSS, STANDS_FOR).round_sig_figs(10)),
            pl.lit(name).alias(MODEL),
        )
        sheet = with_shown(sheet, shown_columns(examples, rows), [tag, *NOTES])
    with written_aside(out.parent) as scratch:
        formulas = append_csv(sheet, scratch / out.name)
    return Drawn(examples.name, name, rows.height, rows["n_mistakes"][0], tag, formulas)


def _dataset(night: Night, name: str | None) -> Examples:
    labelled = [examples.name for examples in night.labelled]
    if not labelled:
        raise BoresightError(f"No prediction has a label for {night.date}, so there are no mistakes to draw.")
    usual = night.judged.name if night.judged else labelled[0]
    return night.datasets[_one_of("labelled dataset", name or usual, labelled)]


def _one_of(kind: str, name: str, known: Collection[str]) -> str:
    if name not in known:
        raise BoresightError(
            f"There is no {kind} {name!r}.{suggestion(name, known)} There are: {listing(known)}."
        )
    return name


def _drawn(night: Night, examples: Examples, model: Model, size: int, seed: int) -> pl.DataFrame:
    if not (metric := pricing(night, model, signed=False)):
        raise BoresightError(f"{model.name} gives only scores, so it has no mistakes. Set `threshold`.")
    random = np.random.default_rng(seed)
    rows = examples.engine.collect(
        "sets/drawn_mistakes",
        mistakes=mistakes_of(examples, model, metric),
        stretch=float(random.uniform(1e5, 1e6)),
        shift=float(random.random()),
        most=size + 1,
    ).sort("ticket", "k2")
    if rows.is_empty():
        raise BoresightError(f"{model.name} makes no mistake on {examples.name}, so there is none to draw.")
    cutoff, rows = rows["ticket"][size] if rows.height > size else math.inf, rows.head(size)
    stands_for = standing_for(rows[LOSS].to_numpy(), cutoff, rows["total_loss"][0])
    return rows.with_columns(pl.Series(STANDS_FOR, stands_for))
