"""How often each kind of simulated night in `tests/nights/` comes out right."""

import argparse
import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from nights import kinds

FEWEST_OF_ALL, FEWEST_OF_A_KIND = 0.95, 0.8


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="the kinds to run; by default, all")
    parser.add_argument("--seeds", type=int, default=20)
    options = parser.parse_args()
    rates = []
    for name, kind in kinds().items():
        if not options.names or name in options.names:
            # The tests run seed 0, so it is left out.
            right = sum(bool(kind(np.random.default_rng(seed))) for seed in range(1, options.seeds + 1))
            rates.append(right / options.seeds)
            print(f"{right:3} of {options.seeds}  {name}", flush=True)
    print(f"{np.mean(rates):.1%} right")
    if np.mean(rates) < FEWEST_OF_ALL or min(rates) < FEWEST_OF_A_KIND:
        sys.exit("A rate is past its limit.")


if __name__ == "__main__":
    main()
