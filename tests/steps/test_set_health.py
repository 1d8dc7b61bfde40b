"""Train, dev and test among themselves."""

import polars as pl
import pytest
from photos import photos
from projects import findings, run_project
from scipy import stats

TWO = {"columns": {"prediction": "pred_{model}"}}


def run(folder, settings=None, **sets):
    datasets = {name: {"predictions": frame} for name, frame in sets.items()}
    return run_project(folder, datasets=datasets, **{"segments": ["quality"], **(settings or {})})


def erring(error, seed, blurry=0.05):
    return photos(2000, blurry, seed=seed, errors={"": (error, error)})


def names(result):
    return set(result.tables["findings"].filter(severity="warn")["check_name"])


def test_shared_ids_are_a_leak_but_not_with_production(tmp_path):
    train, production = photos(500), photos(500, seed=1)
    result = run(
        tmp_path, train=train, dev=pl.concat([train.head(20), production.head(380)]), production=production
    )
    (leak,) = findings(result, "shared_ids")
    assert (leak["dataset"], leak["value"], leak["evidence_for"]) == ("dev", 0.05, "change_sets")
    assert "20 of dev's 400" in leak["message"]


def test_shared_groups_are_a_leak(tmp_path):
    dev, test = (photos(100, seed=n).with_columns(user=pl.int_range(100) // 10 + 8 * n) for n in (0, 1))
    result = run(tmp_path, {"columns": {"group": "user"}}, dev=dev, test=test)
    assert findings(result, "shared_groups")[0]["value"] == 0.2
    assert not findings(result, "shared_ids")


def test_equal_rows_without_ids_are_no_leak(tmp_path):
    result = run(tmp_path, dev=photos(2000).drop("id"), test=photos(2000).drop("id"))
    assert not names(result)
    assert result.verdict == "keep"
    assert findings(result, "no_production")[0]["evidence_for"] == "unchecked"


@pytest.mark.parametrize(
    ("dev", "test", "blurry", "expected"),
    [(0.03, 0.1, 0.05, "dev_overfitted"), (0.03, 0.1, 0.5, "dev_test_differ"), (0.1, 0.03, 0.05, None)],
)
def test_dev_that_is_better_than_test(tmp_path, dev, test, blurry, expected):
    result = run(tmp_path, dev=erring(dev, 0), test=erring(test, 1, blurry))
    assert result.tables["findings"].filter(evidence_for="change_sets")["check_name"].to_list() == [
        expected
    ] * bool(expected)


def test_overfitting_lists_the_remedies_and_is_no_verdict(tmp_path):
    # The model is surer of its training examples, which must not pass for a difference between the sets.
    train, dev = (
        erring(error, seed).with_columns(score=0.5 + sure * (pl.col("prediction") - 0.5))
        for error, seed, sure in ((0.01, 0, 0.99), (0.1, 1, 0.5))
    )
    result = run(tmp_path, train=train, dev=dev)
    assert names(result) == {"overfitting"}
    assert all(
        word in findings(result, "overfitting")[0]["action"]
        for word in ("Regularise", "simplify", "more data")
    )
    assert result.verdict == "keep"


def test_train_that_differs_from_test_gets_advice_to_pool(tmp_path):
    result = run(tmp_path, train=photos(4000), test=photos(2000, 0.6, seed=1))
    assert "boresight split" in findings(result, "train_differs")[0]["action"]
    assert not findings(result, "overfitting")


def test_a_set_too_small_is_given_the_size_that_would_do(tmp_path):
    wrong = {"A": [1] * 20 + [0] * 380, "B": [0] * 20 + [1] * 28 + [0] * 352}
    dev = pl.DataFrame({"quality": "any", "label": 0, **{f"pred_{name}": one for name, one in wrong.items()}})
    (found,) = findings(run(tmp_path / "small", TWO, dev=dev), "set_too_small")
    # McNemar's sample size: 12% of the examples are discordant, and the difference is 0.02.
    by_hand = (stats.norm.ppf(0.975) + stats.norm.ppf(0.8)) ** 2 * (0.12 - 0.02**2) / 0.02**2
    assert found["bound"] == pytest.approx(by_hand, rel=0.07)
    assert not findings(run(tmp_path / "large", TWO, dev=pl.concat([dev] * 6)), "set_too_small")
