"""How often the 95% interval of a break-even weight holds the true one, on simulated examples.

Run from the repository's root: python benchmarks/break_even.py [RUNS]
"""

import sys

import numpy as np
from boresight.pipeline.measure.break_even import Factors, GapOfMeans
from boresight.pipeline.measure.metrics import lookup

CASES = [(500, 0.05), (2000, 0.02), (2000, 0.05), (20_000, 0.02)]
ERRORS = {"tagged": (0.5, 0.05), "other": (0.03, 0.07)}
"""Of the two models."""


def holds(seed: int, n: int, share: float) -> bool | None:
    """None where the models do not change places in this draw."""
    random = np.random.default_rng(seed)
    tagged = random.random(n) < share
    a, b = (
        1.0 * (random.random(n) < np.where(tagged, *rates)) for rates in zip(*ERRORS.values(), strict=True)
    )
    sides = [((a - b)[side], b[side].sum()) for side in (tagged, ~tagged)]
    sums = np.array([[len(d), len(d), 1, d.sum(), d.sum(), d @ d] for d, _ in sides])
    factors = Factors(np.array([True, False]), np.full(2, np.nan))
    found = GapOfMeans(lookup("error"), factors, sums, np.array([loss for _, loss in sides]), 1.0).crossings()
    truth = -(1 - share) * np.subtract(*ERRORS["other"]) / (share * np.subtract(*ERRORS["tagged"]))
    return bool(found[0].low <= truth <= (found[0].high or np.inf)) if found else None


if __name__ == "__main__":
    runs = int(sys.argv[1]) if len(sys.argv) > 1 else 2000
    for n, share in CASES:
        held = [one for seed in range(runs) if (one := holds(seed, n, share)) is not None]
        print(
            f"{n:,} examples, {share:.0%} tagged: {np.mean(held):.3f} of the {len(held)} runs with a crossing"
        )
