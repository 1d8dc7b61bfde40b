"""Whether the examples that have a label are a fair sample of all."""

import polars as pl

from ....checks import production as checks
from ....checks.findings import Finding
from ...measure.labelling import uneven_coverage
from ...tally.sample import sample_of
from .sides import MOST_SAMPLED, Side

SHARE_OF_ALPHA = 0.1
"""Setting labels aside hides what only they can show, so the test for it is this much stricter than others."""


def label_bias(side: Side) -> Finding | None:
    """Where the chance of a label depends on an output, and no `sample_weight` corrects for it."""
    examples = side.measured
    if not examples or not 0 < examples.n_labelled < examples.n or "sample_weight" in examples.has:
        return None
    whole = side.sample
    if examples is not side.examples:
        whole = sample_of(examples, list(examples.models.values()), labelled=False, most=MOST_SAMPLED)
    frames = (side.labelled.frame, whole.frame.filter(~pl.col("measurable")))
    outputs = [column for column in side.columns if column.source == "output"]
    for column in (column for column in outputs if column.alias in whole.frame.columns):
        labelled, unlabelled = (frame[column.alias].cast(pl.Float64).to_numpy() for frame in frames)
        alpha = side.night.config.alarms.alpha * SHARE_OF_ALPHA / len(outputs)
        if uneven := uneven_coverage(
            labelled, unlabelled, examples.n_labelled / examples.n, column.levels, alpha
        ):
            return checks.biased_labels(side.name, column.name, *uneven)
    return None
