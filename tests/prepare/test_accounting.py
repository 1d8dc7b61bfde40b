"""Every input row ends under exactly one outcome, and no join multiplies rows."""

import polars as pl
import pytest
from boresight.checks import quality
from boresight.pipeline import BoresightError
from projects import findings, metric, outcomes, run_project, value


def table(columns, *rows):
    return pl.DataFrame(list(rows), schema=columns.split(), orient="row", strict=False)


def quarantined(result):
    return result.tables["quarantine"].select("input", "row", "column_name", "value").rows()


def test_each_outcome(tmp_path):
    predictions = table(
        "id model score at source",
        ("1", "A", "0.9", "2026-03-10T01:00", "app"),  # used
        ("1", "A", "0.9", "2026-03-10T01:00", "app"),  # duplicate
        ("1", "B", "0.2", "2026-03-10T01:00", "app"),  # used
        ("1", "old", "0.2", "2026-03-10T01:00", "app"),  # excluded by models
        ("2", "A", "0.9", "2026-03-10T01:00", "app"),  # superseded
        ("2", "A", "0.1", "2026-03-10T02:00", "app"),  # used
        ("3", "A", "0.3", "2026-03-10T01:00", "app"),  # in conflict
        ("3", "A", "0.8", "2026-03-10T01:00", "app"),  # in conflict
        ("4", "A", "0.7", "2026-03-10T01:00", "app"),  # unlabelled
        ("5", "A", "high", "2026-03-10T01:00", "app"),  # invalid
        ("6", "A", "0.7", "2026-03-01T01:00", "app"),  # outside the window
        ("7", "A", "bad", "2026-03-10T01:00", "test"),  # excluded by where, so its score does not matter
        (None, "A", "0.7", "2026-03-10T01:00", "app"),  # invalid
    )
    labels = table("id label", ("1", 1), ("2", 0), ("2", 0), ("3", 1), ("9", 1))
    tags = table("id tag", ("1", "x"), ("1", "y"), ("1", "X"), ("8", "x"))
    dev = {
        "predictions": predictions,
        "labels": labels,
        "tags": tags,
        "where": "source <> 'test'",
        "window_days": 2,
    }
    result = run_project(
        tmp_path,
        datasets={"dev": dev},
        models=["A", "B"],
        columns={"time": "at"},
        metric={"weights": {"x": 3, "y": 2}},
    )
    assert outcomes(result) == {
        "used": 3,
        "unlabelled": 1,
        "duplicate": 1,
        "superseded": 1,
        "outside_window": 1,
        "excluded": 2,
        "quarantined": 4,
    }
    assert outcomes(result, "labels") == {"used": 2, "duplicate": 1, "outside_window": 2}
    assert outcomes(result, "tags") == {"used": 2, "duplicate": 1, "outside_window": 1}
    assert [row[1:] for row in quarantined(result)] == [
        (7, "score", "id 3"),
        (8, "score", "id 3"),
        (10, "score", "high"),
        (13, "id", None),
    ]
    row = metric(result, "error", model="A")
    assert (row["value"], row["n"], row["weight"]) == (0, 2, 4)
    assert (result.exit_status, findings(result, "quarantined")[0]["severity"]) == (1, "fail")


def test_labels_are_settled_by_their_time(tmp_path):
    labels = table(
        "id label when",
        (1, 0, "2026-01-01"), (1, 1, "2026-01-02"),  # corrected
        (2, 0, None), (2, 1, "2026-01-02"),  # which came first cannot be told
        (3, 1, None), (3, 1, "2026-01-02"),  # it does not matter
        (4, None, None), (4, 1, None),  # filled in
        (5, None, None),
    )  # fmt: skip
    result = run_project(
        tmp_path, {"id": range(1, 6), "prediction": [1] * 5}, labels=labels, columns={"label_time": "when"}
    )
    assert outcomes(result, "labels") == {"used": 3, "unlabelled": 1, "superseded": 3, "quarantined": 2}
    assert (value(result, "error"), metric(result, "error")["n"]) == (0, 3)


def test_models_rows_must_agree_on_the_example(tmp_path):
    rows = table(
        "id model prediction label device",
        (1, "A", 1, 1, "x"), (1, "B", 1, 0, "x"),
        (2, "A", 1, 1, "x"), (2, "B", 1, 1, "y"),
        (3, "A", 1, 1, None), (3, "B", 0, None, "y"),
    )  # fmt: skip
    result = run_project(tmp_path, rows, segments=["device"])
    assert [row[1:3] for row in quarantined(result)] == [
        (1, "label"),
        (2, "label"),
        (3, "device"),
        (4, "device"),
    ]
    assert [value(result, "error", model=model, slice="y") for model in "AB"] == [0, 1]


def test_rows_that_differ_only_in_a_lesser_probability_conflict(tmp_path):
    rows = table(
        "id label p_a p_b p_c", (1, "b", 0.5, 0.3, 0.2), (1, "b", 0.5, 0.2, 0.3), (2, "a", 0.5, 0.2, 0.3)
    )
    result = run_project(tmp_path, rows, task="multiclass", columns={"probability": "p_{class}"})
    assert outcomes(result) == {"used": 1, "quarantined": 2}


