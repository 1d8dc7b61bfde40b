"""`split`: pooled splits and k folds."""

import datetime as dt
import math
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..errors import BoresightError
from ..figures import counted
from . import options
from .cells import count
from .formats import Format, dump
from .options import DEFAULT_CONFIG, load
from .progress import steps
from .sets import SeedOption, command, show_adopted, warn_of_formulas
from .table import table
from .terminal import note, say

if TYPE_CHECKING:
    from ..config import Config
    from ..engines import Settings
    from ..sets.split import Split

MOST_PARTS = 1000


def split(
    files: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[FILE...]",
            help="Files of examples to pool, in place of datasets. They need no predictions.",
        ),
    ] = None,
    folds: Annotated[
        int | None, typer.Option(min=2, max=MOST_PARTS, metavar="K", help="Make this many folds.")
    ] = None,
    shares: Annotated[
        list[str] | None,
        typer.Option("--share", metavar="NAME=SHARE", help="A part and its size, as dev=0.1. Repeat it."),
    ] = None,
    datasets: Annotated[
        list[str] | None,
        typer.Option("--dataset", metavar="NAME", help="Pool this dataset. May be repeated."),
    ] = None,
    out: Annotated[
        Path | None,
        options.output_option(metavar="FILE", help="The CSV file; split.csv or folds.csv by default."),
    ] = None,
    adopt: Annotated[
        bool,
        typer.Option(
            "--adopt", help="Point the config at the result. If --out exists, it is adopted as it is."
        ),
    ] = False,
    seed: SeedOption = 0,
    ids: Annotated[
        list[str] | None,
        typer.Option("--id", metavar="COLUMN", help="With files: the id. Repeat it for a composite one."),
    ] = None,
    label: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="With files: the label, to stratify by.")
    ] = None,
    group: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN", help="With files: a column, such as the user, whose rows stay together."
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
    """Pool examples, and split them again or into folds.

    Seeded and stratified, with groups kept together. By default train, dev and test are pooled and keep their
    sizes, while folds are made of the first of these that there is. It writes a row for every id.

    --adopt makes the parts the datasets of your config, or gives it the folds. That keeps the config's comments,
    and a copy of it. Nothing else is ever overwritten.

    Example: boresight split labels.csv --folds 5 --group user
    """
    from .. import flow
    from ..config import Columns
    from ..engines import Settings
    from ..sets import pool as pools
    from ..sets import split as splitting
    from ..sets.adopt_split import Dealt
    from ..sets.file_pool import pool_of_files
    from ..sets.files import refuse_to_replace
    from ..sets.ids import key_names, lengthened
    from ..store.write import workspace

    if folds and shares:
        raise BoresightError("--folds and --share are two ways to split. Pass one of them.")
    if files and datasets:
        raise BoresightError("Pool either files or the config's datasets, not both.")
    if not files and (ids or label or group):
        raise BoresightError(
            "--id, --label and --group describe files. For datasets, set them under [columns]."
        )
    sizes = {str(fold + 1): 1.0 for fold in range(folds)} if folds else _sizes(shares or [])
    name = "folds.csv" if folds else "split.csv"
    out = out.expanduser() if out else Path(name)
    out = out / name if out.is_dir() else out
    settings = Settings(engine.value, memory, master, work_dir)
    if adopt and out.is_file() and not (files or folds or shares or datasets or seed):
        note(f"{out} is there already, so nothing is dealt again.")
        _adopt(out, config, date, settings)
        return
    refuse_to_replace(out.parent, [out.name])
    column = "fold" if folds else "split"
    with steps() as progress, ExitStack() as stack:
        if files:
            known = load(config).columns if config or DEFAULT_CONFIG.exists() else Columns()
            ids = ids or known.id or []
            parent = stack.enter_context(workspace(work_dir)) if work_dir else None
            opened = stack.enter_context(settings.open(parent))
            progress("Reading and validating")
            pool = pool_of_files(opened, files, ids, label or known.label, group or known.group)
            keys = [lengthened(name, ["source", column]) for name in ids or ["id"]]
        else:
            project = _without_folds(load(config))
            names = list(dict.fromkeys(datasets or pools.pooled_by_default(project, bool(folds))))
            pools.check_names(project, names)
            night = stack.enter_context(flow.opened(project, date, settings, progress))
            pool = pools.pool_of_datasets(night, names)
            keys = key_names(night.plan, names, ["source", column])
            if not sizes and len(names) > 1:
                sizes = {name: night.datasets[name].n for name in names}
        progress("Splitting")
        made = splitting.split(pool, keys, column, sizes or splitting.USUAL_SHARES, seed, out)
    _show(made, form)
    if not pool.has_labels:
        hint = " Name their column with --label." if files else ""
        note(f"There are no labels to stratify by.{hint}")
    if made.left_out:
        note(f"Left out as invalid or in conflict: {counted(made.left_out, 'row')}.")
    warn_of_formulas(made.formulas)
    note(f"Wrote {out}, with the {made.column} of {counted(int(made.counts['n'].sum()), 'example')}.")
    if not (adopt or config or DEFAULT_CONFIG.exists()):
        return
    adoption = command("split", "--adopt", "--out", out, config=config, date=date)
    if seen := Dealt(made.column, made.counts).trained_on(load(config)):
        advice = (
            f"The models were trained on {counted(seen, 'example')} that would now judge them. Train them again on "
            f"the new train, replace their predictions, and then run:\n  {adoption}"
        )
        if adopt:
            raise BoresightError(f"The config is as it was. {advice}")
        note(advice)
    elif adopt:
        _adopt(out, config, date, settings)
    else:
        first = (
            "Once each example is predicted by a model that never saw its fold, point" if folds else "Point"
        )
        note(f"{first} the config at it:\n  {adoption}")


