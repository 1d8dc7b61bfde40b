"""How the scans that measure and compare models grow, and that sharing them changes no table."""

from collections import Counter

import numpy as np
import polars as pl
import pytest
from boresight.pipeline.engines.base import Engine
from boresight.pipeline.steps.models import pair
from boresight.pipeline.tally import slices, stacks
from projects import run_project
from tables import assert_same_tables

MODELS = list("ABCDEF")


@pytest.fixture
def queries(monkeypatch):
    """How often each template has been collected."""
    made, collect = Counter(), Engine.collect

    def noting(self, template, **aliases):
        made[template] += 1
        return collect(self, template, **aliases)

    monkeypatch.setattr(Engine, "collect", noting)
    return made


def project(folder):
    """Some models skip a few examples, and the tags overlap."""
    random = np.random.default_rng(0)
    label, x = random.integers(0, 2, 150), random.random(150)
    data = pl.DataFrame({"label": label, "x": x, "place": random.choice(["a", "b"], 150)}).with_columns(
        pl.when(pl.int_range(150) >= n % 3).then(pl.Series((label + 2 * random.random(150)) / 3)).alias(name)
        for n, name in enumerate(MODELS)
    )
    return run_project(
        folder,
        data,
        models=MODELS,
        columns={"score": "{model}"},
        segments=["place"],
        tags={"low": "x < 0.4", "middle": "x > 0.3 and x < 0.6"},
        metric={"primary": "auc", "weights": {"low": 3, "middle": 0.5}},
    )


def test_models_share_their_scans_and_no_table_changes(tmp_path, monkeypatch, queries):
    shared, few = project(tmp_path / "shared"), queries.copy()
    queries.clear()
    monkeypatch.setattr(pair, "MOST_SHARING", 1)
    monkeypatch.setattr(stacks, "MOST_MEMBERS", 1)
    monkeypatch.setattr(slices, "MOST_WEIGHED_ANEW", 1)
    assert_same_tables(shared, project(tmp_path / "apart"))
    pairs = len(MODELS) - 1
    saved = {"sums": len(MODELS) - 1, "scored": len(MODELS) - 1, "pairs": pairs - 1, "sample": pairs - 1}
    assert queries - few == {f"tally/{name}": n for name, n in saved.items()}
