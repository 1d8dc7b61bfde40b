"""Tells the files that hold people's reviews from a dataset's other files."""

import re
from collections.abc import Iterable

from ..config import Columns, Config
from ..inputs.read import Layout, fold
from .layouts import as_names
from .lines import Layouts

MODEL = "{model}"
_OUTPUTS = ("prediction", "score", "probability", "confidence", "rank")


def fits(pattern: str, column: str) -> bool:
    """Whether the column has this name, for some model."""
    return bool(re.fullmatch(".+".join(map(re.escape, fold(pattern).split(MODEL))), fold(column)))


def without_reviews(config: Config, columns: Columns, layouts: Layouts) -> tuple[Layouts, list[Layout]]:
    """The other inputs, and the reviews: those of `reviews`, and any file elsewhere that can be nothing else."""
    humans = [measure.human for measure in config.measures.values() if measure.human]
    reviews, others = list(layouts.get("reviews", ())), {}
    for input, found in layouts.items():
        if input == "reviews":
            continue
        moved = [own for own in found if _is_review(config, columns, input, own, humans)]
        if input == "predictions" and len(moved) == len(found):
            moved = []
        reviews += moved
        if len(moved) < len(found) or not found:
            others[input] = [own for own in found if not any(own is layout for layout in moved)]
    return others, reviews


def _is_review(config: Config, columns: Columns, input: str, layout: Layout, humans: list[str]) -> bool:
    rest = [name for name in layout.columns if not any(fits(human, name) for human in humans)]
    if len(rest) == len(layout.columns) or _any_fits([columns.label or "label"], rest):
        return False
    if input == "predictions":
        return not _any_fits(_of_outputs(config, columns), rest)
    is_by_model = bool(layout.source.model) or _any_fits([columns.model or "model"], rest)
    return input == "labels" or (input == "features" and is_by_model)


def _of_outputs(config: Config, columns: Columns) -> list[str]:
    """The names of the columns that may be a model's outputs, or what a measure is made of."""
    texts = [measure.value or name for name, measure in config.measures.items()]
    words = [word for text in (*texts, *config.derive.values()) for word in re.findall(r"[\w{}]+", text)]
    names = [*texts, *words, *((getattr(columns, key) or key).replace("{class}", MODEL) for key in _OUTPUTS)]
    keys = [*as_names(columns.id or "id"), columns.model or "model", MODEL]
    return [name for name in (*names, *(config.models or ())) if fold(name) not in map(fold, keys)]


def _any_fits(patterns: Iterable[str], names: list[str]) -> bool:
    return any(fits(pattern, name) for pattern in patterns for name in names)
