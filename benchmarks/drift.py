"""Per-column drift of 2M simulated rows against 200,000, in 15 numeric and 5 categorical columns.

With --nannyml, NannyML's univariate calculator gives KS, chi-square and Jensen-Shannon of the same files, as one
chunk. It needs an environment of its own:
    python -m venv DIR && DIR/bin/pip install "nannyml==0.13.*" "pandas<3" statsmodels pyarrow
"""

import argparse
import json
import os
import sys
import time
from pathlib import Path

DATA = Path(__file__).parent / "data" / "drift"
SIZES = {"dev": 200_000, "production": 2_000_000}
NUMBERS, CATEGORIES = [f"x{n}" for n in range(15)], [f"c{n}" for n in range(5)]
FEWEST_TIMES_FASTER = 4
MOST_KS_ERROR = 2e-4


def write() -> None:
    import numpy as np
    import polars as pl

    DATA.mkdir(parents=True, exist_ok=True)
    for seed, (name, n) in enumerate(SIZES.items()):
        random = np.random.default_rng(seed)
        columns = {one: random.normal(0.02 * seed * place, 1, n) for place, one in enumerate(NUMBERS)}
        for place, one in enumerate(CATEGORIES):
            codes = random.random(n) ** (1 + 0.1 * seed * place) * (4 + 3 * place)
            columns[one] = "v" + pl.Series(codes.astype(int)).cast(pl.String)
        frame = pl.DataFrame(columns).with_columns(prediction=0, **({} if seed else {"label": 0}))
        frame.with_columns(id=pl.int_range(n) + seed * 10**9).write_parquet(DATA / f"{name}.parquet")


class Watch:
    def __init__(self) -> None:
        self.start = time.perf_counter(), time.process_time()

    def read(self) -> tuple[float, float]:
        return time.perf_counter() - self.start[0], time.process_time() - self.start[1]


def boresight() -> dict[str, object]:
    """Like the rival's, its clock starts with the libraries loaded and the data read."""
    import scipy.stats  # noqa: F401
    from boresight.pipeline import flow, load_config
    from boresight.pipeline.engines import Settings
    from boresight.pipeline.steps.sets.drift import measure_drift
    from boresight.pipeline.steps.sets.sides import pairs_of_sets

    datasets = {name: {"predictions": str(DATA / f"{name}.parquet")} for name in SIZES}
    config = load_config({"task": "binary", "drift": {"columns": ["*"]}, "datasets": datasets})
    with flow.opened(config, None, Settings(), lambda _: None) as night:
        watch = Watch()
        (drift,) = measure_drift(night, pairs_of_sets(night)).values()
        return {"times": watch.read(), "ks": {row.column_name: row.distance for row in drift.rows}}


def nannyml() -> dict[str, object]:
    os.environ["NML_DISABLE_USAGE_LOGGING"] = "1"
    import nannyml
    import pandas as pd

    dev, production = (pd.read_parquet(DATA / f"{name}.parquet") for name in SIZES)
    watch = Watch()
    calculator = nannyml.UnivariateDriftCalculator(
        column_names=NUMBERS + CATEGORIES,
        treat_as_categorical=CATEGORIES,
        continuous_methods=["kolmogorov_smirnov", "jensen_shannon"],
        categorical_methods=["chi2", "jensen_shannon"],
        chunk_number=1,
    )
    found = calculator.fit(dev).calculate(production).filter(period="analysis").to_df()
    return {
        "times": watch.read(),
        "ks": {one: found[one, "kolmogorov_smirnov", "value"].item() for one in NUMBERS},
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--nannyml", metavar="PYTHON", help="an interpreter that has NannyML")
    parser.add_argument("--only", choices=("boresight", "nannyml"), help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.only:
        print(json.dumps({"boresight": boresight, "nannyml": nannyml}[options.only]()))
        return
    from timing import timed

    if not (DATA / "production.parquet").exists():
        write()
    found = {}
    for name, python in {"boresight": sys.executable, "nannyml": options.nannyml}.items():
        if python:
            whole = timed(python, __file__, "--only", name)
            found[name] = json.loads(whole.output.splitlines()[-1])
            seconds, cpu = found[name]["times"]
            print(
                f"{name:10} drift {seconds:6.1f} s {cpu:6.1f} CPU s;   with loading and reading {whole}",
                flush=True,
            )
    if options.nannyml:
        ratio = found["nannyml"]["times"][0] / found["boresight"]["times"][0]
        gap = max(abs(found["nannyml"]["ks"][one] - found["boresight"]["ks"][one]) for one in NUMBERS)
        print(f"{ratio:.1f} times as fast; the KS statistics differ by at most {gap:.1g}")
        if ratio < FEWEST_TIMES_FASTER or gap > MOST_KS_ERROR:
            sys.exit("The speed or the agreement is past its limit.")


if __name__ == "__main__":
    main()
