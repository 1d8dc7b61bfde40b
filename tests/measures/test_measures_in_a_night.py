"""A measure is a full metric: every step and command serves it. The data are simulated."""

import numpy as np
import polars as pl
import pytest
from projects import findings, metric, run_project, value

HIGHER, LOWER = {"better": "higher"}, {"better": "lower"}
NAME = "Judge's <b>Reward</b> İ"


def rewards(n, seed, hard_share=0.2, start=0):
    """Rewards around -50. A is 2 ahead, but 4 behind on the hard examples; both lose 12 on long ones."""
    random = np.random.default_rng(seed)
    hard, length = random.random(n) < hard_share, random.integers(0, 100, n)
    base = random.normal(-50, 1, n) - 12 * (length >= 85) - 8 * hard
    common = {"id": np.arange(n) + start, "kind": np.where(hard, "hard", "easy"), "length": length}
    own = {"A": base + 2 - 6 * hard, "B": base}
    return pl.concat(
        pl.DataFrame(common | {"model": model, "r": values + random.normal(0, 0.5, n)})
        for model, values in own.items()
    )


@pytest.fixture(scope="module")
def night(tmp_path_factory):
    folder, dev = tmp_path_factory.mktemp("rewards"), rewards(1500, 0)
    result = run_project(
        folder,
        dev,
        task="scores",
        measures={NAME: HIGHER | {"value": "r", "percentiles": 10}},
        segments=["kind"],
        tags={"hard": "kind = 'hard'"},
        drift={"columns": ["length"]},
        metric={"primary": NAME.upper().replace("İ", "İ".lower())},
        preferences=[{"better": "B", "worse": "A"}],
        datasets={"production": {"predictions": rewards(1500, 1, hard_share=0.6, start=5000).drop("r")}},
    )
    return folder, dev, result


def test_a_negative_unbounded_measure_ranks_and_decides(night):
    _, dev, result = night
    means = dict(dev.group_by("model").agg(pl.col("r").mean()).rows())
    assert value(result, NAME, model="A", dataset="dev") == pytest.approx(means["A"])
    assert set(result.tables["metrics"]["better"]) == {"higher"}
    row = result.tables["comparisons"].filter(metric=NAME, segment="all").row(0, named=True)
    assert row["low"] > 0
    assert row["difference"] == pytest.approx(means["A"] - means["B"])
    assert findings(result, "worse_on_slice")[0]["model"] == "A"


def test_its_break_even_is_where_the_weighted_means_meet(night):
    _, dev, result = night
    gaps = (
        dev.pivot("model", index=["id", "kind"], values="r")
        .group_by("kind")
        .agg(d=(pl.col("A") - pl.col("B")).sum())
    )
    sums = dict(gaps.rows())
    assert result.tables["break_even"]["weight"].item() == pytest.approx(-sums["easy"] / sums["hard"])
    (preference,) = findings(result, "preference")
    assert "weights = { hard = 3 }" in preference["proposal"]


def test_its_worst_examples_and_weak_slices_are_the_lowest(night):
    _, dev, result = night
    worst = dev.filter(model="B").sort("r")["id"].cast(pl.String).head(5)
    assert result.tables["mistakes"].filter(model="B")["id"].head(5).to_list() == worst.to_list()
    pockets = result.tables["weak_slices"].filter(model="B")
    assert pockets["rule"].str.contains("length >= 8").any()
    assert (pockets["value"] < pockets["rest"]).all()


def test_production_without_grades_is_estimated(night):
    _, _, result = night
    truth = rewards(1500, 1, hard_share=0.6).filter(model="A")["r"].mean()
    estimates = result.tables["estimates"].filter(model="A")
    assert estimates["value"].to_list() == pytest.approx([truth, truth], abs=0.5)
    assert findings(result, "mix_moves_metric")
    assert result.verdict == "change_both"


