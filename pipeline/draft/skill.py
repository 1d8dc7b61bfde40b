"""How well a sampled output follows the truth: 1 if perfectly, and 0 or less if no better than a baseline."""

import math

import polars as pl

from .sample import SampledColumn

STANDARD_ERRORS = 2.5


def by_luck(truth: SampledColumn) -> float:
    """About the most skill that an unrelated column shows on this many rows."""
    return min(STANDARD_ERRORS / math.sqrt(max(truth.cells.count(), 1)), 0.9)


def of_numbers(output: SampledColumn, truth: SampledColumn) -> float:
    """The share of the median's absolute error that the output saves."""
    both = pl.DataFrame({"output": output.numbers, "truth": truth.numbers}).drop_nulls()
    error = (pl.col("output") - pl.col("truth")).abs().sum()
    spread = (pl.col("truth") - pl.col("truth").median()).abs().sum()
    return float(both.select((1 - error / spread).fill_nan(0)).item())


def of_classes(output: SampledColumn, truth: SampledColumn) -> float:
    """Cohen's kappa. Accuracy would put a sound model of a rare class below the baseline."""
    both = pl.DataFrame({"output": output.keys, "truth": truth.keys}).drop_nulls()
    if both.is_empty():
        return 0
    outputs, truths = (dict(column.value_counts().rows()) for column in both)
    chance = sum(count * truths.get(key, 0) for key, count in outputs.items()) / both.height**2
    agreement = int((both["output"] == both["truth"]).sum()) / both.height
    return (agreement - chance) / (1 - chance) if chance < 1 else 0


def of_scores(score: SampledColumn, truth: SampledColumn, positive: str) -> float:
    """Twice the AUC, less 1."""
    both = pl.DataFrame({"score": score.numbers, "is": truth.keys == positive}).drop_nulls()
    positives = int(both["is"].sum())
    pairs = positives * (both.height - positives)
    ranks = float(both["score"].rank().filter(both["is"]).sum())
    return 2 * (ranks - positives * (positives + 1) / 2) / pairs - 1 if pairs else 0
