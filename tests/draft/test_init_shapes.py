"""Files in the shapes that tools write: an unedited draft gives scikit-learn's numbers."""

import polars as pl
import pytest
from boresight.pipeline import flow
from boresight.pipeline.cli import main
from boresight.pipeline.config_file import load_config
from drafts import COLUMNS, frame
from sklearn import metrics

RECALL = {"recall": [metrics.recall_score(COLUMNS["bit"], COLUMNS["guessed"])]}
AUC = {"auc": [metrics.roc_auc_score(COLUMNS["bit"], COLUMNS["p"])]}
R2 = {"r2": [metrics.r2_score(COLUMNS["price"], COLUMNS["near"])]}
ACCURACY = {"accuracy": [metrics.accuracy_score(COLUMNS["animal"], COLUMNS["seen"])]}
ID, P, NEAR = pl.col("id"), pl.col("p"), pl.col("near")
NUMBERED = {"cat": 0, "dog": 1, "fox": 2}
CHANCES = pl.concat_list(0.1 + 0.7 * (pl.col("seen") == animal) for animal in NUMBERED)

SHAPES = {
    "one name in both files": (
        {
            "submission.csv": frame(Key="id", Won="guessed"),
            "solution.csv": frame("device", Key="id", Won="bit"),
        },
        RECALL,
    ),
    "one name, and the same columns": (
        {"xgb.csv": frame("id", target="p"), "answers.csv": frame("id", target="bit")},
        AUC,
    ),
    "ids of two names": (
        {"a.csv": frame(request_id="id", score="p"), "b.csv": frame(event_id="id", label="bit").reverse()},
        AUC,
    ),
    "no headers": ({"y_pred.txt": frame("near"), "y_test.txt": frame("price")}, R2),
    "no headers, and classes": ({"predicted.txt": frame("seen"), "gold.txt": frame("animal")}, ACCURACY),
    "label is the decision": (
        {"a.csv": frame(label=P > 0.45, probability="p", groundtruth="bit")},
        AUC | {"recall": [metrics.recall_score(COLUMNS["bit"], COLUMNS["p"] > 0.45)]},
    ),
    "a column for each of two classes": ({"a.csv": frame(y_true="mail", prob_0=1 - P, prob_1="p")}, AUC),
    "a vector of probabilities": (
        {"a.parquet": frame(label="bit", probability=pl.struct(type=1, values=pl.concat_list(1 - P, P)))},
        AUC,
    ),
    "labels that were numbered anew": (
        {
            "a.parquet": frame(
                label=pl.col("animal").replace_strict({"cat": 0, "dog": 2, "fox": 1}),
                indexedLabel=pl.col("animal").replace_strict(NUMBERED),
                probability=CHANCES,
                prediction=pl.col("seen").replace_strict(NUMBERED),
            )
        },
        ACCURACY,
    ),
    "features, the truth and a confidence": (
        {"a.csv": frame(Visits=ID % 7, Ill="bit", prediction_label=P > 0.5, prediction_score="sure")},
        RECALL | AUC,
    ),
    "a pipeline's label and score": (
        {
            "out.jsonl": frame(label=pl.format("LABEL_{}", "guessed"), score="sure"),
            "texts.jsonl": frame(idx="id", label="bit"),
        },
        RECALL | AUC,
    ),
    "names against numbers": (
        {"a.csv": frame(label=pl.col("animal").replace_strict(NUMBERED), prediction="seen")},
        ACCURACY,
    ),
    "class is the likeliest": (
        {
            "a.csv": frame(
                "animal",
                **{"class": "seen"},
                **{f"posterior.{animal}": CHANCES.list.get(place) for animal, place in NUMBERED.items()},
            )
        },
        ACCURACY,
    ),
    "a last Label": ({"a.csv": frame("noise", Rent="price", Label="near")}, R2),
    "a truth named by the prediction": ({"a.csv": frame("price", "noise", predicted_price="near")}, R2),
    "a fit and its bounds": ({"a.csv": frame("price", fit="near", lwr=NEAR - 1, upr=NEAR + 1)}, R2),
    "forecasts and their intervals": (
        {
            "cv.csv": frame(
                unique_id=ID // 20,
                ds=ID % 10,
                cutoff=ID % 20 // 10,
                y="price",
                ETS="near",
                **{"ETS-lo-80": NEAR - 1},
            )
        },
        R2,
    ),
    "captured responses": (
        {
            "capture.jsonl": frame(
                captureData=pl.struct(endpointOutput=pl.struct(mode=pl.lit("OUTPUT"), data=P.cast(str))),
                eventMetadata=pl.struct(eventId=pl.format("e{}", "id"), inferenceId=ID.cast(str)),
            ),
            "truth.jsonl": frame(
                groundTruthData=pl.struct(encoding=pl.lit("CSV"), data="bit"),
                eventMetadata=pl.struct(eventId=ID.cast(str)),
            ),
        },
        AUC,
    ),
    "models' columns in two files": (
        {
            "a.csv": frame("id", pred_a="guessed", pred_b=ID * 0),
            "b.csv": frame("id", pred_c=ID * 0 + 1).reverse(),
            "c.csv": frame("id", label="bit"),
        },
        {"recall": [0, *RECALL["recall"], 1]},
    ),
    "models' files with unlike names": (
        {
            "a.csv": frame("id", y_pred="guessed"),
            "b.csv": frame("id", prediction=ID * 0),
            "c.csv": frame("id", label="bit"),
        },
        {"recall": [0, *RECALL["recall"]]},
    ),
    "models' files with no ids": (
        {"a.csv": frame(y_true="bit", y_pred="guessed"), "b.csv": frame(y_true="bit", y_pred=ID * 0)},
        {"recall": [0, *RECALL["recall"]]},
    ),
    "a row for each setting tried": (
        {
            "a.csv": pl.concat(
                frame(rowIndex="id", obs="bit", pred=pl.col("guessed") * depth, depth=depth)
                for depth in (0, 1)
            )
        },
        {"recall": [0, *RECALL["recall"]]},
    ),
    "an id that is none": ({"a.csv": frame(id=ID % 5, truth="price", pred="near")}, R2),
    "rival files of labels": (
        {
            "a.csv": frame("id", pred="seen"),
            "labels.csv": frame("id", label="seen"),
            "true_labels.csv": frame("id", label="animal"),
        },
        ACCURACY,
    ),
    "training rows among the others": (
        {
            "a.csv": pl.concat(
                [
                    frame(split=pl.lit("train"), y_true="price", y_pred="price"),
                    frame(split=pl.lit("test"), y_true="price", y_pred="near"),
                ]
            )
        },
        R2,
    ),
    "only positives": (
        {"a.csv": frame("id", score="p"), "b.csv": frame("id", label="bit").filter(label=1)},
        AUC,
    ),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_an_unedited_draft_is_right(write, shape):
    files, expected = SHAPES[shape]
    assert main(["init", *write(files)]) == 0
    found = flow.run(load_config()).tables["metrics"].filter(segment="all")
    for metric, values in expected.items():
        assert sorted(found.filter(metric=metric)["value"]) == pytest.approx(values)
