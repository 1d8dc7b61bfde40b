"""`resample --adopt`: points the project's config at sets that were drawn, at any time before."""

import tempfile
from pathlib import Path
from typing import Any

from .. import flow
from ..config import INPUTS, Config
from ..config_file import load_config
from ..errors import BoresightError
from ..plan import make_plan
from .adoption import Adopted, Adoption, Trial
from .config_edit import settings_in
from .config_text import AS_WRITTEN, MAY_GO, moved_entry, usual_columns
from .resample import CONFIG, SETS


def adopt_resampled(path: Path, folder: Path, trial: Trial) -> Adopted:
    """The config that `resample` left in the folder says how to read the sets. All else stays as the project has it.

    A set keeps the name of the one that it replaces, so gates, mutes and history still speak of it.
    """
    adoption = Adoption(path, trial)
    old, settings, drawn = adoption.old, adoption.settings, _drawn(folder, adoption.path)
    tables = settings_in((folder / CONFIG).read_bytes().decode())["datasets"]
    for role in SETS:
        names = [name for name in old.datasets if old.role(name) == role]
        if role in old.datasets and role not in names:
            raise BoresightError(
                f"Dataset {role!r} has another role, and a new set needs its name. Rename it."
            )
        name = role if role in names or not names else names[0]
        own_role = {"role": role} if name in old.datasets and old.datasets[name].role else {}
        settings["datasets"][name] = own_role | _table(tables[role], drawn, old)
    if added := [name for name in drawn.drift.ignore if name not in old.drift.ignore]:
        settings.setdefault("drift", {})["ignore"] = [*old.drift.ignore, *added]
    _drop_idle_columns(adoption, drawn)
    return adoption.write()


def _drawn(folder: Path, project: Path) -> Config:
    path = folder / CONFIG
    if path.resolve() == project:
        raise BoresightError(
            f"{path} is the config to change, so {folder} cannot be the folder of new sets. Pass the folder that "
            "`resample` wrote to --out, and your project's own config to --config."
        )
    if not path.is_file() or not all((folder / f"{name}_predictions.csv").is_file() for name in SETS):
        raise BoresightError(
            f"{folder} holds no sets that `resample` drew. Pass their folder to --out, or add --size N to draw some."
        )
    drawn = load_config(path)
    if lost := [name for name in SETS if name not in drawn.datasets]:
        raise BoresightError(
            f"{path} has lost [datasets.{lost[0]}], which says how to read that set. Restore it."
        )
    return drawn


def _table(table: dict[str, Any], drawn: Config, project: Config) -> dict[str, Any]:
    """A set's table as the project needs it, whose [columns] and [formats] may have changed since the draw."""
    table = {key: value for key, value in table.items() if key != "role"}
    for key in table.keys() & INPUTS:
        table[key] = moved_entry(table[key], drawn.folder, project.folder)
    then, now = (usual_columns(config.columns.model_dump(exclude_none=True)) for config in (drawn, project))
    overrides = {
        "columns": {key: name for key, name in then.items() if now.get(key, name) != name},
        "formats": {
            key: value for key, value in AS_WRITTEN.items() if getattr(project.formats, key) is not None
        },
    }
    return table | {key: own | table.get(key, {}) for key, own in overrides.items() if own}


def _drop_idle_columns(adoption: Adoption, drawn: Config) -> None:
    """Takes those keys out of [columns] that only the old sets had. One that was added since the draw may be in use."""
    settings, trial = adoption.settings, adoption.trial
    columns = settings.get("columns", {})
    doubted = [key for key in MAY_GO if key in columns and not getattr(drawn.columns, key)]
    sure = {key: name for key, name in columns.items() if key not in doubted}
    for key in doubted:
        config = adoption.config(settings | {"columns": sure | {key: columns[key]}})
        try:
            with tempfile.TemporaryDirectory(prefix="boresight-") as scratch:
                plan = make_plan(config, flow.run_date(trial.date, config.timezone), Path(scratch))
            is_used = any(key in dataset.aliases for dataset in plan.datasets.values())
        except BoresightError:  # no dataset has the column. Any other fault fails the trial too
            is_used = False
        if not is_used:
            del columns[key]
