"""How many labels `boresight sample` saves, and whether the intervals that follow hold the truth.

FOLDER has `census/` (NannyML/nannyml, Apache-2.0) and `cifar10n/` (cleanlab/label-error-detection-benchmarks,
AGPL-3.0, with labels by CIFAR-10N's crowd workers). Draws are repeated on arrays, with the product's own allocation
and intervals. One draw of each case goes through `sample` and `run`, and must give the same numbers.
"""

import argparse
import math
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from boresight.pipeline import load_config, run
from boresight.pipeline.engines import Settings
from boresight.pipeline.flow import opened
from boresight.pipeline.measure.allocation import Allocation, allocate
from boresight.pipeline.measure.comparisons import PairSums, paired_means
from boresight.pipeline.measure.intervals import cautious_wilson, unseen_weight
from boresight.pipeline.measure.strata import Strata
from boresight.pipeline.sets.sample import aims_of, sample
from boresight.pipeline.tally.sample import sample_of, with_ids
from scipy import special

LEAST_COVERAGE = 0.93


class Case(NamedTuple):
    name: str
    config: dict[str, Any]
    truth: pl.DataFrame
    compare: Sequence[str]
    least_gain: float


def cases(folder: Path) -> Iterator[Case]:
    outputs = pl.concat(
        pl.read_parquet(folder / "cifar10n" / f"pred_{name}.parquet").with_columns(model=pl.lit(name))
        for name in ("resnet18", "swin")
    )
    for name, file in (("cifar10n, true labels", "true_labels"), ("cifar10n, crowd labels", "labels")):
        config = {
            "task": "multiclass",
            "columns": {"probability": "p{class}"},
            "datasets": {"production": {"predictions": outputs}},
        }
        yield Case(
            name, config, pl.read_parquet(folder / "cifar10n" / f"{file}.parquet"), ("resnet18", "swin"), 15
        )
    for model in ("resnet18", "swin"):
        alone = config | {"datasets": {"production": {"predictions": outputs.filter(model=model)}}}
        yield Case(
            f"cifar10n, {model} alone",
            alone,
            pl.read_parquet(folder / "cifar10n" / "true_labels.parquet"),
            (),
            0.9,
        )
    truth = pl.read_parquet(folder / "census" / "production_labels.parquet").rename({"employed": "label"})
    for sharpness in (1, 4, 30):
        production, dev = (
            _sharpened(pl.read_parquet(folder / "census" / f"{name}.parquet"), sharpness)
            for name in ("production", "reference")
        )
        for guide, datasets in (("dev", {"dev": {"predictions": dev}}), ("no dev", {})):
            config = {"task": "binary", "datasets": datasets | {"production": {"predictions": production}}}
            name = f"census, {guide}" + (f", logits x {sharpness}" if sharpness > 1 else "")
            yield Case(name, config, truth, (), 1.2 if sharpness == 1 else 0.9)


def _sharpened(rows: pl.DataFrame, factor: float) -> pl.DataFrame:
    score = special.expit(factor * special.logit(rows["predicted_probability"].to_numpy()))
    return rows.select("id", "prediction", pl.col("^employed$"), score=score).rename(
        {"employed": "label"}, strict=False
    )


def planned(case: Case, size: int) -> tuple[Allocation, list[np.ndarray]]:
    """The product's allocation, and each model's mistakes."""
    with opened(load_config(case.config), None, Settings(), lambda step: None) as night:
        production = night.datasets["production"]
        models = list(production.models.values())
        pool = sample_of(production, models, features=True, labelled=False)
        aims = aims_of(night, pool, models, night.reference)
        allocation = allocate(night.primary, aims, np.ones(production.n, bool), size)
        rows = with_ids(production, pool.frame).join(case.truth.cast(pl.String), "id", maintain_order="left")
    actual = rows["label"].replace_strict(production.classes, range(len(production.classes)))
    wrong = [(rows[model.column("predicted")] != actual).to_numpy().astype(float) for model in models]
    return allocation, wrong


def estimated(allocation: Allocation, loss: np.ndarray, seed: int, is_pair: bool) -> tuple[float, ...]:
    """The value and interval of one draw."""
    chosen = allocation.draw(np.random.default_rng(seed))
    stratum, x = allocation.stratum[chosen], loss[chosen]
    w = allocation.weights[stratum]
    value = float(w @ x / w.sum())
    strata = Strata(stratum, allocation.labels.astype(float), np.bincount(allocation.stratum).astype(float))
    design = strata.design(w * (x - value) / w.sum())
    if is_pair:
        sums = PairSums(
            w.sum(), w @ w, w[np.isin(stratum, stratum[x != 0])].max(), w @ x, w**2 @ x, w**2 @ x**2
        )
        return tuple(paired_means(sums, 1.0, design)[:3])
    unseen = unseen_weight(len(w), w.sum(), w @ w, w.max())
    return value, *cautious_wilson(w @ x, w @ (1 - x), w**2 @ x, w**2 @ (1 - x), unseen, design)


def covered(draws: np.ndarray, truth: float) -> float:
    return float(np.mean((draws[:, 1] <= truth) & (truth <= draws[:, 2])))


def end_to_end(case: Case, size: int) -> tuple[float, ...]:
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "labels.csv")
        sample(load_config(case.config), size, out, compare=case.compare)
        pl.read_csv(out).drop("label").join(case.truth, "id").write_csv(out)
        production = case.config["datasets"]["production"] | {"labels": str(out)}
        config = load_config(case.config | {"datasets": {"production": production}})
        tables = run(config, store=Path(folder, "results")).tables
    table, column = ("comparisons", "difference") if case.compare else ("metrics", "value")
    return tables[table].filter(metric="error", segment="all").select(column, "low", "high").row(0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--size", type=int, default=300)
    parser.add_argument("--draws", type=int, default=2000)
    options, missed = parser.parse_args(), []
    headings = (
        "times fewer",
        "by intervals",
        "coverage",
        "each model",
        "bias",
        "said ±",
        "at worst ±",
        "got ±",
    )
    print(" " * 28, *(f"{heading:>12}" for heading in headings))
    for case in cases(options.folder.resolve()):
        allocation, wrong = planned(case, options.size)
        loss, seeds = wrong[0] - wrong[1] if case.compare else wrong[0], range(options.draws)
        draws = np.array([estimated(allocation, loss, seed, bool(case.compare)) for seed in seeds])
        value, at_random = draws[:, 0], loss.var() / options.size
        gain, half = at_random / np.mean((value - loss.mean()) ** 2), np.mean(draws[:, 2] - draws[:, 1]) / 2
        coverage = of_each = covered(draws, loss.mean())
        if case.compare:
            of_each = min(
                covered(np.array([estimated(allocation, own, seed, False) for seed in seeds]), own.mean())
                for own in wrong
            )
        shares = (gain, at_random * (1.96 / half) ** 2, coverage, of_each)
        amounts = (value.mean() - loss.mean(), allocation.half_width, allocation.at_worst or math.nan, half)
        print(f"{case.name:28}", *(f"{x:12.3f}" for x in shares), *(f"{x:12.4f}" for x in amounts))
        if gain < case.least_gain or min(coverage, of_each) < LEAST_COVERAGE:
            missed.append(f"{case.name} misses its gain or its coverage.")
        if not np.allclose(whole := end_to_end(case, options.size), draws[0], atol=1e-7):
            missed.append(f"{case.name}: `sample` and `run` give {whole}, and the arrays {draws[0]}.")
    if missed:
        sys.exit("\n".join(missed))


if __name__ == "__main__":
    main()
