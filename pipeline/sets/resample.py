"""`resample`: new dev and test sets that match production, at the fewest new labels."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from ...checks.findings import Action, Finding
from .. import flow
from ..config import Config
from ..engines import Settings
from ..errors import BoresightError
from ..measure.columns import Drawn, DriftColumn
from .candidates import Candidates, candidates_of
from .carry import carrying, without_carried
from .choose import Chosen, choose
from .config_text import config_text
from .copies import copy_of
from .files import append_csv, refuse_to_replace, written_aside
from .likeness import distances, shared_columns

SETS = ("dev", "test")
CONFIG = "boresight.toml"
ENDINGS = (".csv", "_predictions.csv", "_features.parquet", "_judgments.csv")
FILES = (*(name + ending for name in SETS for ending in ENDINGS), CONFIG)
"""All that may be written."""


@dataclass(frozen=True)
class NewSet:
    reused: dict[str, int]
    """The examples that need no label, by their source."""
    to_label: int
    before: dict[str, float]
    """The old set's distance to production, by column; empty where there was none."""
    after: dict[str, float]
    scarce: dict[str, int]
    """The weighted tags of which there were not enough to be had, with their number."""
    unscored: dict[str, int]
    """The models that lack predictions, with the number that they lack."""


@dataclass(frozen=True)
class Resampled:
    sets: dict[str, NewSet]
    to_fill: list[str]
    """The columns of the sheets that labellers fill in."""
    barred: int
    """Examples that were left out for sharing an id or a group with train."""
    formulas: int
    against_reuse: str | None
    """The finding for which no old example was reused, if that was not asked for."""
    to_grade: list[str]
    """Where there is no label, the measure that stands for it, which is filled in beside the predictions."""


def resample(
    config: Config,
    size: int,
    out: Path,
    *,
    seed: int = 0,
    reuse: bool | None = None,
    date: dt.date | None = None,
    settings: Settings | None = None,
    progress: flow.Progress = lambda step: None,
) -> Resampled:
    """Writes two sets of `size` examples each into `out`, with a config that runs on them.

    Unless `reuse` says otherwise, old examples are reused where no finding speaks against it.
    """
    refuse_to_replace(out, FILES)
    for name in SETS:
        if name in config.datasets and config.role(name) not in SETS:
            raise BoresightError(
                f"Dataset {name!r} has another role, and a new set needs its name. Rename it."
            )
    with flow.opened(config, date, settings or Settings(), progress, adapt=carrying) as night:
        progress("Comparing the sets")
        findings = flow.findings_of_sets(without_carried(night))
        _refuse_if_broken(findings, config.main_production)
        against = [f.message for f in findings if isinstance(f.action, Action) and not f.action.reuse]
        progress("Drawing")
        candidates = candidates_of(night, size, not against if reuse is None else reuse)
        old = [sample.examples for sample in candidates.old]
        columns = shared_columns(night, candidates.production.examples, old)
        chosen = choose(night, candidates, columns, size, seed)
        copies = {name: copy_of(night, candidates.sources, name, rows) for name, rows in chosen.sets.items()}
    progress("Measuring distances")
    sets = {name: _described(name, chosen, candidates, columns) for name in SETS}
    with written_aside(out) as scratch:
        formulas = sum(
            _write(rows, scratch / name) for copy in copies.values() for name, rows in copy.files.items()
        )
        text = config_text(night.plan, copies, [examples.name for examples in old], out)
        (scratch / CONFIG).write_text(text, encoding="utf-8")
    named = copies["dev"].columns
    to_fill = [str(named[key]) for key in ("label", "tag", "weight") if key in named]
    return Resampled(
        sets,
        to_fill,
        candidates.barred,
        formulas,
        against[0] if against and reuse is None else None,
        [] if night.plan.task.label else [night.plan.task.measures[night.loss.measure or 0].name],
    )


def _refuse_if_broken(findings: Sequence[Finding], production: str | None) -> None:
    broken = [f.message for f in findings if f.check_name == "broken_column" and f.dataset == production]
    if broken:
        advice = (
            "Mend the pipeline and pass a --date with sound logs. "
            "If the change is meant, put the column under drift.ignore."
        )
        raise BoresightError(
            "\n  ".join(["New sets would take a broken pipeline for normal.", *broken, advice])
        )


def _described(name: str, chosen: Chosen, candidates: Candidates, columns: Sequence[DriftColumn]) -> NewSet:
    rows, production = chosen.sets[name], candidates.production.frame
    target = Drawn(production, production["s"].to_numpy())
    was = next(
        (sample.frame.filter(pl.col("s") > 0) for sample in candidates.old if sample.examples.role == name),
        None,
    )
    models = (model for examples in candidates.sources.values() for model in examples.models.values())
    unscored = {model.name: rows.height - int(rows[model.column("scored")].sum()) for model in models}
    tagged = {tag: int(rows[alias].sum()) for tag, alias in chosen.favoured.items()}
    return NewSet(
        reused=dict(rows.filter(~pl.col("needs_label")).group_by("source").len().sort("source").rows()),
        to_label=int(rows["needs_label"].sum()),
        before={} if was is None else distances(Drawn(was, was["s"].to_numpy()), target, columns),
        after=distances(Drawn(rows, rows["sample_weight"].to_numpy()), target, columns),
        scarce={tag: n for tag, n in tagged.items() if n < chosen.enough},
        unscored={model: n for model, n in unscored.items() if n},
    )


def _write(rows: pl.DataFrame, path: Path) -> int:
    """Writes a CSV or Parquet file, and returns the number of its cells that a spreadsheet would run."""
    if path.suffix == ".csv":
        return append_csv(rows, path)
    with path.open("wb") as file:
        rows.write_parquet(file)
    return 0
