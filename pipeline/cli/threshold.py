"""`threshold`: where to cut the score."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..errors import BoresightError
from ..figures import unit_of
from ..results import groups
from ..store.tables import ScoreTallyRow
from . import options
from .formats import Format
from .night import open_night
from .rows import title
from .table import Cell, Line, table
from .terminal import heading, say

if TYPE_CHECKING:
    from .choices import ChoiceRow

_MEASURES = ("precision", "recall", "fpr", "f1", "cost")
_NAMES = {"fpr": "false positive rate"}


def _share(text: str) -> float:
    try:
        value = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        value = -1
    if not 0 <= value <= 1:
        raise typer.BadParameter(f"expected a share from 0 to 1, such as 0.95 or 95%, not {text!r}.")
    return value


def _limit(about: str) -> Any:
    return typer.Option(parser=_share, metavar="SHARE", help=about)


def threshold(
    min_precision: Annotated[float | None, _limit("The most recall at this precision, as for spam.")] = None,
    min_recall: Annotated[
        float | None, _limit("The best precision at this recall, as for screening.")
    ] = None,
    max_fpr: Annotated[float | None, _limit("The most recall within this false positive rate.")] = None,
    least_cost: Annotated[
        bool, typer.Option("--least-cost", help="The least cost, by metric.costs.")
    ] = False,
    best_f1: Annotated[bool, typer.Option("--best-f1", help="The best F1.")] = False,
    confident: Annotated[
        bool,
        typer.Option(
            "--confident", help="Leave room, so that the true values keep the limits with 95% confidence."
        ),
    ] = False,
    dataset: Annotated[
        str | None, typer.Option(metavar="NAME", help="The dataset to choose on; dev by default.")
    ] = None,
    model: options.Model = None,
    segment: options.Segment = None,
    slice_: options.Slice = None,
    class_: options.Class = None,
    date: options.Date = None,
    form: options.Format = Format.table,
    config: options.ConfigPath = None,
    store: options.Store = None,
) -> None:
    """Which threshold serves my aim?

    Chooses on dev, from every score, and reports what the choice gives on test and production. Limits hold
    together. They are met by the estimate, which new data misses about half the time, unless --confident is
    given. With no aim, it shows the trade-off between precision and recall. Where a large dataset's scores were
    binned, thresholds are the bins' edges.

    Example: boresight threshold --min-precision 0.95 --confident
    """
    from .choices import aims, choices, trade_off

    limits = {"min_precision": min_precision, "min_recall": min_recall, "max_fpr": max_fpr}
    if confident and all(limit is None for limit in limits.values()):
        raise BoresightError("--confident needs a limit to keep: --min-precision, --min-recall or --max-fpr.")
    with open_night(config, store, date) as night:
        stated = aims(limits, least_cost=least_cost, best_f1=best_f1)
        why = (
            f"This {night.run['task']} run has no scores to cut. A threshold takes labels and a score column "
            "(binary), or the probabilities of up to 20 classes."
        )
        tallies = night.rows(ScoreTallyRow, why).only(model=model, class_=class_).sliced(segment, slice_)
        with_cost = bool(night.run["positive"])
        if least_cost and not with_cost:
            raise BoresightError(
                "--least-cost needs a binary task: one class's threshold has no cost of its own."
            )
        found = choices(
            night, tallies, dataset, stated or trade_off(with_cost=with_cost), confident=confident
        )
        positive = f"class {night.run['positive']}" if night.run["positive"] else "the class"
    if not found.needs_table(form):
        return
    rows = found.dicts()
    source = rows[0]["chosen_on"]
    say(
        f"Chosen on {source}. A score at or above the threshold counts as {positive}. Brackets hold 95% intervals.",
        "dim",
    )
    measures = _MEASURES if with_cost else _MEASURES[:-1]
    for own in groups(rows, "model", "segment", "slice_keys", "slice", "class").values():
        heading(title(own[0], "model", "slice", "class"))
        if stated:
            _show_choices(own, measures)
        else:
            _show_trade_off(own, measures)
    chosen = [row for row in rows if not row["reason"]]
    if chosen and tallies.frame["positive_w2"].has_nulls():
        say()
        say(
            "Examples that come in groups get no intervals here. Put the threshold in the config and run again: "
            "`boresight metrics` then has them.",
            "dim",
        )
    if len(groups(chosen, "dataset")) == 1 and not confident:
        say()
        say(f"New data will do a little worse, since the threshold was fitted to {source}.", "dim")


def _exact(row: "ChoiceRow") -> Cell:
    """The threshold with every digit: rounding would move examples of just this score to the other side."""
    return Cell("above all" if row["threshold"] is None else repr(row["threshold"]), right=True)


def _with_intervals(rows: Sequence[Mapping[str, Any]], measure: str) -> list[Cell]:
    spans = [(row[measure], row[f"{measure}_low"], row[f"{measure}_high"]) for row in rows]
    unit = unit_of(measure).column(spans)
    return [Cell(unit.interval(*span)) for span in spans]


def _show_choices(rows: list["ChoiceRow"], measures: Sequence[str]) -> None:
    for position, (aim, own) in enumerate(groups(rows, "aim").items()):
        if position:
            say()
        if own[0]["reason"]:
            say(f"{aim}: {own[0]['reason']}", "yellow")
            continue
        say(f"{aim}: threshold = {_exact(own[0]).text}", "green")
        lines: list[Line] = [[_NAMES.get(name, name), *_with_intervals(own, name)] for name in measures]
        table(["metric", *(row["dataset"] for row in own)], lines)
        if missed := [row["dataset"] for row in own if not row["kept"]]:
            say(f"It misses the aim on {' and '.join(missed)}.", "yellow")
        if own[0]["kept_by_interval"] is False:
            say(
                f"It meets the aim on {own[0]['dataset']}, but its interval does not, so new data may well miss it. "
                "--confident leaves room.",
                "yellow",
            )


def _show_trade_off(rows: list["ChoiceRow"], measures: Sequence[str]) -> None:
    """The steps of recall, and then each other aim with its own measures: all in one table would be too wide."""
    if rows[0]["reason"]:
        say(rows[0]["reason"], "yellow")
        return
    steps = [row for row in rows if row["aim"].startswith("recall")]
    for name, own in groups(steps, "dataset").items():
        columns = [_with_intervals(own, measure) for measure in measures[:3]]
        lines: list[Line] = [
            [row["aim"], _exact(row), *cells] for row, *cells in zip(own, *columns, strict=True)
        ]
        table([f"on {name}", "threshold", *(_NAMES.get(measure, measure) for measure in measures[:3])], lines)
        say()
    _show_choices([row for row in rows if row not in steps], measures)
