"""Each slice's share of the loss, and that of the categories of drawn mistakes."""

import json

import numpy as np
import polars as pl
import pytest
from boresight.pipeline import BoresightError, load_config
from boresight.pipeline.cli import main
from boresight.pipeline.measure.shares import share_of_loss, standing_for
from boresight.pipeline.sets.mistakes import draw_mistakes
from projects import DATE, findings, run_project
from scipy import stats
from sklearn import metrics

CONFIG = """
task = "binary"
show = ["text"]
datasets.production.predictions = "production.csv"
[datasets.dev]
predictions = "dev.csv"
"""


def losses(result, **where):
    return {row["slice"]: row for row in result.tables["losses"].filter(**where).to_dicts()}


def mean_signed_error(actual, predicted, sample_weight):
    return np.average(predicted - actual, weights=sample_weight)


@pytest.mark.parametrize(
    ("task", "primary", "oracle", "power"),
    [
        ("binary", "accuracy", metrics.accuracy_score, 0),
        ("binary", "f1", metrics.f1_score, 0),
        ("multiclass", "mcc", metrics.matthews_corrcoef, 0),
        ("regression", "rmse", metrics.root_mean_squared_error, 2),
        ("regression", "r2", metrics.r2_score, 2),
        ("regression", "bias", mean_signed_error, 2),
    ],
)
def test_a_mended_slice_is_what_scikit_learn_gives_with_it_put_right(tmp_path, task, primary, oracle, power):
    random = np.random.default_rng(0)
    actual, predicted = random.integers(0, 2 if task == "binary" else 4, (2, 200))
    w, device = random.uniform(1, 3, 200), np.array(["rare"] * 6 + ["ios"] * 94 + ["web"] * 100)
    rows = {"label": actual, "prediction": predicted, "w": w, "device": device}
    settings = {"segments": ["device"], "columns": {"weight": "w"}, "tags": {"heavy": "w > 2"}}
    found = losses(
        run_project(tmp_path, rows, task=task, metric={"primary": primary}, **settings), dataset="dev"
    )
    lost = w * (predicted != actual) * np.abs(predicted - actual) ** power
    for name, inside in {"rare": device == "rare", "web": device == "web", "heavy": w > 2}.items():
        assert (found[name]["metric"], found[name]["n"]) == (primary, inside.sum())
        assert found[name]["share"] == pytest.approx(lost[inside].sum() / lost.sum())
        mended = np.where(inside, actual, predicted)
        assert found[name]["mended"] == pytest.approx(oracle(actual, mended, sample_weight=w))


@pytest.mark.parametrize("spread", [0, 1, 2])
@pytest.mark.parametrize("size", [30, 100, 400])
def test_the_interval_of_a_share_covers_the_truth(spread, size):
    """A category of larger mistakes than most, among 500."""
    random = np.random.default_rng(0)
    chosen = random.random(500) < 0.2
    loss = np.exp(spread * (random.normal(size=500) + chosen / 2))
    truth, found = loss[chosen].sum() / loss.sum(), []
    for _ in range(400):
        tickets = random.random(500) / loss
        order = np.argsort(tickets)
        drawn = order[:size]
        stands_for = standing_for(loss[drawn], tickets[order[size]], loss.sum())
        found.append(share_of_loss(loss[drawn], stands_for, chosen[drawn]))
    share, low, high = np.array(found).T
    assert share.mean() == pytest.approx(truth, abs=0.015)
    assert ((low <= truth) & (truth <= high)).mean() >= 0.92


def test_drawn_mistakes_come_back_as_shares_of_the_whole(tmp_path, monkeypatch, capsys):
    """Of 2,000 examples 1,000 are wrong, and 300 of those are dogs."""
    monkeypatch.chdir(tmp_path)
    rows = pl.DataFrame({"id": [f"{i:05}" for i in range(2000)], "label": 1, "prediction": [0, 1] * 1000})
    rows = rows.with_columns(text=pl.Series(["dog"] * 600 + ["=blur"] * 1400))
    rows.write_csv("dev.csv")
    rows.drop("label").write_csv("production.csv")
    config = tmp_path / "boresight.toml"
    config.write_text(CONFIG)

    def draw(out, *more):
        return main(["mistakes", "--sample", "200", "--out", out, *more])

    assert draw("a.csv") == draw("b.csv") == draw("c.csv", "--seed", "1") == 0
    assert "Drew 200 of model's 1,000 mistakes on dev" in capsys.readouterr().out
    sheet, again, other = (pl.read_csv(f"{name}.csv", infer_schema=False) for name in "abc")
    assert sheet.equals(again) and 20 < len({*sheet["id"]} & {*other["id"]}) < 60
    assert sheet["id"].n_unique() == 200 and all(int(id) % 2 == 0 for id in sheet["id"])
    assert set(sheet["text"]) == {"dog", "'=blur"}
    for taken in ("a.csv", "dev.csv", "boresight.toml"):
        before = (tmp_path / taken).read_bytes()
        assert draw(taken) == 2 and (tmp_path / taken).read_bytes() == before
    assert draw("results/runs/new.csv") == 2

    tags = ["Dog; animal" if text == "dog" else None for text in sheet["text"]]
    sheet.with_columns(tag=pl.Series(tags)).write_csv("a.csv", separator=";", include_bom=True)
    config.write_text(CONFIG + 'tags = "a.csv"')
    assert main(["run", "--date", DATE]) == 0

    def printed(*arguments):
        capsys.readouterr()
        assert main(arguments) == 0
        return capsys.readouterr().out

    found = {
        row["slice"]: row for row in json.loads(printed("slices", "--table", "losses", "--format", "json"))
    }
    dogs = found["Dog"]
    assert found.keys() == {"Dog", "animal", "(untagged)"} and dogs["reason"] is None
    assert dogs["share"] == pytest.approx(dogs["n"] / 200) and dogs["low"] < 0.3 < dogs["high"]
    assert dogs["mended"] == pytest.approx(0.5 * (1 - dogs["share"]))
    assert "200 drawn mistakes, scaled to all" in printed("slices")
    for table in ("metrics", "drift", "findings", "break_even", "weak_slices", "datasets"):
        assert "animal" not in printed("sql", f"from {table}", "--format", "csv")