def _adopt(out: Path, config: Path | None, date: dt.date | None, settings: "Settings") -> None:
    from ..sets.adopt_split import Dealt, adopt_split
    from ..sets.adoption import Trial

    seen = Dealt.read(out).trained_on(load(config))
    with steps() as progress:
        adopted = adopt_split(config or DEFAULT_CONFIG, out, Trial(date, settings, progress))
    if seen:
        moved = counted(seen, "example")
        note(f"Train has given up {moved}. The figures are fair only for models that were trained again.")
    show_adopted(adopted, out, config, date)


def _sizes(shares: list[str]) -> dict[str, float]:
    sizes: dict[str, float] = {}
    for text in (text for share in shares for text in share.split(",")):
        name, _, number = map(str.strip, text.rpartition("="))
        try:
            size = float(number.removesuffix("%")) / (100 if number.endswith("%") else 1)
        except ValueError:
            size = math.nan
        if not name or name in sizes or not 0 < size < math.inf:
            raise BoresightError(
                f"--share {text!r}: expected a new name and a positive number, as in dev=0.1."
            )
        sizes[name] = size
    if len(sizes) == 1 or (0 < sum(sizes.values()) < 0.98):
        raise BoresightError("--share must cover the whole pool, as in --share train=0.8 --share test=0.2.")
    return sizes


def _without_folds(config: "Config") -> "Config":
    """The config with no `fold` column, since it may already name the one that is about to be made."""
    cleared = {
        name: dataset.model_copy(update={"columns": dataset.columns.model_copy(update={"fold": None})})
        for name, dataset in config.datasets.items()
    }
    return config.model_copy(
        update={"columns": config.columns.model_copy(update={"fold": None}), "datasets": cleared}
    )


def _show(made: "Split", form: Format) -> None:
    if form is not Format.table:
        dump([made.column, "source", "n"], made.counts.rows(), form)
        return
    sources = made.counts["source"].unique(maintain_order=True).to_list()
    if len(sources) == 1:
        sources = []  # its column would repeat the totals
    lines = []
    for (part,), rows in made.counts.group_by("part", maintain_order=True):
        by_source = dict(rows.select("source", "n").rows())
        numbers = [sum(by_source.values()), *(by_source.get(source, 0) for source in sources)]
        lines.append([part, *map(count, numbers)])
    table([made.column, "examples", *(f"from {source}" for source in sources)], lines)
    say()
