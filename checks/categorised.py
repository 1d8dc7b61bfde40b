"""Whether a file of categorised mistakes is still a sample of a model's mistakes."""

from collections.abc import Iterator

from .figures import percent
from .findings import Finding

ROUNDING = 0.01
"""How far the file's total may be from the model's loss, as it is after a spreadsheet has rounded its figures."""


def stale_mistakes(dataset: str, model: str, drawn: int, matched: int, covered: float) -> Iterator[Finding]:
    """Of those drawn, `matched` are mistakes now. `covered` is the loss that the file stands for, over the model's."""
    if matched < drawn:
        why = f"{drawn - matched:,} of the {drawn:,} categorised examples are not among {model}'s mistakes on {dataset}"
    elif abs(covered - 1) > ROUNDING:
        why = f"The categorised examples stand for {percent(covered)} of {model}'s loss on {dataset}"
    else:
        return
    yield Finding(
        "stale_mistakes",
        "warn",
        f"{why}, so the categories' shares may not hold for all its mistakes.",
        "If the model or the data has changed, draw again with `boresight mistakes`. Otherwise check that the "
        "dataset's `tags` name one whole file of --sample for each model, with its ids unchanged.",
        dataset,
        model,
    )
