"""Puts the sections in order and fills the templates."""

import json
from collections.abc import Iterable
from pathlib import Path

import jinja2

from . import (
    agreement,
    classes,
    curves,
    drift,
    escapes,
    folds,
    history,
    inputs,
    ladder,
    losses,
    metrics,
    mistakes,
    models,
    production,
    slices,
    tradeoffs,
    weights,
)
from .page import Block, short
from .source import Source
from .verdict import verdict

MOST_FINDINGS = 8
MOST_IN_MARKDOWN = 3
SECTIONS = {
    "Models": (models, tradeoffs, weights, folds),
    "Weak spots": (ladder, slices, losses, classes, mistakes),
    "Curves": (curves,),
    "Drift": (production, drift),
    "History": (history,),
    "Every metric": (metrics,),
    "Inputs": (inputs, agreement),
}


def html(source: Source) -> str:
    sections = {
        title: _filled(block for part in parts for block in part.blocks(source))
        for title, parts in SECTIONS.items()
    }
    environment = _environment(autoescape=True)
    environment.filters |= {"prose": escapes.html_prose, "name": escapes.html_name}
    return environment.get_template("report.html.jinja").render(
        run=source.run,
        positive=source.run["positive"] and short(source.run["positive"]),
        version=json.loads(source.run["versions"] or "{}").get("boresight", ""),
        verdict=verdict(source, MOST_FINDINGS),
        sections={title: blocks for title, blocks in sections.items() if blocks},
    )


def markdown(source: Source) -> str:
    environment = _environment(autoescape=False)
    environment.filters |= {
        "prose": escapes.markdown_prose,
        "sentence": escapes.markdown_sentence,
        "fence": escapes.fence,
    }
    return environment.get_template("report.md.jinja").render(
        run=source.run,
        verdict=verdict(source, MOST_IN_MARKDOWN),
        blocks=_filled(
            [models.ranking(source, MOST_IN_MARKDOWN), models.differences(source, MOST_IN_MARKDOWN)]
        ),
    )


def _filled(blocks: Iterable[Block]) -> list[Block]:
    """The blocks worth showing: those with a table or a chart, or with only a note on why there is none."""
    return [block for block in blocks if block.tables or block.charts or (block.notes and not block.reading)]


def _environment(*, autoescape: bool) -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=autoescape,
        undefined=jinja2.StrictUndefined,
        finalize=escapes.plain,
        trim_blocks=True,
        lstrip_blocks=True,
    )
