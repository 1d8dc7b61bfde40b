"""How the cost grows with classes, features, models, tags and files, and the time at each stated limit."""

import argparse
from collections.abc import Callable
from dataclasses import replace

from speed import race
from timing import timed_run
from workload import Workload

SMALL = Workload(2_000, equal_sides=True)
LARGE = Workload(50_000, equal_sides=True)


def against_script(name: str, workload: Workload) -> None:
    run, metrics = timed_run(workload.write())
    print(f"{name + ', boresight':26}{run}", flush=True)
    race(name, workload, [run], metrics)


def tenfold(name: str, smaller: Workload, larger: Workload) -> None:
    first, second = (timed_run(workload.write())[0].cpu_seconds for workload in (smaller, larger))
    sizes = f"{getattr(smaller, name)}, {getattr(larger, name)} {name}"
    print(f"{sizes:26}{first:7.1f}, {second:.1f} CPU s: {second / first:.1f} times", flush=True)


def each_file(name: str, one: Workload, many: Workload) -> None:
    """The same rows in one file and in many. The least of three runs, since the difference is small."""
    first, second = (
        min(timed_run(workload.write())[0].seconds for _ in range(3)) for workload in (one, many)
    )
    print(f"{name:26}{1000 * (second - first) / (many.files - one.files):7.1f} ms each", flush=True)


def alone(name: str, workload: Workload) -> None:
    print(f"{name:26}{timed_run(workload.write())[0]}", flush=True)


ROWS: dict[str, tuple[Callable[..., None], list[Workload]]] = {
    # The script has no slices, so the race has none.
    "classes": (against_script, [Workload(50_000, classes=1000, role="dev", sliced=False)]),
    "sliced-classes": (alone, [Workload(50_000, classes=1000, role="dev")]),
    "features": (tenfold, [replace(SMALL, features=n) for n in (50, 500)]),
    "models": (tenfold, [replace(SMALL, models=n) for n in (10, 100)]),
    "tags": (tenfold, [replace(SMALL, tags=n) for n in (20, 200)]),
    "parquet-files": (each_file, [Workload(100_000, files=n) for n in (1, 2000)]),
    "csv-files": (each_file, [Workload(100_000, files=n, format="csv") for n in (1, 2000)]),
    "100-models": (alone, [replace(LARGE, models=100)]),
    "2000-classes": (alone, [replace(LARGE, classes=2000)]),
    # The two segments are features too, and their crossing is a segment.
    "1000-features": (alone, [replace(LARGE, features=998)]),
    "50-segments": (alone, [replace(LARGE, segments=(20, 5, *[10] * 47))]),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"by default, all of: {', '.join(ROWS)}")
    parser.add_argument(
        "--write", action="store_true", help="only write the projects, and print their configs"
    )
    options = parser.parse_args()
    for name in options.names or ROWS:
        measure, workloads = ROWS[name]
        if options.write:
            print(*(workload.write() for workload in workloads), sep="\n")
        else:
            measure(name, *workloads)


if __name__ == "__main__":
    main()
