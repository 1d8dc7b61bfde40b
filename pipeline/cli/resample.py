"""`resample`: better dev and test sets."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..figures import counted
from .cells import count, figure
from .formats import Format, dump
from .options import ConfigOption, FormatOption, StoreOption, load
from .progress import steps
from .run import Engine, EngineOption, MasterOption, MemoryOption, RunDateOption, WorkDirOption
from .sets import SeedOption, warn_of_formulas
from .table import table
from .terminal import heading, note, say

if TYPE_CHECKING:
    from ..sets.resample import Resampled

MOST_EXAMPLES = 100_000
MOST_COLUMNS = 6
APART = 0.99


def resample(
    size: Annotated[
        int, typer.Option(min=10, max=MOST_EXAMPLES, metavar="N", help="Examples in each new set.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the sets and their config.")],
    seed: SeedOption = 0,
    reuse: Annotated[
        bool,
        typer.Option(help="Keep examples of the old sets where they fit. Not when their labels are stale."),
    ] = True,
    date: RunDateOption = None,
    engine: EngineOption = Engine.duckdb,
    memory: MemoryOption = "2GB",
    master: MasterOption = None,
    work_dir: WorkDirOption = None,
    form: FormatOption = Format.table,
    config: ConfigOption = None,
    store: StoreOption = None,
) -> None:
    """Draw new dev and test sets that match production.

    Reuses labelled examples where they fit, and draws production ids to label where they do not. Writes
    dev.csv and test.csv to be filled in, the examples' predictions and features, and a config that runs on
    them. It overwrites nothing.

    Example: boresight resample --size 2000 --out new-sets
    """
    from ..engines import Settings
    from ..sets.resample import resample as draw

    out, settings = out.expanduser(), Settings(engine.value, memory, master, work_dir)
    project = load(config)
    with steps() as progress:
        made = draw(
            project, size, out, seed=seed, reuse=reuse, date=date, settings=settings, progress=progress
        )
    if form is Format.table:
        show(made)
    else:
        rows = (
            (name, column, one.before.get(column), one.after.get(column), size, one.to_label)
            for name, one in made.sets.items()
            for column in (one.after | one.before) or [""]
        )
        dump(["dataset", "column_name", "before", "after", "n", "needs_label"], rows, form)
    _advise(made, out)


def show(made: "Resampled", most: int = MOST_COLUMNS) -> None:
    sets = made.sets
    sources = sorted({source for one in sets.values() for source in one.reused})
    table(
        ["new set", "examples", *(f"labelled in {source}" for source in sources), "to label"],
        [
            [
                name,
                count(sum(one.reused.values()) + one.to_label),
                *(count(one.reused.get(source, 0)) for source in sources),
                count(one.to_label),
            ]
            for name, one in sets.items()
        ],
    )
    sides = {
        f"{name} {when}": getattr(one, when) for name, one in sets.items() for when in ("before", "after")
    }
    sides = {name: found for name, found in sides.items() if found}
    columns = sorted(
        {column for found in sides.values() for column in found},
        key=lambda column: (-max(found.get(column, 0) for found in sides.values()), column),
    )
    if columns:
        heading("Distance to production, from 0 to 1" + f": the {most} furthest" * (len(columns) > most))
        table(
            ["column", *sides],
            [[c, *(figure(found.get(c)) for found in sides.values())] for c in columns[:most]],
        )
    say()
    say(f"The new sets cost {counted(sum(one.to_label for one in sets.values()), 'label')}.")


def _advise(made: "Resampled", out: Path) -> None:
    from ..sets.likeness import TOGETHER
    from ..sets.resample import CONFIG

    if not any(one.after for one in made.sets.values()):
        note("No column is compared with production, so old examples were taken to fit. See --no-reuse.")
    apart = {
        c for one in made.sets.values() for c, far in one.before.items() if far >= APART and c != TOGETHER
    }
    for column in sorted(apart)[:MOST_COLUMNS]:
        note(f"{column!r} alone keeps old examples from fitting. If it is harmless, list it in drift.ignore.")
    if made.barred:
        note(f"Left out for sharing an id or a group with train: {counted(made.barred, 'example')}.")
    for name, one in made.sets.items():
        for tag, n in one.scarce.items():
            note(f"{name} has only {counted(n, 'example')} known to have the weighted tag {tag!r}.")
        for model, n in one.unscored.items():
            note(f"{model!r} has not scored {n:,} of {name}. Add its predictions to {name}_predictions.csv.")
    warn_of_formulas(made.formulas)
    task = f"fill in {' and '.join(made.to_fill)} in dev.csv and test.csv"
    if (out / "dev_judgments.csv").exists():
        task = "add judgments to dev_judgments.csv and test_judgments.csv for the queries of dev.csv and test.csv"
    task = f"{task} where needs_label is true, and then " * any(one.to_label for one in made.sets.values())
    note(f"Wrote {out}. Next, {task}run:\n  boresight run --config {shlex.quote(str(out / CONFIG))}")
