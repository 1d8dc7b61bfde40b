"""`mistakes`: the examples to go and look at."""

import datetime as dt
import json
from pathlib import Path
from typing import Annotated, Literal

import typer

from ..errors import BoresightError
from ..figures import counted
from ..results import groups
from ..store.tables import MistakeRow
from . import options
from .cells import answers, figure
from .formats import Format
from .night import open_night
from .progress import steps
from .rows import title
from .sets import warn_of_formulas
from .shown import say_shown, spread
from .table import table
from .terminal import heading, note, say

_NUMBERS: tuple[Literal["value", "loss", "weight", "score"], ...] = ("value", "loss", "weight", "score")


def mistakes(
    dataset: options.Dataset = None,
    model: options.Model = None,
    limit: options.Limit = 10,
    sample: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Draw this many of one model's mistakes at random.")
    ] = None,
    out: Annotated[
        Path | None, options.output_option(metavar="FILE", help="With --sample: the new CSV file to fill in.")
    ] = None,
    seed: Annotated[
        int, typer.Option(min=0, metavar="N", help="The same seed and inputs give the same draw.")
    ] = 0,
    date: options.Date = None,
    form: options.Format = Format.table,
    config: options.ConfigPath = None,
    store: options.Store = None,
) -> None:
    """Which examples cost the most?

    Lists each model's costliest examples by id. The loss includes the example's weight.

    With --sample, it reads the inputs again and writes a file of mistakes to put in categories: by default the
    champion's, or the best model's, on dev. Name that file among the dataset's tags, and `slices` gives each
    category's share of all the loss.

    Example: boresight mistakes --model A --limit 50
    """
    if sample or out:
        if not (sample and out):
            raise BoresightError("--sample and --out go together, as in --sample 100 --out mistakes.csv.")
        _draw(sample, out.expanduser(), dataset or [], model or [], seed, date, config, store)
        return
    from ..tasks import TASKS

    why = "The run has no mistakes to list: no example has a loss, or the models give only scores."
    with open_night(config, store, date) as night:
        found = night.rows(MistakeRow, why).only(dataset=dataset, model=model)
        task = TASKS[night.run["task"]]
        measures = json.loads(night.run["config"] or "{}").get("measures", {})
        is_reviewed = measures.get(night.run["primary_metric"], {}).get("human")
    by_model = groups(found.dicts(), "dataset", "model").values()
    costliest = [sorted(rows, key=lambda row: -(row["loss"] or 0))[:limit] for rows in by_model]
    if not spread(found.with_rows([row for rows in costliest for row in rows])).needs_table(form):
        return

    say("The costliest examples. The loss includes the weight.", "dim")
    if is_reviewed:
        say("They go by the judge's grades, which people's values do not correct.", "dim")
    for rows in costliest:
        heading(title(rows[0], "dataset", "model"))
        numbers = [name for name in _NUMBERS if any(row[name] is not None for row in rows)]
        table(
            ["id", "actual", "predicted", *numbers],
            [
                [
                    row["id"],
                    *answers([text and task.read_shown(text) for text in (row["actual"], row["predicted"])]),
                    *(figure(row[name]) for name in numbers),
                ]
                for row in rows
            ],
        )
        say_shown(rows)


def _draw(
    size: int,
    out: Path,
    datasets: list[str],
    models: list[str],
    seed: int,
    date: dt.date | None,
    config: Path | None,
    store: Path | None,
) -> None:
    from ..sets.mistakes import draw_mistakes
    from ..store.layout import runs

    if len(datasets) > 1 or len(models) > 1:
        raise BoresightError("--sample draws from one model on one dataset. Name one of each.")
    project, folder = options.load(config), options.store_path(config, store)
    if out.resolve().is_relative_to(folder.resolve() / "runs"):
        raise BoresightError(f"{out} is among the store's own runs. Pass another --out.")
    day = date or max((run.date for run in runs(folder)), default=None)
    dataset, model = next(iter(datasets), None), next(iter(models), None)
    with steps() as progress:
        drawn = draw_mistakes(
            project, size, out, dataset=dataset, model=model, seed=seed, date=day, progress=progress
        )
    say(f"Drew {drawn.n:,} of {drawn.model}'s {counted(drawn.n_mistakes, 'mistake')} on {drawn.dataset}.")
    warn_of_formulas(drawn.formulas)
    note(
        f"Wrote {out}. Next, put each row's categories in the column {drawn.tag!r}, separated by semicolons.\n"
        f"Add the file to datasets.{drawn.dataset}.tags, run again, and see `boresight slices`."
    )
