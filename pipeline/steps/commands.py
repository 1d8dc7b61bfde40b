"""Works out the options that advice needs: where the run's config and store are, and what to call new files."""

import datetime as dt
import itertools
import os
import zoneinfo
from pathlib import Path

from ...checks.commands import Commands, Stock
from ...checks.sets import rounded_up
from ..config_file import store_folder
from ..measure.by_people import ByPeople
from ..store import layout
from ..tally.distributions import shared_examples
from .labels.reviewing import can_draw_reviews
from .night import Night

USUAL_SIZES = (500, 10_000)
SMALLEST_SET, LARGEST_SET = 10, 100_000
SHARE_OF_A_SET = 0.4
"""Of production's free examples. Less than half, since whole groups and strata do not divide evenly."""


def commands_of(night: Night, store: Path, draws_sets: bool) -> Commands:
    """Production is counted only if some advice `draws_sets` from it."""
    config, date = night.config, night.date
    yesterday = dt.datetime.now(zoneinfo.ZoneInfo(config.timezone)).date() - dt.timedelta(1)
    has_windows = any(dataset.window for dataset in night.plan.datasets.values())
    is_newest = not store.is_dir() or all(run.date <= date for run in layout.runs(store))
    # A config that is no file came from Python. Its tables should not depend on where they are stored.
    is_known = not config.path or (
        "${" not in config.store and store_folder(config).resolve() == store.resolve()
    )
    labelled = night.reference.n_labelled if night.reference else 0
    needs_reviews = isinstance(night.primary, ByPeople)
    return Commands(
        config=_typed(config.path)
        if config.path and config.path != Path("boresight.toml").resolve()
        else None,
        store=None if is_known else _typed(store),
        date=str(date) if has_windows or date != yesterday else None,
        stored_date=None if is_newest else str(date),
        new_sets=_unused(config.folder, f"sets-{date}"),
        new_split=_unused(config.folder, "split", ".csv"),
        new_sample=_unused(config.folder, f"sample-{date}", ".csv"),
        stocks={
            name: Stock(
                examples.n_labelled, examples.n - examples.n_labelled if examples.ids else 0, examples.models
            )
            for name, examples in night.datasets.items()
            if night.plan.task.label
        },
        production=config.main_production,
        needs_reviews=needs_reviews,
        reviewable=[
            name
            for name, examples in night.datasets.items()
            if needs_reviews and can_draw_reviews(night, examples, night.primary.measure)
        ],
        size=min(max(rounded_up(labelled), USUAL_SIZES[0]), USUAL_SIZES[1]),
        most=_largest_set(night) if draws_sets else LARGEST_SET,
    )


def _largest_set(night: Night) -> int:
    """The size of two new sets that production can fill by itself, with examples that no old set holds."""
    production = night.fresh.get(night.config.main_production or "")
    if not production:
        return 0
    free = production.n
    for old in (examples for examples in night.datasets.values() if examples.role != "production"):
        if old.has_groups and production.has_groups:
            free -= shared_examples(old, production, ["grp"])
        elif old.ids and production.ids:
            free -= shared_examples(old, production, ["k1", "k2"])
    size = min(int(SHARE_OF_A_SET * free) // SMALLEST_SET * SMALLEST_SET, LARGEST_SET)
    return max(size, 0)


def _unused(folder: Path, stem: str, ending: str = "") -> str:
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    paths = (folder / (name + ending) for name in names)
    return _typed(next(path for path in paths if not os.path.lexists(path)))


def _typed(path: Path) -> str:
    """From the working folder, if it lies within that."""
    path, here = path.resolve(), Path.cwd()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)
