"""How often the interval of a corrected mean holds what people would say, on EVOUNA and HANNA.

    python benchmarks/judges.py [--draws 400]

Both sets have people's value for every output. A draw takes as many outputs as there are, with replacement, and keeps
people's value for n of them. The truth is their mean on the whole set. A case is one system with one judge, on one
set of questions or one aspect. It exits with 1 if a figure misses its target.
"""

import argparse
import math
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from boresight.pipeline import load_config, run
from boresight.pipeline.measure.by_people import ByPeople
from boresight.pipeline.measure.intervals import INDEPENDENT
from boresight.pipeline.measure.measures import Measure, Seen
from boresight.pipeline.measure.metric import Estimate
from boresight.pipeline.measure.of_measures import metrics_of_measure
from boresight.pipeline.measure.reviewed import Moments, Reviews

DATA = Path(__file__).parents[2] / "shared" / "data"
JUDGES = ("ChatGPT", "Beluga-13B", "Mistral-7B", "Llama-13B")
TARGETS = {10: 0.0, 30: 0.92, 50: 0.92, 100: 0.93, 300: 0.93}
"""By the number of human values."""


class Case(NamedTuple):
    data: str
    judge: np.ndarray
    human: np.ndarray


def cases() -> Iterator[Case]:
    """HANNA has 96 stories of a system, so for more human values its aspects are taken together."""
    verdicts = pl.read_parquet(DATA / "evouna" / "verdicts.parquet").drop_nulls("human")
    for own in verdicts.partition_by("set", "system"):
        yield Case("evouna", own["lexical"].cast(pl.Float64).to_numpy(), own["human"].to_numpy())
    scores = pl.read_parquet(DATA / "hanna" / "scores.parquet")
    for number, own in enumerate(scores.partition_by("system")):
        yield Case("hanna", own[JUDGES[number % len(JUDGES)]].to_numpy(), own["human"].to_numpy())
    for number, own in enumerate(scores.partition_by("aspect")):
        yield Case("hanna", own[JUDGES[number % len(JUDGES)]].to_numpy(), own["human"].to_numpy())


def drawn(case: Case, n: int, rng: np.random.Generator) -> Reviews:
    rows = rng.integers(len(case.judge), size=len(case.judge))
    is_reviewed = 1.0 * (np.arange(len(rows)) < n)
    return Reviews(np.ones(len(rows)), case.judge[rows], case.human[rows] * is_reviewed, is_reviewed)


def estimates(reviews: Reviews) -> list[Estimate]:
    """Of `NAME` and `NAME_human`, with the scales that a run would read from these values."""
    judge, human = reviews.judge, reviews.human[reviews.stands_for > 0]
    is_pass_fail = bool(np.all((judge == 0) | (judge == 1)))
    seen = Seen(judge.min(), judge.max(), is_pass_fail=is_pass_fail, humans=(human.min(), human.max()))
    metrics = metrics_of_measure(Measure(0, "grade", "higher", seen=seen, is_reviewed=True))
    moments = Moments.of(reviews)
    return [own.of_moments(moments, len(human), INDEPENDENT) for own in metrics if isinstance(own, ByPeople)]


def agrees_with_a_run(reviews: Reviews, store: Path) -> bool:
    """Whether a whole run on these values gives the same estimate and interval."""
    rows = pl.DataFrame({"id": range(len(reviews.w)), "grade": reviews.judge, "human": reviews.human})
    dataset = {
        "predictions": rows.drop("human"),
        "reviews": rows.filter(reviews.stands_for > 0).drop("grade"),
    }
    measures = {"grade": {"better": "higher", "human": "human"}}
    config = load_config({"task": "scores", "measures": measures, "datasets": {"test": dataset}})
    stored = run(config, store=store).tables["metrics"].filter(metric="grade").select("value", "low", "high")
    return bool(np.allclose(stored.row(0), estimates(reviews)[0][:3], rtol=1e-9))


def trial(case: Case, n: int, draws: int, rng: np.random.Generator) -> dict[str, float]:
    """The shares of draws in which intervals hold the truth, and how many human values the judge saves."""
    truth, held, by_judge, widths = case.human.mean(), 0, 0, np.zeros(2)
    for _ in range(draws):
        reviews = drawn(case, n, rng)
        corrected, people = estimates(reviews)
        held += corrected.low <= truth <= corrected.high
        by_judge += abs(reviews.judge.mean() - truth) <= 1.96 * reviews.judge.std() / math.sqrt(
            len(reviews.w)
        )
        widths += [people.high - people.low, corrected.high - corrected.low]
    return {"held": held / draws, "by_judge": by_judge / draws, "saving": (widths[0] / widths[1]) ** 2}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=400, help="for each case and number of human values")
    draws, rng, every = parser.parse_args().draws, np.random.default_rng(0), list(cases())
    with tempfile.TemporaryDirectory() as folder:
        is_met = agrees_with_a_run(drawn(every[0], 100, rng), Path(folder))
    print(f"A whole run gives the same estimate and interval: {is_met}")
    print("data    human values  coverage  worst case  the judge's own  saving")
    for data in ("evouna", "hanna"):
        for n, target in TARGETS.items():
            found = pl.DataFrame([trial(case, n, draws, rng) for case in every if case.data == data])
            held, by_judge, saving = found.mean().row(0)
            print(f"{data:7} {n:12} {held:9.3f} {found['held'].min():11.3f} {by_judge:16.3f} {saving:7.2f}")
            is_met &= held >= target
    return int(not is_met)


if __name__ == "__main__":
    sys.exit(main())
