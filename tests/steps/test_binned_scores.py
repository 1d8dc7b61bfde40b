"""Past a million examples AUC comes from bins. Here that limit is lowered, and the bound must hold on every slice."""

import numpy as np
import polars as pl
import pytest
from boresight.pipeline.tally import ranks
from projects import run_project
from scipy import special
from sklearn.metrics import roc_auc_score

N = 60_000


@pytest.mark.parametrize("kind", ["rare", "tied", "unbounded", "decades"])
def test_auc_keeps_its_bound(tmp_path, monkeypatch, kind):
    monkeypatch.setattr(ranks, "EXACT", 10_000)
    exact, collect = [], ranks.Ranker._of_slices

    def watched(self, sliced, target, cells, edges):
        found = collect(self, sliced, target, cells, edges)
        exact.append(0 if edges is not None else sum(len(binned.highest) for binned in found))
        return found

    monkeypatch.setattr(ranks.Ranker, "_of_slices", watched)
    random = np.random.default_rng(0)
    label = random.random(N) < (0.01 if kind == "rare" else 0.4)
    place = random.choice(["wide", "narrow", "small"], N, p=[0.7, 0.299, 0.001])
    signal = random.normal(1.0 * label)
    signal = np.where(place == "narrow", 0.5 + signal * 1e-7, signal)
    score = {
        "rare": special.expit(3 * signal - 20),
        "tied": np.clip(signal, 0, 1),
        "unbounded": np.exp(5 * signal),
        "decades": 10 ** (25 * signal - 150),
    }[kind]
    data = pl.DataFrame({"label": label, "score": score, "place": place, "w": random.integers(1, 4, N)})
    result = run_project(tmp_path, data, segments=["place"], columns={"weight": "w"})
    aucs = result.tables["metrics"].filter(metric="auc").drop_nulls("value").to_dicts()
    assert len(aucs) >= 3
    assert exact, "the narrow slice must have been refined"
    assert max(exact) <= 10_000
    for row in aucs:
        rows = data if row["slice"] == "all" else data.filter(place=row["slice"])
        assert row["value"] == pytest.approx(
            roc_auc_score(rows["label"], rows["score"], sample_weight=rows["w"]), abs=1e-4
        )
        assert row["unweighted"] == pytest.approx(roc_auc_score(rows["label"], rows["score"]), abs=1e-4)
    point = result.tables["curves"].filter(slice="all").row(60, named=True)
    passed = data.filter("label")["score"] >= point["threshold"]
    assert point["tpr"] == pytest.approx(np.average(passed, weights=data.filter("label")["w"]), abs=1e-9)
