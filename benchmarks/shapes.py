"""Time and memory on other sizes and shapes, and at start-up: python benchmarks/shapes.py [NAME...]"""

import sys
import tempfile

from timing import BORESIGHT, timed, timed_run
from workload import Workload

SHAPES = {
    "5M": Workload(5_000_000),
    "50M": Workload(50_000_000),
    "30-models": Workload(1_000_000, models=30),
    "8-segments": Workload(segments=(20, 5, 2, 3, 10, 40, 100, 200)),
    "100000-values": Workload(segments=(100_000, 5)),
}


def start_up() -> None:
    with tempfile.TemporaryDirectory() as store:
        timed(BORESIGHT, "run", "--config", Workload(10_000).write(), "--store", store)
        for command in (["--help"], ["sql", "select * from metrics where segment = 'all'", "--store", store]):
            seconds = sorted(timed(BORESIGHT, *command).seconds for _ in range(9))
            print(f"{command[0]:16}{seconds[4]:7.2f} s, the median of nine")


if __name__ == "__main__":
    for name in sys.argv[1:] or [*SHAPES, "start-up"]:
        if name == "start-up":
            start_up()
        else:
            print(f"{name:16}{timed_run(SHAPES[name].write())[0]}", flush=True)
