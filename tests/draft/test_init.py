import datetime as dt
import tomllib
from pathlib import Path

import polars as pl
import pytest
from boresight.pipeline import flow
from boresight.pipeline.cli import main
from boresight.pipeline.config_file import load_config
from drafts import frame

DATA = Path(__file__).parents[3] / "shared" / "data"


def test_own_names_need_no_columns(init):
    config = init({"a.csv": frame("id", "device", label="bit", score="p")})
    assert config == {"task": "binary", "segments": ["device"], "datasets": {"dev": {"predictions": "a.csv"}}}


def test_four_files_with_other_names(init):
    config = init(
        {
            "a.csv": frame(MailId="id", Predicted="said", spam_probability="p"),
            "b.csv": frame(MailId="id", verdict="mail"),
            "c.csv": frame(MailId="id", tags="animal"),
            "d.csv": frame("device", MailId="id", credit_score="price"),
        }
    )
    assert config["positive"] == "spam"
    assert config["columns"] == {
        "id": "MailId",
        "label": "verdict",
        "prediction": "Predicted",
        "score": "spam_probability",
        "tag": "tags",
    }
    assert config["datasets"]["dev"] == {
        "predictions": "a.csv",
        "labels": "b.csv",
        "tags": "c.csv",
        "features": "d.csv",
    }


def test_the_positive_class_is_the_one_that_scores_speak_for(init):
    assert init({"a.csv": frame(truth="mail", score=1 - pl.col("p"))})["positive"] == "ham"


def test_confidence_in_the_predicted_class_is_no_score(init):
    rows = frame(label="mail", prediction="said", confidence=pl.max_horizontal("p", 1 - pl.col("p")))
    assert init({"a.csv": rows})["columns"] == {"confidence": "confidence"}


def test_a_column_for_each_model(init):
    config = init({"a.csv": frame("id", y_true="price", pred_rf="near", pred_knn="near")})
    assert (config["task"], config["columns"]) == (
        "regression",
        {"label": "y_true", "prediction": "pred_{model}"},
    )
    assert "models" not in config