def photos(n, seed, slow, start=0):
    random = np.random.default_rng(seed)
    label = random.integers(0, 2, n)
    return pl.concat(
        pl.DataFrame({"id": np.arange(n) + start, "label": label, "model": model}).with_columns(
            prediction=np.where(random.random(n) < wrong, 1 - label, label), ms=random.gamma(9, scale, n)
        )
        for model, wrong, scale in (("old", 0.3, 5 * slow), ("new", 0.1, 5))
    )


def test_latency_is_measured_gated_and_compared_without_labels(tmp_path):
    live = photos(400, 1, slow=3, start=1000)
    sample = live.filter(model="old").head(50).select("id", "label", chance=pl.col("id") % 7 + 1.0)
    result = run_project(
        tmp_path,
        photos(400, 0, slow=1),
        champion="old",
        measures={"ms": LOWER | {"percentiles": 95}},
        gates=[{"metric": "MS_P95", "max": 100}],
        datasets={
            "production": {"predictions": live.drop("label")},
            "sampled": {
                "role": "production",
                "predictions": live.drop("label"),
                "labels": sample,
                "columns": {"sample_weight": "chance"},
            },
        },
    )
    slow = live.filter(model="old")["ms"].to_numpy()
    for dataset in ("production", "sampled"):
        row = metric(result, "ms_p95", dataset=dataset, model="old")
        assert (row["value"], row["n"]) == (np.quantile(slow, 0.95, method="inverted_cdf"), 400)
    assert metric(result, "error", dataset="sampled", model="old")["n"] == 50
    assert value(result, "error", dataset="production", model="old") is None
    failed = {(row["dataset"], row["model"]) for row in findings(result, "gate") if row["severity"] == "fail"}
    assert failed == {("production", "old"), ("sampled", "old")}
    assert (
        result.tables["comparisons"]
        .filter(dataset="production", metric="ms_p95", model_b="old")["high"]
        .item()
        < 0
    )
    drift = result.tables["drift"].filter(dataset="production", segment="all")
    assert drift.filter("drifted")["column_name"].to_list() == ["ms:old"]


@pytest.mark.parametrize(
    ("missing", "decision"), [(0, "promote"), (4, "promote"), (40, "stay"), (390, "stay"), (400, "stay")]
)
def test_a_model_cannot_pass_a_gate_by_lacking_values(tmp_path, missing, decision):
    rows = photos(400, 0, slow=1).with_columns(
        ms=pl.when((pl.col("model") == "old") | (pl.col("id") >= missing)).then("ms")
    )
    result = run_project(
        tmp_path,
        rows,
        champion="old",
        measures={"ms": LOWER | {"percentiles": 95}},
        gates=[{"metric": "ms_p95", "max": 100}],
    )
    assert result.decision == decision
    row = metric(result, "ms_p95", model="new")
    assert (row["missing"], row["n"]) == (missing, 400 - missing)
    assert metric(result, "error", model="new")["n"] == 400


@pytest.mark.parametrize("withheld", ["examples", "trials"])
def test_a_model_cannot_win_by_lacking_its_failures(tmp_path, withheld):
    random = np.random.default_rng(0)
    rows = pl.DataFrame({"id": np.arange(300).repeat(4), "try": np.tile(np.arange(4), 300)})
    chance = random.random(300).repeat(4)
    honest = rows.with_columns(model=pl.lit("honest"), ok=random.random(1200) < chance)
    sly = rows.with_columns(model=pl.lit("sly"), ok=random.random(1200) < chance - 0.1)
    hidden = pl.Series(chance < 0.5) if withheld == "examples" else ~pl.col("ok") & (pl.col("try") > 0)
    result = run_project(
        tmp_path,
        pl.concat([honest, sly.with_columns(ok=pl.when(~hidden).then("ok"))]),
        task="scores",
        columns={"trial": "try"},
        measures={"ok": HIGHER},
        champion="honest",
    )
    ours, theirs = (metric(result, "ok", model=model) for model in ("sly", "honest"))
    assert ours["value"] > theirs["value"]
    assert (result.decision, result.decision_model) == ("stay", "honest")
    assert ours["comparable"] < theirs["value"]
    assert [row["model"] for row in findings(result, "missing_values")] == ["sly"]