def test_bad_values_name_their_cell(tmp_path):
    rows = table(
        "label p_a p_b w",
        ("a", "0.6", "0.4", "1"),
        ("c", "0.6", "0.4", "1"),
        ("a", "1.6", "-0.6", "1"),
        ("a", "0.6", None, "1"),
        ("a", "0.6", "0.1", "1"),
        ("a", "0.6", "0.4", "-1"),
        ("a", "0.6", "0.4", None),
        ("a", "0.6", "0.4", "inf"),
        (None, "0.6", "0.4", None),
    )
    result = run_project(
        tmp_path,
        rows,
        task="multiclass",
        classes=["a", "b"],
        columns={"probability": "p_{class}", "weight": "w"},
    )
    assert [row[1:] for row in quarantined(result)] == [
        (2, "label", "c"),
        (3, "p_a", "1.6"),
        (4, "p_b", None),
        (5, "probabilities", "0.7"),
        (6, "w", "-1"),
        (7, "w", None),
        (8, "w", "inf"),
    ]
    assert outcomes(result) == {"used": 1, "unlabelled": 1, "quarantined": 7}


def test_validation_cannot_be_switched_off(tmp_path):
    from pandera.config import config_context

    with config_context(validation_enabled=False):
        result = run_project(tmp_path, {"label": [0, 1], "p": [0.2, 7.0]}, columns={"probability": "p"})
    assert outcomes(result)["quarantined"] == 1


def test_a_labelled_example_without_its_weight(tmp_path):
    predictions = {"id": [1, 2, 3], "prediction": [1, 1, 1]}
    labels, features = {"id": [1, 2], "label": [1, 0]}, {"id": [1], "w": [2]}
    result = run_project(tmp_path, predictions, labels=labels, features=features, columns={"weight": "w"})
    assert outcomes(result) == {"used": 1, "unlabelled": 1, "quarantined": 1}
    assert quarantined(result) == [("predictions", 2, "w", None)]


def test_ids_are_text(tmp_path):
    result = run_project(
        tmp_path, {"id": [7, 8], "prediction": [1, 1]}, labels={"id": ["007", "8"], "label": [0, 1]}
    )
    assert (outcomes(result), value(result, "error")) == ({"used": 1, "unlabelled": 1}, 0)


def test_the_parts_of_a_composite_id_do_not_run_together(tmp_path):
    ids = {"a": ["1,2", "1", "12"], "b": ["3", "2,3", "3"]}
    result = run_project(
        tmp_path,
        ids | {"prediction": [1, 0, 1]},
        labels=ids | {"label": [1, 0, 0]},
        columns={"id": ["a", "b"]},
    )
    assert value(result, "error") == pytest.approx(1 / 3)


def test_a_join_that_misses_shows_an_id_of_each_side(tmp_path):
    result = run_project(
        tmp_path, {"id": [1, 2], "prediction": [1, 1]}, labels={"id": ["img_1", "img_2"], "label": [0, 1]}
    )
    (finding,) = findings(result, "join_mismatch")
    assert "'1'" in finding["message"]
    assert "'img_1'" in finding["message"]
    assert result.exit_status == 1


@pytest.mark.parametrize(
    ("labels", "predictions", "settings"),
    [
        (["1", "0", "1.0", "TRUE"], ["true", "False", "0", "1"], {}),
        (["Yes", "no", "yes", "YES"], [1, 0, 0, 1], {}),
        (["Cat ", "dog", "cat", "CAT"], ["cat", "Dog", "dog", " cat"], {"positive": "cat"}),
        (["1", "0", "1", "1", "NA"], [1, 0, 0, 1, 1], {}),
        (["07", "7", "07", "07"], ["07", "7", "7.0", "07"], {"positive": "07"}),
    ],
)
def test_spellings_of_classes(tmp_path, labels, predictions, settings):
    result = run_project(tmp_path, {"label": labels, "prediction": predictions}, **settings)
    assert (value(result, "recall"), value(result, "error")) == pytest.approx((2 / 3, 1 / 4))
    assert "quarantined" not in outcomes(result)


def test_namibia_is_a_class(tmp_path):
    result = run_project(
        tmp_path, {"label": ["NA", "DE", "NO"], "prediction": ["NA", "NA", "NO"]}, task="multiclass"
    )
    assert value(result, "precision", **{"class": "NA"}) == 0.5


def test_a_third_class_is_quarantined_or_else_refused(tmp_path):
    data = {"label": ["cat", "dog"] * 10 + ["cta"], "prediction": ["cat"] * 21}
    assert quarantined(run_project(tmp_path, data, positive="cat")) == [("predictions", 21, "label", "cta")]
    with pytest.raises(BoresightError, match="multiclass"):
        run_project(
            tmp_path, {"label": ["cat", "dog", "fox"] * 9, "prediction": ["cat"] * 27}, positive="cat"
        )


