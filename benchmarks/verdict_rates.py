"""How often the verdict is change_sets, on simulated photos: with no shift, and when blurry ones grow.

A model errs on 3% of sharp photos and 15% of blurry ones, which are 5% of dev. Each trial draws a new dev set of 2,000
and four nights of production, with 5% or 40% blurry photos, with labels or without.
"""

import argparse
import sys
from collections import Counter
from pathlib import Path

from boresight.pipeline import flow, load_config
from boresight.pipeline.engines import Settings
from boresight.pipeline.steps.models.comparisons import compare_models
from boresight.pipeline.steps.models.fairness import check_fairness
from boresight.pipeline.steps.models.metrics import measure_models
from boresight.pipeline.steps.sets.compare import compare_sets

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from photos import BLURRY_ERROR, SHARP_ERROR, photos

NIGHTS = {
    "no shift, labels": (0.05, True),
    "no shift, no labels": (0.05, False),
    "40% blurry, labels": (0.4, True),
    "40% blurry, no labels": (0.4, False),
}
MOST_FALSE, FEWEST_CAUGHT = 0.02, 0.95


def trial(seed: int, options: argparse.Namespace) -> set[tuple[str, str]]:
    """Each night with the checks that ask for other sets."""
    errors = dict.fromkeys(
        "AB"[: options.models], (SHARP_ERROR, SHARP_ERROR if options.harmless else BLURRY_ERROR)
    )
    datasets = {"dev": {"predictions": photos(2000, seed=seed * 5, errors=errors)}}
    for number, (name, (blurry, labelled)) in enumerate(NIGHTS.items(), 1):
        night = photos(options.night, blurry, seed=seed * 5 + number, errors=errors, labelled=labelled)
        datasets[name] = {"predictions": night, "role": "production"}
    config = {"task": "binary", "columns": {"prediction": "pred_{model}"}, "datasets": datasets}
    config |= {"drift": {"columns": ["width", "noise"]}, "segments": [] if options.unsliced else ["quality"]}
    with flow.opened(load_config(config), None, Settings(), lambda _: None) as night:
        measured = measure_models(night)
        findings = compare_sets(
            night, measured, compare_models(night, measured), check_fairness(night, measured)
        ).findings
    return {(found.dataset, found.check_name) for found in findings if found.evidence_for == "change_sets"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=300)
    parser.add_argument("--night", type=int, default=5000, help="production's examples")
    parser.add_argument(
        "--models", type=int, default=1, choices=(1, 2), help="a second model is tied with the first"
    )
    parser.add_argument(
        "--unsliced", action="store_true", help="no segment: only the width shows what is blurry"
    )
    parser.add_argument(
        "--harmless", action="store_true", help="blurry photos are no harder: every alarm is false"
    )
    options = parser.parse_args()
    trials = [trial(seed, options) for seed in range(options.trials)]
    missed = False
    for name, (blurry, _) in NIGHTS.items():
        rate = sum(any(night == name for night, _ in found) for found in trials) / len(trials)
        checks = Counter(check for found in trials for night, check in found if night == name)
        print(f"{name:24}{rate:7.1%}  {dict(checks.most_common())}")
        missed |= rate > MOST_FALSE if blurry == 0.05 or options.harmless else rate < FEWEST_CAUGHT
    if missed:
        sys.exit("A rate is past its limit.")


if __name__ == "__main__":
    main()
