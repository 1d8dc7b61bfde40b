"""A model that breaks where it is served: beside drift, and when labels then stop. All data is simulated."""

import numpy as np
import polars as pl
import pytest
from projects import findings, run_project


def rows(seed, quality, far=0.0):
    """`quality` gives B's from the distance. A's is the same everywhere."""
    random, n = np.random.default_rng(seed), 2000
    label, distance = random.integers(0, 2, n), random.normal(10 + far, 3, n)
    examples = pl.DataFrame({"id": [f"{seed}-{i}" for i in range(n)], "label": label, "distance": distance})
    return pl.concat(
        examples.with_columns(
            model=pl.lit(model), score=1 / (1 + np.exp(random.normal((1 - 2 * label) * skill)))
        )
        for model, skill in {"A": 1.2, "B": quality(distance)}.items()
    )


def night(folder, dev, production, champion, date="2026-03-01"):
    datasets = {"dev": {"predictions": dev}, "production": {"predictions": production}}
    return run_project(
        folder, datasets=datasets, champion=champion, drift={"columns": ["distance"]}, date=date
    )


def weak_when_far(distance):
    return np.where(distance > 13, 0.0, 1.8)


@pytest.mark.parametrize(
    ("on_dev", "when_served", "verdict"),
    [(lambda _: 1.4, lambda _: 0.3, "fix_pipeline"), (weak_when_far, weak_when_far, "change_sets")],
)
def test_drift_excuses_a_model_only_if_it_explains_its_fall(tmp_path, on_dev, when_served, verdict):
    assert night(tmp_path, rows(0, on_dev), rows(1, when_served, far=2.5), "B").verdict == verdict


def test_a_broken_model_is_neither_cleared_nor_promoted_when_labels_stop(tmp_path):
    dev = rows(0, lambda _: 1.8)
    assert night(tmp_path, dev, rows(1, lambda _: 0.8), "A").verdict == "fix_pipeline"
    unlabelled = rows(2, lambda _: 1.8).with_columns(label=None)
    blind = night(tmp_path, dev, unlabelled, "A", "2026-03-02")
    assert (blind.verdict, blind.decision) == ("inconclusive", "stay")
    assert blind.tables["runs"]["decision_reason"][0].endswith(
        "See to the verdict first: it may change this."
    )
    assert "B seems to be broken" in findings(blind, "not_rechecked")[0]["message"]
    mended = night(tmp_path, dev, rows(2, lambda _: 1.8), "A", "2026-03-02")
    assert (mended.verdict, mended.decision) == ("keep", "promote")
