"""Past a million examples AUC comes from bins. Here that limit is lowered, and the bound must hold on every slice."""

import numpy as np
import polars as pl
import pytest
from boresight.pipeline.steps.models import curves, metrics
from boresight.pipeline.tally import merging, ranks
from polars.testing import assert_frame_equal
from projects import run_project, value
from scipy import special
from simulated import two_models
from sklearn.metrics import roc_auc_score

N = 60_000


@pytest.mark.parametrize("kind", ["rare", "tied", "unbounded", "decades"])
def test_auc_keeps_its_bound(tmp_path, monkeypatch, kind):
    monkeypatch.setattr(ranks, "EXACT", 10_000)
    exact, collect, refined, regroup = [], ranks.Ranker._scored, [], ranks.Ranker._regrouped
    monkeypatch.setattr(ranks.Ranker, "_regrouped", lambda *given: refined.append(1) or regroup(*given))

    def watched(self, *arguments):
        found = collect(self, *arguments)
        exact.append(found.height)
        return found

    monkeypatch.setattr(ranks.Ranker, "_scored", watched)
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
    assert refined, "the narrow slice must have been refined"
    assert max(exact, default=0) <= 10_000
    for row in aucs:
        rows = data if row["slice"] == "all" else data.filter(place=row["slice"])
        assert row["value"] == pytest.approx(
            roc_auc_score(rows["label"], rows["score"], sample_weight=rows["w"]), abs=1e-4
        )
        assert row["unweighted"] == pytest.approx(roc_auc_score(rows["label"], rows["score"]), abs=1e-4)
    point = result.tables["curves"].filter(slice="all").row(60, named=True)
    passed = data.filter("label")["score"] >= point["threshold"]
    assert point["tpr"] == pytest.approx(np.average(passed, weights=data.filter("label")["w"]), abs=1e-9)


def test_stored_tallies_keep_to_their_limit_and_their_thresholds_stay_exact(tmp_path, monkeypatch):
    monkeypatch.setattr(curves, "MOST_OVERALL", 100)
    monkeypatch.setattr(curves, "FEWEST_OVERALL", 10)
    random = np.random.default_rng(0)
    data = pl.DataFrame(
        {"label": random.integers(0, 2, 999), "A": random.random(999), "B": random.random(999).round(2)}
    )
    result = run_project(tmp_path, data, models=["A", "B"], columns={"score": "{model}"})
    for model in "AB":
        tallies = result.tables["score_tallies"].filter(model=model).sort("score", descending=True)
        assert 25 < tallies.height <= 50
        passed = [data.filter(pl.col(model) >= score)["label"] for score in tallies["score"]]
        assert tallies["positive"].cum_sum().to_list() == [labels.sum() for labels in passed]
        assert tallies["negative"].cum_sum().to_list() == [(labels == 0).sum() for labels in passed]
        assert len(passed[-1]) == 999


@pytest.mark.parametrize(
    ("exact", "slots"), [(300, 2), (300, 0), (100, 2)], ids=["condensed", "whole", "binned"]
)
def test_macro_auc_of_many_classes_covers_those_that_a_slice_has(tmp_path, monkeypatch, exact, slots):
    monkeypatch.setattr(ranks, "EXACT", exact)
    monkeypatch.setattr(merging, "SLOTS_A_ROW", slots)
    random = np.random.default_rng(0)
    label, w = np.arange(300) % 21, random.integers(1, 4, 300)
    p = random.multinomial(200, np.ones(21) / 21, 300) / 200  # with many ties
    data = pl.DataFrame({"label": label, "w": w, "place": np.where(label < 4, "few", "rest")}).with_columns(
        **{f"p_{n}": p[:, n] for n in range(21)}
    )
    columns = {"probability": "p_{class}", "weight": "w"}
    result = run_project(tmp_path, data, task="multiclass", segments=["place"], columns=columns)
    for slice, rows in (("few", label < 4), ("all", label >= 0)):
        areas = [roc_auc_score(label[rows] == n, p[rows, n], sample_weight=w[rows]) for n in set(label[rows])]
        assert value(result, "macro_auc", slice=slice) == pytest.approx(np.mean(areas), abs=1e-9)
    assert result.tables["curves"].select("slice", "class").n_unique() == 21


def test_long_tallies_and_those_that_wait_on_disk_are_stored_as_others_are(tmp_path, monkeypatch):
    def tables(folder):
        result = run_project(tmp_path / folder, two_models("binary", 60), segments=["device"])
        return [result.tables[name].drop("run_id") for name in ("score_tallies", "curves")]

    plain = tables("plain")
    assert all(table["slice"].n_unique() > 2 for table in plain)
    for module, name, most in [(curves, "LONG", 25), (metrics, "MOST_HELD", 1)]:
        monkeypatch.setattr(module, name, most)
        for found, expected in zip(tables(name), plain, strict=True):
            assert_frame_equal(found, expected, check_exact=True)