def test_a_gate_does_not_pass_in_silence_where_the_values_or_their_column_are_gone(tmp_path):
    live = photos(100, 1, slow=1, start=1000).drop("label")
    result = run_project(
        tmp_path,
        photos(100, 0, slow=1),
        measures={"ms": LOWER},
        gates=[{"metric": "ms", "max": 100}],
        datasets={
            "production": {"predictions": live.with_columns(ms=None)},
            "other": {"role": "production", "predictions": live.drop("ms")},
        },
    )
    assert metric(result, "ms", dataset="production", model="new")["missing"] == 100
    assert {(row["dataset"], row["evidence_for"]) for row in findings(result, "gate")} == {
        ("production", "unchecked")
    }
    assert [row["dataset"] for row in findings(result, "column_absent")] == ["other"]
    assert result.decision == "stay"


def test_a_measure_is_the_primary_metric_where_labels_are_few(tmp_path):
    dev, live = photos(400, 0, slow=1), photos(400, 1, slow=2, start=1000)
    result = run_project(
        tmp_path,
        dev.with_columns(label=pl.when(pl.col("id") < 200).then("label")),
        champion="old",
        measures={"ms": LOWER | {"percentiles": 50}},
        metric={"primary": "ms_p50"},
        datasets={"production": {"predictions": live.drop("label")}},
    )
    assert [metric(result, name, dataset="dev", model="old")["n"] for name in ("ms_p50", "error")] == [
        400,
        200,
    ]
    assert [row["model"] for row in findings(result, "production_gap")] == ["old"]
    assert "label" not in result.tables["drift"]["column_name"]
    assert (result.decision, result.decision_model) == ("promote", "new")
    slowest = live.filter(model="old").sort("ms")["id"][-1]
    assert result.tables["mistakes"].filter(dataset="production", model="old")["id"][0] == str(slowest)


def test_a_step_past_all_of_tonights_values_is_for_the_worse(tmp_path):
    random = np.random.default_rng(0)
    for day, mean in enumerate([-5, -5, -5, -30], 1):
        live = {"predictions": {"id": range(100), "R": random.normal(mean, 1, 100)}}
        result = run_project(
            tmp_path,
            task="scores",
            date=f"2026-03-0{day}",
            measures={"R": HIGHER},
            datasets={"production": live},
        )
    assert "clearly worse" in findings(result, "metric_step")[0]["message"]


@pytest.mark.parametrize(("lacked", "decision"), [(400, "stay"), (100, "promote")])
@pytest.mark.parametrize("task", ["scores", "binary"])
def test_a_model_that_lacks_what_its_rival_gets_right_is_held_to_all_examples(
    tmp_path, task, lacked, decision
):
    """A is right on 70%. B is right wherever it answers: on 60% of all examples, or on 90%."""
    rows = pl.concat(
        [
            pl.DataFrame({"id": range(1000), "model": "A", "ok": [1] * 700 + [0] * 300}),
            pl.DataFrame({"id": range(lacked, 1000), "model": "B", "ok": 1}),
        ],
        how="vertical_relaxed",
    )
    settings = {"measures": {"ok": HIGHER}}
    if task == "binary":
        label = pl.col("id") % 2
        rows = rows.select(
            "id", "model", label=label, prediction=pl.when(ok=1).then(label).otherwise(1 - label)
        )
        settings = {}
    assert run_project(tmp_path, rows, task=task, champion="A", **settings).decision == decision
    gate = {"metric": "error" if task == "binary" else "ok", "max_worsening": 0.05}
    gated = run_project(tmp_path, rows, task=task, champion="A", gates=[gate], **settings)
    assert len(findings(gated, "gate")) == (decision == "stay")
