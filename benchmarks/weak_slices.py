"""How often the search for weak slices finds a planted pocket, and how often it finds one in noise.

Run from the repository's root: python benchmarks/weak_slices.py [RUNS]
"""

import sys
from pathlib import Path

from boresight.pipeline import flow, load_config
from boresight.pipeline.engines import Settings
from boresight.pipeline.steps.models.metrics import measure_models
from boresight.pipeline.steps.models.weak_slices import find_weak_slices

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from planted import overlap, planted

CASES = {
    "planted, binary": {},
    "planted, regression": {"task": "regression"},
    "noise, binary": {"inside": 0.05},
    "noise, regression": {"inside": 0.05, "task": "regression"},
    "noise, 300 groups": {"inside": 0.05, "groups": 300},
}


def is_found(seed: int, case: dict) -> bool:
    """A planted pocket counts when one of the first three rules overlaps it by 80%; in noise, any rule counts."""
    predictions, features, pocket = planted(seed, **case)
    settings = {
        "task": case.get("task", "binary"),
        "datasets": {"dev": {"predictions": predictions, "features": features}},
        "columns": {"group": "user"} if "groups" in case else {},
    }
    with flow.opened(load_config(settings), None, Settings(), lambda step: None) as night:
        found = find_weak_slices(night, measure_models(night))
    rules = [rule for part in found.parts if part.rows.height for rule in part.rows["rule"]]
    return (
        len(rules) > 0
        if "inside" in case
        else any(overlap(rule, features, pocket) >= 0.8 for rule in rules[:3])
    )


if __name__ == "__main__":
    runs = int(sys.argv[1]) if len(sys.argv) > 1 else 200
    for name, case in CASES.items():
        print(
            f"{name}: found in {sum(is_found(seed, case) for seed in range(runs))} of {runs} runs", flush=True
        )