def test_models_in_a_column_and_a_composite_id(init):
    keys = {"store": pl.col("id") // 10, "week": pl.col("id") % 10}
    rows = pl.concat(frame(**keys, model_name=pl.lit(model), forecast="near") for model in "AB")
    config = init({"forecasts.csv": rows, "sales.csv": frame(**keys, units="price")})
    assert config["columns"] == {
        "id": ["store", "week"],
        "label": "units",
        "prediction": "forecast",
        "model": "model_name",
    }


@pytest.mark.parametrize(
    ("paths", "pattern"),
    [
        (["pred_rf.csv", "pred_knn.csv"], "pred_{model}.csv"),
        (["rf/out.csv", "knn/out.csv"], "{model}/out.csv"),
        (["rf.csv", "knn.csv"], "{model}.csv"),
    ],
)
def test_a_file_for_each_model(init, paths, pattern):
    files = dict.fromkeys(paths, frame("id", prediction="animal")) | {
        "labels.csv": frame("id", label="animal")
    }
    config = init(files)
    assert (config["task"], config["datasets"]["dev"]["predictions"]) == ("multiclass", pattern)


def test_parts_of_one_log_are_no_models(init):
    parts = enumerate(frame("id", label="bit", score="p").iter_slices(50))
    assert (
        init({f"part-{n}.csv": rows for n, rows in parts})["datasets"]["dev"]["predictions"] == "part-*.csv"
    )


def test_probabilities_of_numbered_classes(init):
    digit = pl.col("id") % 3
    chances = {f"prob_{n}": 0.1 + 0.7 * (digit == n) for n in range(3)}
    config = init({"a.csv": frame(target=digit, **chances)})
    assert (config["task"], config["columns"]["probability"]) == ("multiclass", "prob_{class}")


def test_datasets_and_daily_logs(init, capsys):
    labelled, logs = frame("id", label="bit", score="p"), frame("id", score="p")
    files = {
        "val.csv": labelled,
        "test.csv": labelled.rename({"label": "truth"}),
        "labels.csv": frame("id", label="bit"),
    }
    files |= {"logs/2024-03-01/a.jsonl": logs[:100], "logs/2024-03-02/a.jsonl": logs[100:]}
    assert init(files, dt.date(2024, 3, 2))["datasets"] == {
        "dev": {"predictions": "val.csv"},
        "test": {"predictions": "test.csv", "columns": {"label": "truth"}},
        "production": {"predictions": "logs/{date}/a.jsonl", "labels": "labels.csv", "window_days": 2},
    }
    assert "boresight run --date 2024-03-02" in capsys.readouterr().err


def test_trec_files_and_a_config_elsewhere(tmp_path):
    (tmp_path / "a.run").write_text("1 Q0 d1 1 2.5 bm25\n1 Q0 d2 2 1.5 bm25\n")
    (tmp_path / "qrels.txt").write_text("1 0 d2 1\n")
    (tmp_path / "README.md").write_text("Notes\n")
    path = tmp_path / "new" / "search.toml"
    assert main(["init", str(tmp_path), "--config", str(path), "--store", str(tmp_path / "out")]) == 0
    assert tomllib.loads(path.read_text()) == {
        "task": "retrieval",
        "store": "../out",
        "columns": {"model": "run"},
        "datasets": {"dev": {"predictions": "../a.run", "labels": "../qrels.txt"}},
    }


def test_odd_names_stay_text(init):
    name = 'de"vice\\ #\n[x]'
    assert init({"a.csv": frame(label="bit", score="p", **{name: "device"})})["segments"] == [name]


def test_nothing_is_overwritten(init, capsys):
    before = init({"a.csv": frame(label="bit", score="p")})
    frame(label="price", prediction="near").write_csv("b.csv")
    assert main(["init", "b.csv"]) == 2
    assert "overwrites nothing" in capsys.readouterr().err
    assert tomllib.loads(Path("boresight.toml").read_text()) == before


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no data"),
        ("id,score\n1,0.5\n", "holds the truth"),
        ("id,label\n1,a\n2,b\n", "a model's output"),
        ("id,label\n", "a model's output"),
    ],
)
def test_what_cannot_be_guessed_is_said(tmp_path, capsys, content, message):
    (tmp_path / "a.csv").write_text(content)
    assert main(["init", str(tmp_path / "a.csv"), "--config", str(tmp_path / "a.toml")]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "a.toml").exists()


@pytest.mark.skipif(not DATA.is_dir(), reason="the public data is not beside the checkout")
@pytest.mark.parametrize(
    ("path", "model", "metric", "published"),
    [
        ("asah", "wfns", "auc", 0.8236788618),
        ("census", "model", "auc", 0.90336),
        ("cifar10", "model", "error", 0.0706),
        ("m3", "THETA", "mae", 631.51),
        ("trec", "model", "map", 0.1785),
        ("yardstick", "model", "macro_auc", 0.8692636277),
        ("yardstick/two_class_example.csv", "model", "precision", 0.8194945848),
        ("yardstick/solubility_test.csv", "model", "mae", 0.545),
    ],
)
def test_an_unedited_draft_gives_the_known_answer(tmp_path, path, model, metric, published):
    assert main(["init", str(DATA / path), "--config", str(tmp_path / "a.toml")]) == 0
    metrics = flow.run(load_config(tmp_path / "a.toml")).tables["metrics"]
    rows = metrics.filter(pl.col("dataset") != "production", model=model, metric=metric, segment="all")
    assert rows["value"].item() == pytest.approx(published, rel=3e-4)


def test_confidence_among_many_classes_is_drafted(init):
    rows = pl.DataFrame({"label": list("abcabc") * 10, "prediction": list("abcabb") * 10})
    rows = rows.with_columns(score=0.4 + pl.int_range(60) / 100)
    assert init({"a.csv": rows})["columns"] == {"confidence": "score"}


@pytest.mark.parametrize("name", ["id", "event"])
def test_uuids_join_in_either_case(init, name):
    ids = pl.Series([f"abcdef00-0000-0000-0000-{number:012}" for number in range(60)])
    predictions = pl.DataFrame({"id": ids, "prediction": [1, 0, 1, 0, 1, 1] * 10})
    labels = pl.DataFrame({name: ids.str.to_uppercase(), "label": [1, 0] * 30}).reverse()
    assert "match" not in str(init({"predictions.csv": predictions, "labels.csv": labels}))