@pytest.mark.parametrize("columns", [{}, {"sample_weight": "inverse"}])
def test_all_the_mistakes_among_sampled_labels_are_still_a_sample(tmp_path, columns):
    """Of 10,000 examples 100 have a label. Of those 40 are wrong, and 10 of the wrong ones are dogs."""
    rows = {"id": range(10_000), "label": [1] * 100 + [None] * 9900, "prediction": [0] * 40 + [1] * 9960}
    sheet = pl.DataFrame({"id": range(40), "tag": ["dog"] * 10 + [None] * 30})
    loss = 100.0 if columns else 1.0
    dev = {
        "predictions": pl.DataFrame(rows).with_columns(inverse=100),
        "tags": sheet.with_columns(loss=loss, stands_for=loss, mistake_of=pl.lit("model")),
    }
    dogs = losses(run_project(tmp_path, datasets={"dev": dev}, columns=columns))["dog"]
    wilson = stats.binomtest(10, 40).proportion_ci(method="wilson")
    assert (dogs["low"], dogs["high"]) == pytest.approx(wilson, abs=0.002)


def test_all_mistakes_are_exact_until_the_model_changes(tmp_path):
    """Without ids, too."""
    rows = pl.DataFrame({"label": [0.0] * 4, "prediction": [0.0, 1.0, 2.0, 3.0]})
    rows.write_csv(data := tmp_path / "dev.csv")
    config = load_config({"task": "regression", "datasets": {"dev": {"predictions": str(data)}}})
    draw_mistakes(config, 10, out := tmp_path / "drawn.csv")
    sheet = pl.read_csv(out).with_columns(tag=pl.when(pl.col("loss") > 1).then(pl.lit("far")))
    result = run_project(tmp_path, str(data), task="regression", tag_rows=sheet)
    far = losses(result, segment="(category)")["far"]
    assert [far[key] for key in ("share", "low", "high", "mended")] == pytest.approx([13 / 14] * 3 + [1 / 4])
    assert not findings(result, "stale_mistakes")

    for predicted, words in ([0, 0, 2, 3], "1 of the 3 categorised"), ([2, 1, 2, 3], "stand for 77.8%"):
        rows.with_columns(prediction=pl.Series(predicted)).write_csv(data)
        result = run_project(tmp_path, str(data), task="regression", tag_rows=sheet)
        assert words in findings(result, "stale_mistakes")[0]["message"]
        assert words in losses(result, segment="(category)")["far"]["reason"]
    with pytest.raises(BoresightError, match="has no column 'stands_for'"):
        run_project(tmp_path, str(data), task="regression", tag_rows=sheet.drop("stands_for"))


@pytest.mark.parametrize(
    ("settings", "rows", "loss"),
    [
        (
            {"task": "retrieval"},
            {"query": ["p", "q", "q"], "item": [1, 1, 2], "score": [1, 2, 1], "relevance": [1, 0, 1]},
            0.5,
        ),
        ({"task": "scores", "measures": {"ok": {"better": "higher"}}}, {"id": ["p", "q"], "ok": [1, 0]}, 1),
        (
            {"task": "multiclass", "columns": {"id": ["a", "b"]}},
            {"a": "x,y", "b": [1, 2], "label": "c", "prediction": ["c", "d"]},
            1,
        ),
    ],
)
def test_the_loop_serves_other_tasks_and_composite_ids(tmp_path, settings, rows, loss):
    config = load_config(settings | {"datasets": {"dev": {"predictions": pl.DataFrame(rows)}}})
    draw_mistakes(config, 10, out := tmp_path / "drawn.csv")
    sheet = pl.read_csv(out).with_columns(tag=pl.lit("hard"))
    assert sheet["loss"].to_list() == [loss]
    (hard,) = losses(run_project(tmp_path, rows, tag_rows=sheet, **settings), segment="(category)").values()
    assert (hard["share"], hard["reason"]) == (1, None)
    assert hard["mended"] == pytest.approx(0 if hard["metric"] == "error" else 1)
