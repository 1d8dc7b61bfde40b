"""`sample`: what to label next."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...checks.figures import listed
from ..figures import PLAIN, Unit, counted, unit_of
from ..toml_text import toml_key, toml_text
from . import options
from .formats import Format, dump
from .options import load
from .progress import steps
from .sets import warn_of_formulas
from .terminal import note, say

if TYPE_CHECKING:
    from ..config import Config
    from ..sets.sample import Sampled
    from ..sets.to_review import ToReview

MOST_EXAMPLES = 100_000


def sample(
    size: Annotated[int, typer.Option(min=10, max=MOST_EXAMPLES, metavar="N", help="Examples to label.")],
    out: Annotated[Path, options.output_option(metavar="FILE", help="The CSV file to write.")],
    compare: Annotated[
        tuple[str, str] | None,
        typer.Option(metavar="A B", help="Choose them to tell these two models apart, not to measure one."),
    ] = None,
    seed: Annotated[
        int, typer.Option(min=0, metavar="N", help="The same seed and inputs give the same examples.")
    ] = 0,
    dataset: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="What to draw from. By default production, or else dev."),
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
    """Choose the examples whose labels would tell the most.

    Writes their ids, a sample_weight and an empty label, and says how narrow the interval will be. Filled in
    and named as the dataset's labels, the file gives unbiased metrics and tests. It overwrites nothing.

    In a scores task, it draws that many graded answers of each model at random, for people to review.

    Example: boresight sample --size 300 --compare A B --out to-label.csv
    """
    from ..engines import Settings
    from ..sets.sample import sample as draw
    from ..sets.to_review import ToReview

    out, settings = out.expanduser(), Settings(engine.value, memory, master, work_dir)
    project = load(config)
    with steps() as progress:
        made = draw(
            project,
            size,
            out,
            compare=compare or (),
            dataset=dataset,
            seed=seed,
            date=date,
            settings=settings,
            progress=progress,
        )
    if isinstance(made, ToReview):
        _show_reviews(made, project, out, form)
        return
    if form is Format.table:
        _show(made)
    else:
        row = (made.dataset, made.metric, made.to_label, made.half_width, made.at_random)
        dump(["dataset", "metric", "n", "half_width", "half_width_at_random"], [row], form)
    _advise(made, size, project, out)


def _show(made: "Sampled") -> None:
    say(f"Chose {made.to_label:,} of the {made.examples:,} examples of {made.dataset}.")
    unit = unit_of(made.metric)
    subject = f"{made.models[0]}'s {made.metric}"
    if len(made.models) > 1:
        subject = f"the difference in {made.metric} between {' and '.join(made.models)}"
    if not made.half_width or not made.at_random:
        say(
            f"The 95% interval of {subject} will reach about {_reach(1.96 / made.to_label**0.5, PLAIN)} standard "
            "deviations of one example's part in it either way. No labelled set shows how large those are."
        )
        return
    say(
        f"The 95% interval of {subject} will reach about {_reach(made.half_width, unit)} either way. As many "
        f"labels at random would give {_reach(made.at_random, unit)}."
    )
    if made.at_worst and made.at_worst > made.half_width:
        say(
            "No labelled set shows whether the probabilities can be trusted. If they are overconfident, it may "
            f"reach {_reach(made.at_worst, unit)}."
        )
    elif made.guide:
        say(f"That goes by the labels of {made.guide}.")
    else:
        say("No labelled set shows how often the answers are wrong, so that is a cautious guess.")
    if made.has_groups:
        say(
            "It takes the examples for independent. The run allows for groups, so its interval will be wider."
        )


def _reach(half: float, unit: Unit) -> str:
    return unit.within(0, half).difference(half)


def _advise(made: "Sampled", size: int, config: "Config", out: Path) -> None:
    if made.to_label < size:
        note(f"Only {counted(made.to_label, 'example')} had no label.")
    if made.kept:
        note(
            f"The file ends with the {counted(made.kept, 'label')} that {made.dataset} has already. Nothing shows "
            "that they are a random sample, so each stands for itself alone."
        )
    warn_of_formulas(made.formulas)
    run = f"the date {made.date}" if made.date else "again"
    step = _naming(out, "labels", made.dataset, config)
    note(f"Wrote {out}. Fill in {listed(made.to_fill)} from the top, {step}, and run {run}.")


def _show_reviews(made: "ToReview", config: "Config", out: Path, form: Format) -> None:
    if form is Format.table:
        answers = listed(f"{counted(n, 'answer')} of {model}" for model, n in made.counts.items())
        say(f"Chose at random from {made.dataset}: {answers}.")
    else:
        dump(
            ["dataset", "metric", "model", "n"],
            [(made.dataset, made.measure, *n) for n in made.counts.items()],
            form,
        )
    warn_of_formulas(made.formulas)
    if not config.show:
        note(
            "The file has only ids. To put the questions and answers in it, list their columns at the top of the "
            'config, as in show = ["question", "answer"], and draw again.'
        )
    step = _naming(out, "reviews", made.dataset, config)
    if not config.measures[made.measure].human:
        step += f", set human = {toml_text(made.to_fill[0])} under [measures.{toml_key(made.measure)}]"
    note(f"Wrote {out}. Have people fill in {listed(made.to_fill)} from the top, {step}, and run again.")


def _naming(out: Path, input: str, dataset: str, config: "Config") -> str:
    """How to make the file one of a dataset's inputs."""
    path = toml_text(os.path.relpath(out.resolve(), config.folder.resolve()))
    where = f"[datasets.{toml_key(dataset)}]"
    if getattr(config.datasets[dataset], input):
        return f"add {path} to the list of {input} under {where}"
    return f"set {input} = {path} under {where}"
