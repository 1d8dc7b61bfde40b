"""Whether `boresight sample` can draw a dataset's answers for people to review."""

from ...plan.review_files import MODEL
from ...prepare import Examples
from ..night import Night


def can_draw_reviews(night: Night, examples: Examples, measure: int | None) -> bool:
    """It draws for the primary metric's measure, and only in a task without labels."""
    is_drawn = not night.plan.task.label and measure == night.primary.measure and bool(examples.ids)
    return is_drawn and not why_no_sheet(night, examples)


def why_no_sheet(night: Night, examples: Examples) -> str | None:
    """What keeps the file of `sample` from serving as the dataset's reviews, as the end of a sentence about it."""
    plan = night.plan.datasets[examples.name]
    measure = night.plan.task.measures[night.primary.measure or 0]
    if MODEL in (night.config.measures[measure.name].human or ""):
        return f"has a row for each model, and measures.{measure.name}.human asks for a column for each"
    if any(valued.most_tries > 1 for valued in examples.valued.values()):
        return "has a row for each example and model, and cannot say which of several tries to review"
    if any(measure.stands_for in values for values in plan.measures.people.values()):
        return f"gives every answer the same chance, and the reviews of {examples.name!r} have weights"
    return None
