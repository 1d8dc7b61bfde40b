"""What `init` does with a reading that fails its trial, what the flags settle, and what it owns up to."""

import datetime as dt
import tomllib
from pathlib import Path

import polars as pl
import pytest
from boresight.pipeline.cli import main
from drafts import frame
from harness_logs import graded, inspect

ID, P = pl.col("id"), pl.col("p")


def drafted_text():
    """With wrapped comments on one line."""
    return Path("boresight.toml").read_text().replace("\n#   ", " ")


def test_a_perfect_reading_gives_way_to_the_next(init):
    config = init({"a.csv": frame(label="guessed", prediction="guessed", outcome="bit")})
    assert config["columns"] == {"label": "outcome"}
    assert "with 'label' as the truth, the result of 'prediction' is perfect" in drafted_text()


def test_a_useless_reading_gives_way_to_the_next(init):
    config = init({"a.csv": frame(target=pl.col("price") * 10, observed="price", prediction="near")})
    assert config["columns"] == {"label": "observed"}


@pytest.mark.parametrize(
    ("outputs", "doubt"),
    [
        ({"y_pred": "bit"}, "is perfect"),
        ({"y_pred": 1 - pl.col("guessed")}, "no better than a baseline"),
        ({"y_pred": "guessed", "score": 1 - P}, "speak for the negative class"),
    ],
)
def test_plain_names_are_drafted_with_their_doubt(init, capsys, outputs, doubt):
    config = init({"a.csv": frame(y_true="bit", feature=P > 0.55, **outputs)})
    assert config["columns"]["label"] == "y_true"
    assert doubt in drafted_text()
    assert doubt in capsys.readouterr().err


def test_a_sound_reading_has_no_warning(init):
    init({"a.csv": frame(y_true="bit", y_pred="guessed")})
    assert "Check:" not in drafted_text()


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.csv": frame(Male=P > 0.52, Won="bit", prediction="guessed")}, "follows 'Male', 'Won'"),
        ({"a.csv": frame(label="said", score="sure")}, "which column holds the truth"),
        ({"a.csv": frame(label=ID % 3 + 1, prediction=ID % 3)}, "but the labels are"),
        ({"a.csv": frame(label=ID % 3, prediction=(ID + 1) % 3)}, "in another order"),
        ({"a.csv": frame(label="price", prediction="animal")}, "no numbers"),
        ({"a.csv": frame(pred="near"), "b.csv": frame(label="price").reverse()}, "no better than a baseline"),
        ({"a.csv": frame(pred="near"), "b.csv": frame(label="price")[1:]}, "their lengths differ"),
        ({"a.csv": frame("id", pred="near"), "b.csv": frame(id=ID + 500, label="price")}, "has a label"),
        (
            {"a.csv": frame(id=ID // 2, pred="near"), "b.csv": frame("id", label="price")},
            "would be quarantined",
        ),
        ({"a.csv": frame("id", Won="guessed"), "b.csv": frame("id", Won="bit")}, "give it first"),
        (
            {"a.csv": frame(label="bit", **{"captureData.endpointOutput.encoding": pl.lit("BASE64")})},
            "Base64",
        ),
    ],
)
def test_what_it_cannot_tell_stops_it(refusal, files, message):
    assert message in refusal(files)