def test_a_missing_score_is_bad_unless_the_model_gives_none(tmp_path):
    rows = table(
        "id model label prediction score",
        (1, "A", 1, 1, 0.9), (2, "A", 0, 0, 0.1), (3, "A", 0, 0, None),
        (1, "B", 1, 1, None), (2, "B", 0, 1, None), (3, "B", 0, None, None),
        (1, "C", 1, None, 0.4), (2, "C", 0, None, 0.3),
    )  # fmt: skip
    result = run_project(tmp_path, rows)
    assert [row[1] for row in quarantined(result)] == [3, 6]
    assert [value(result, "error", model=model) for model in "ABC"] == [0, 0.5, 0.5]
    assert [value(result, "auc", model=model) for model in "ABC"] == [1, None, 1]


def test_labels_are_waited_for(tmp_path):
    for day, prediction in (("07", 0), ("08", 1), ("09", 0), ("10", 0)):
        pl.DataFrame({"id": [day], "prediction": [prediction], "label": [1]}).write_csv(
            tmp_path / f"2026-03-{day}.csv"
        )
    production = {"predictions": str(tmp_path / "{date}.csv"), "label_delay_days": 2}
    result = run_project(tmp_path, datasets={"production": production})
    assert value(result, "error") == 0
    assert outcomes(result, dataset="production") == {"used": 1, "outside_window": 1}
    assert str(result.tables["datasets"]["window_end"][0]) == "2026-03-08"


@pytest.mark.parametrize(("timezone", "day"), [("UTC", "2024-03-02"), ("America/New_York", "2024-03-01")])
def test_a_day_begins_in_the_configs_zone(tmp_path, timezone, day):
    production = {"predictions": {"at": ["2024-03-01T23:30:00-05:00"], "prediction": [1]}, "window_days": 1}
    result = run_project(
        tmp_path, datasets={"production": production}, columns={"time": "at"}, timezone=timezone, date=day
    )
    assert outcomes(result, dataset="production") == {"unlabelled": 1}


def test_a_header_with_no_rows_fails_the_run(tmp_path):
    (tmp_path / "dev.csv").write_text("id,label,score\n")
    result = run_project(tmp_path, str(tmp_path / "dev.csv"))
    assert (result.exit_status, len(findings(result, "no_examples"))) == (1, 1)


def test_a_placeholder_id_on_many_rows_is_quarantined_and_named(tmp_path):
    ids = [*map(str, range(40)), "0", *["unknown-user"] * 30_000]
    rows = {"id": ids, "label": [row % 2 for row in range(len(ids))]}
    rows["score"] = [row / len(ids) for row in range(len(ids))]
    result = run_project(tmp_path, rows)
    assert outcomes(result) == {"used": 39, "quarantined": 30_002}
    (found,) = findings(result, "quarantined")
    assert "30,000 have the id 'unknown-user'" in found["message"]
    assert {row[3] for row in quarantined(result)} == {"id 0", "id unknown-user"}


@pytest.mark.parametrize("input", ["predictions", "labels", "features"])
def test_a_placeholder_id_is_named_in_whichever_input_alone_has_it(tmp_path, input):
    columns = {"predictions": "prediction", "labels": "label", "features": "width"}
    ids = {name: ["a", "b"] + ["unknown"] * 200 * (name == input) for name in columns}
    inputs = {name: {"id": own, columns[name]: list(range(len(own)))} for name, own in ids.items()}
    tables = run_project(tmp_path, task="regression", **inputs).tables
    [message] = tables["findings"].filter(pl.col("message").str.contains("placeholder"))["message"]
    assert f"dev's {input}" in message and "have the id 'unknown'" in message
    assert set(tables["quarantine"]["value"]) == {"id unknown"}


def test_the_copies_of_a_placeholder_ids_few_answers_are_quarantined_too(tmp_path):
    ids = [*map(str, range(300)), "0", *["unknown"] * 1000]
    answers = [row % 2 for row in range(len(ids))]
    result = run_project(tmp_path, {"id": ids, "label": answers, "prediction": answers})
    assert outcomes(result) == {"used": 300, "duplicate": 1, "quarantined": 1000}
    (found,) = findings(result, "quarantined")
    assert found["severity"] == "fail" and "1,000 have the id 'unknown'" in found["message"]


def test_a_placeholder_id_is_named_where_times_settle_its_rows(tmp_path):
    ids = [*map(str, range(40)), *["unknown"] * 200]
    answers, times = [row % 2 for row in range(240)], [1_700_000_000 + row for row in range(240)]
    rows = {"id": ids, "label": answers, "prediction": answers, "at": times}
    result = run_project(tmp_path, rows, columns={"time": "at"})
    assert outcomes(result) == {"used": 41, "superseded": 199}
    (found,) = findings(result, "repeated_id")
    assert "199 of 240 rows" in found["message"] and "'unknown'" in found["message"]


@pytest.mark.parametrize(
    ("used", "superseded", "is_named"), [(50, 200, True), (50, 50 * 200, False), (50_000, 200, False)]
)
def test_a_repeated_id_must_stand_out_and_matter(used, superseded, is_named):
    counts = {"used": used, "superseded": superseded}
    assert bool(list(quality.repeated_id("dev", "predictions", counts, used, ("a", 200), 0.01))) == is_named
