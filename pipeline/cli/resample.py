"""`resample`: better dev and test sets."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..errors import BoresightError
from ..figures import counted
from . import options
from .cells import apart, count
from .formats import Format, dump
from .options import DEFAULT_CONFIG, load
from .progress import steps
from .sets import SeedOption, command, show_adopted, warn_of_formulas
from .table import Line, table
from .terminal import heading, note, say

if TYPE_CHECKING:
    from ..sets.resample import Resampled

MOST_EXAMPLES = 100_000
MOST_COLUMNS = 6
APART = 0.99


def resample(
    out: Annotated[
        Path, options.output_option(metavar="DIR", help="The folder for the sets and their config.")
    ],
    size: Annotated[
        int | None, typer.Option(min=10, max=MOST_EXAMPLES, metavar="N", help="Examples in each new set.")
    ] = None,
    adopt: Annotated[
        bool,
        typer.Option("--adopt", help="Point the config at the sets in --out. Without --size, it draws none."),
    ] = False,
    seed: SeedOption = 0,
    reuse: Annotated[
        bool | None,
        typer.Option(
            help="Keep examples of the old sets where they fit. By default, unless a finding speaks against it."
        ),
    ] = None,
    date: options.RunDate = None,
    engine: options.Engine = options.EngineName.duckdb,
    memory: options.Memory = "2GB",
    master: options.Master = None,
    work_dir: options.WorkDir = None,
    form: options.Format = Format.table,
    config: options.ConfigPath = None,
    store: options.Store = None,
) -> None:
    """Draw new dev and test sets that match production.

    Reuses labelled examples where they fit, and draws production ids to label where they do not. Writes
    dev.csv and test.csv to be filled in, the examples' predictions and features, and a config that runs on
    them. It stops if a column of production is broken.

    Once the labels are in, --adopt makes them the dev and test sets of your own config. That keeps the config's
    comments, and a copy of it. Nothing else is ever overwritten.

    Example: boresight resample --size 2000 --out new-sets
    """
    from ..engines import Settings
    from ..sets.adopt_resampled import adopt_resampled
    from ..sets.adoption import Trial
    from ..sets.resample import CONFIG
    from ..sets.resample import resample as draw

    out, settings = out.expanduser(), Settings(engine.value, memory, master, work_dir)
    if not size and (not adopt or seed or reuse is not None):
        raise BoresightError(
            "Pass --size N to draw new sets. To use sets that are drawn already, pass only --adopt and --out."
        )
    if size and adopt and (out / CONFIG).exists():
        raise BoresightError(
            f"{out} holds sets already. Leave out --size to adopt them, or pass another --out to draw new ones."
        )
    if size:
        project = load(config)
        with steps() as progress:
            made = draw(
                project, size, out, seed=seed, reuse=reuse, date=date, settings=settings, progress=progress
            )
        _print(made, size, form)
        _warn(made)
        note(f"Wrote {out}.{_labelling(made, out)}")
    if not adopt:
        trial = command("run", config=out / CONFIG, date=date)
        adoption = command("resample", "--adopt", "--out", out, config=config, date=date)
        note(f"Then make them your dev and test sets:\n  {adoption}\nOr try them first:\n  {trial}")
        return
    with steps() as progress:
        adopted = adopt_resampled(config or DEFAULT_CONFIG, out, Trial(date, settings, progress))
    show_adopted(adopted, out, config, date)


def _print(made: "Resampled", size: int, form: Format) -> None:
    if form is Format.table:
        _show(made)
    else:
        rows = (
            (name, column, new_set.before.get(column), new_set.after.get(column), size, new_set.to_label)
            for name, new_set in made.sets.items()
            for column in (new_set.after | new_set.before) or [""]
        )
        dump(["dataset", "column_name", "before", "after", "n", "needs_label"], rows, form)


def _show(made: "Resampled") -> None:
    sets = made.sets
    sources = sorted({source for new_set in sets.values() for source in new_set.reused})
    lines: list[Line] = []
    for name, new_set in sets.items():
        amounts = [*(new_set.reused.get(source, 0) for source in sources), new_set.to_label]
        lines.append([name, count(sum(amounts)), *map(count, amounts)])
    table(["new set", "examples", *(f"labelled in {source}" for source in sources), "to label"], lines)
    sides = {
        f"{name} {when}": getattr(new_set, when)
        for name, new_set in sets.items()
        for when in ("before", "after")
    }
    sides = {name: found for name, found in sides.items() if found}
    columns = sorted(
        {column for found in sides.values() for column in found},
        key=lambda column: (-max(found.get(column, 0) for found in sides.values()), column),
    )
    if columns:
        cut = f": the {MOST_COLUMNS} furthest" if len(columns) > MOST_COLUMNS else ""
        heading(f"How far each column is from production (0 is alike, 1 is wholly apart){cut}")
        table(
            ["column", *sides],
            [
                [column, *(apart(found.get(column)) for found in sides.values())]
                for column in columns[:MOST_COLUMNS]
            ],
        )
    say()
    say(f"The new sets cost {counted(sum(new_set.to_label for new_set in sets.values()), 'label')}.")


def _warn(made: "Resampled") -> None:
    from ..sets.likeness import TOGETHER

    if made.against_reuse:
        note(f"No old example was reused, since they cannot stand for production's. {made.against_reuse}")
    elif not any(new_set.after for new_set in made.sets.values()):
        note("No column is compared with production, so old examples were taken to fit. See --no-reuse.")
    apart = {
        column
        for new_set in made.sets.values()
        for column, distance in new_set.before.items()
        if distance >= APART and column != TOGETHER
    }
    for column in sorted(apart)[:MOST_COLUMNS]:
        note(f"{column!r} alone keeps old examples from fitting. If it is harmless, list it in drift.ignore.")
    if made.barred:
        note(f"Left out for sharing an id or a group with train: {counted(made.barred, 'example')}.")
    for name, new_set in made.sets.items():
        for tag, n in new_set.scarce.items():
            note(f"{name} has only {counted(n, 'example')} known to have the weighted tag {tag!r}.")
        for model, n in new_set.unscored.items():
            note(f"{model!r} has not scored {n:,} of {name}. Add its predictions to {name}_predictions.csv.")
    warn_of_formulas(made.formulas)


def _labelling(made: "Resampled", out: Path) -> str:
    """What people must do before the sets can be used."""
    task = f"fill in {' and '.join(made.to_fill)} in dev.csv and test.csv"
    if (out / "dev_judgments.csv").exists():
        task = "add judgments to dev_judgments.csv and test_judgments.csv for the queries of dev.csv and test.csv"
    if made.to_grade:
        task = (
            f"fill in what {made.to_grade[0]} is made of in dev_predictions.csv and test_predictions.csv, for the "
            "examples of dev.csv and test.csv"
        )
    needs_labels = any(new_set.to_label for new_set in made.sets.values())
    return f" Next, {task} where needs_label is true." if needs_labels else " They need no new labels."