def test_flags_settle_the_columns(init):
    rows = frame(label="device", k=ID // 10, n=ID % 10, Won="bit", a="guessed", b="p", score="noise")
    config = init({"a.csv": rows}, flags="--label won --id k --id n --prediction a --score b")
    assert config["columns"] == {"id": ["k", "n"], "label": "Won", "prediction": "a", "score": "b"}
    assert 'label = "Won"\n' in drafted_text()


def test_flags_settle_the_task_and_the_models(init):
    rows = frame(stars=ID % 5, a=ID % 5 // 2 * 2, b=ID % 4, c=ID % 5)
    config = init({"a.csv": rows}, flags="--task regression --label stars --prediction a --prediction b")
    assert (config["task"], config["models"]) == ("regression", ["a", "b"])


def test_with_one_name_the_predictions_come_first(init):
    files = {"b.csv": frame("id", Won="guessed"), "a.csv": frame("id", Won="bit")}
    assert init(files, flags="--prediction Won --label Won")["datasets"]["dev"] == {
        "predictions": {"path": "b.csv", "rename": {"Won": "prediction"}},
        "labels": "a.csv",
    }


def test_flags_settle_retrieval(init):
    rows = frame(q=ID // 10, d=ID % 10, s="p", good="bit")
    config = init({"a.csv": rows}, flags="--task retrieval --id q --id d --score s --label good")
    assert config["columns"] == {"query": "q", "item": "d", "score": "s", "relevance": "good"}


def test_a_chosen_label_never_gives_way_to_another(refusal):
    files = {"a.csv": frame(label="bit", score="p"), "b.csv": frame(Won="bit")[1:]}
    assert "which id joins the files" in refusal(files, "--label Won")


def test_a_chosen_prediction_comes_before_a_named_score(init):
    config = init({"a.csv": frame(label="bit", score="noise", mine="p")}, flags="--prediction mine")
    assert config["columns"] == {"score": "mine"}


def test_scores_that_are_all_high_are_no_confidence(init):
    assert "columns" not in init({"a.csv": frame(label="bit", prediction="guessed", score=0.5 + P / 2)})


def test_a_flag_must_name_a_column(refusal):
    message = refusal({"a.csv": frame(truth="bit", score="p")}, "--label truht")
    assert "--label: no file has a column 'truht'. Did you mean 'truth'?" in message


def test_what_is_left_out_is_listed(init):
    init({"a.csv": frame("id", "noise", label="bit", score="p"), "b.csv": "x,z\nq,1\n", "README.md": "Notes"})
    assert "left out of the metrics: 'noise'\n# Files left out: 'b.csv', 'README.md'" in drafted_text()


def test_a_placeholder_is_no_label(init):
    rows = frame(label=pl.when(ID < 50).then(-1).otherwise("bit"), score="p")
    config = init({"a.csv": rows}, outcomes=["used", "unlabelled"])
    assert (config["task"], config["missing_labels"]) == ("binary", ["-1"])


def test_the_positive_class_is_no_denial(init):
    spelled = pl.col("bit", "guessed").replace_strict({0: "toxic", 1: "non-toxic"})
    assert init({"a.csv": frame(spelled).rename({"bit": "label", "guessed": "pred"})})["positive"] == "toxic"


def test_stray_quotes_join_no_rows(init):
    texts = pl.when(ID == 3).then(pl.lit('"so')).when(ID == 9).then(pl.lit('so"')).otherwise(pl.lit("so"))
    text = frame("id", text=texts, label="bit", score="p").write_csv(separator="\t", quote_style="never")
    assert init({"a.tsv": text})["datasets"]["dev"]["predictions"] == {"path": "a.tsv", "quote": ""}


@pytest.mark.parametrize(
    ("shares", "champion"),
    [
        ({"A": ID < 40, "B": ID >= 40}, "B"),
        ({"A": ID >= 0, "B": ID < 40}, "A"),
        ({"A": ID >= 0, "B": ID >= 0}, None),
        ({"A": ID < 80, "B": ID.is_between(80, 139), "C": ID >= 140}, None),
    ],
)
def test_the_champion_serves_most_of_production(init, shares, champion):
    rows = frame("id", label="bit", score="p")
    logs = pl.concat(rows.filter(served).with_columns(model=pl.lit(name)) for name, served in shares.items())
    assert init({"production.csv": logs}).get("champion") == champion


@pytest.mark.parametrize(
    ("path", "pattern"),
    [
        ("logs/{date}/part-0.csv", "logs/{date}/*.csv"),
        ("logs/date={date}/part-0.csv", "logs/date={date}/*.csv"),
        ("logs/{date}-0.csv", "logs/{date}-*.csv"),
        ("logs/{date}.csv", "logs/{date}.csv"),
    ],
)
def test_later_shards_are_read_too(init, path, pattern):
    rows = frame("id", label="bit", score="p")
    files = {path.format(date="2024-03-01"): rows[:100], path.format(date="2024-03-02"): rows[100:]}
    assert init(files, dt.date(2024, 3, 2))["datasets"]["production"]["predictions"] == pattern


def test_hive_folders_are_columns(write):
    rows = frame("id", "device", label="bit", score="p")
    for (device,), part in rows.partition_by("device", as_dict=True, include_key=False).items():
        write({f"logs/model={model}/device={device}/0.parquet": part for model in "AB"})
    assert main(["init", "logs"]) == 0
    assert tomllib.loads(drafted_text()) == {
        "task": "binary",
        "segments": ["device"],
        "datasets": {"dev": {"predictions": "logs/model=*/device=*/0.parquet"}},
    }


@pytest.mark.parametrize(("truth", "score"), [("churned", "churn_probability"), ("is_fraud", "p_fraud")])
def test_a_score_is_named_after_its_truth(init, truth, score):
    config = init({"a.csv": frame("id", feature=P > 0.5, **{truth: "bit", score: "p"})})
    assert config["columns"] == {"label": truth, "score": score}


def test_the_truth_is_the_column_that_production_lacks(init):
    dev = frame("id", exited="bit", feature=P > 0.5, score="p", noise="noise")
    files = {"dev.csv": dev, "prod.csv": dev.drop("exited").with_columns(ID + 1000)}
    assert init(files, outcomes=("used", "unlabelled"))["columns"] == {"label": "exited"}
    assert "Columns of dev and production that only [drift] can use: 'noise'" in drafted_text()


def test_a_lone_score_names_the_columns_that_may_be_its_truth(refusal):
    message = refusal({"a.csv": frame("id", "device", exited="bit", score="p")})
    assert "The score follows 'exited', but" in message


def test_a_log_is_not_dropped_for_its_labels(init):
    files = {"prod_log.csv": frame("id", "device", flagged="guessed"), "checked.csv": frame("id", spam="bit")}
    config = init(files)
    assert config["datasets"] == {"production": {"predictions": "prod_log.csv", "labels": "checked.csv"}}
    assert config["columns"] == {"label": "spam", "prediction": "flagged"}


def test_the_arms_of_a_test_are_not_pooled_in_silence(init):
    arm = pl.when(ID % 3 == 0).then(pl.lit("new")).otherwise(pl.lit("control"))
    config = init({"prod.csv": frame("id", "device", label="bit", score="p", arm=arm)})
    assert config["segments"] == ["device"]
    assert "If 'arm' says which model served" in drafted_text()
    uncommented = tomllib.loads(drafted_text().replace("# columns.model", "columns.model"))
    assert uncommented["datasets"]["production"]["columns"] == {"model": "arm"}


def test_the_sheet_of_a_harness_has_each_models_own_answer(write):
    question = "Why?" * 300
    for model in ("a", "b"):
        log = inspect(model, "quiz", [graded("CI" * 6)], kind="json")
        log.write_text(log.read_text().replace("What is it?", question))
    assert main(["init", "logs"]) == main(["sample", "--size", "10", "--out", "sheet.csv"]) == 0
    sheet = pl.read_csv("sheet.csv")
    assert set(sheet["input"]) == {question}
    assert list(sheet["answer"]) == [f"{model} answers {id}" for model, id in sheet["model", "id"].rows()]
