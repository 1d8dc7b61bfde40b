"""Whether the labels that `boresight sample` chose can stand for their dataset."""

from collections.abc import Iterator

from .figures import percent, whole
from .findings import Finding

MOST_UNSEEN = 0.01
MOST_MISFIT = 0.02
SET_ASIDE = (
    "So its measured metrics are biased, and count for neither the gates, the verdict nor the decision."
)


def empty_strata(dataset: str, unseen: float, is_needed: bool) -> Finding | None:
    """`unseen` is the share of the examples that are of a kind of which no row has been filled in."""
    if unseen <= MOST_UNSEEN:
        return None
    return Finding(
        "biased_labels",
        "warn",
        f"The sample of {dataset} is only partly filled in: kinds of example that make {percent(unseen)} of it have "
        f"no label yet. {SET_ASIDE}",
        "Fill in more of the file, from the top, and put back any rows that were deleted.",
        dataset,
        value=unseen,
        bound=MOST_UNSEEN,
        evidence_for="inconclusive" if is_needed else "unchecked",
    )


def misfit(dataset: str, stands_for: float, n: int) -> Iterator[Finding]:
    if abs(stands_for - n) > MOST_MISFIT * n:
        yield Finding(
            "sample_misfit",
            "warn",
            f"The labels of {dataset} stand for about {whole(stands_for)} examples, and it has {n:,}. So its metrics "
            "may describe other examples than it now holds.",
            "Run the date that the sample was drawn for. Leave the file's rows and ids as they were written.",
            dataset,
            value=stands_for,
            bound=n,
        )


def unused_weights(dataset: str) -> Finding:
    return Finding(
        "sample_weight_unused",
        "warn",
        f"The labels of {dataset} have a column 'sample_weight', which is not used: every label counts alike.",
        'If some examples were likelier to get a label, set sample_weight = "sample_weight" under [columns].',
        dataset,
        column_name="sample_weight",
    )
