"""CRUXEval's published pass rates, the coverage of their intervals, and HANNA's ratings."""

import numpy as np
import polars as pl
import pytest
from boresight.pipeline import load_config
from projects import DATA, DATE, ROOT, metric, needs_data, run_project, run_without_catalog, value

pytestmark = needs_data


@pytest.mark.parametrize("task", ["input", "output"])
@pytest.mark.parametrize("temperature", [0.2, 0.8])
def test_cruxevals_pass_rates_are_the_published_ones(tmp_path, task, temperature):
    config = load_config(ROOT / "examples" / "cruxeval.toml")
    test = config.datasets["test"].model_copy(
        update={"where": f"task = '{task}' and temperature = {temperature}"}
    )
    result = run_without_catalog(
        config.model_copy(update={"datasets": {"test": test}}), date=DATE, store=tmp_path
    )
    published = pl.read_parquet(DATA / "cruxeval" / "published.parquet").filter(
        task=task, temperature=temperature
    )
    samples = pl.read_parquet(DATA / "cruxeval" / "samples.parquet").filter(
        task=task, temperature=temperature
    )
    tries = samples.group_by("model", "example").len()
    fewest = dict(tries.group_by("model").agg(pl.min("len")).rows())
    owed = pl.min_horizontal(pl.max("len").over("model"), pl.max("len").over("example"))
    short = tries.filter(pl.col("len") < owed)
    assert set(published["model"]) == set(result.tables["metrics"]["model"])
    for model, at_1, at_5 in published.select("model", "pass_at_1", "pass_at_5").rows():
        assert 100 * value(result, "passed", model=model) == pytest.approx(at_1, abs=1e-9), model
        row = metric(result, "passed@5", model=model)
        assert row["missing"] == short.filter(model=model).height, model
        if fewest[model] >= 5:
            assert 100 * row["value"] == pytest.approx(at_5, abs=1e-9), model
        else:
            assert row["value"] is None
            assert row["reason"].startswith("some examples have fewer than 5 tries with a value")


@pytest.mark.simulation
def test_intervals_cover_cruxevals_pass_rates(tmp_path):
    """Each slice is a simulated set of 100 problems, drawn from the 800 with their ten real tries."""
    samples = pl.read_parquet(DATA / "cruxeval" / "samples.parquet")
    samples = samples.filter(task="input", temperature=0.8, model="gpt-4-0613").select(
        "example", "sample", "passed"
    )
    drawn = pl.DataFrame({"example": np.random.default_rng(0).integers(0, 800, 120_000)}).with_row_index("id")
    settings = {
        "task": "scores",
        "columns": {"trial": "sample"},
        "measures": {"passed": {"better": "higher", "any_of": 5, "all_of": 4}},
    }
    truth = run_project(tmp_path, samples.rename({"example": "id"}), **settings)
    datasets = {
        f"part_{number}": {
            "role": "train",
            "predictions": part.with_columns(draw=pl.col("id") // 100).join(samples, "example"),
        }
        for number, part in enumerate(drawn.iter_slices(30_000))
    }
    rows = run_project(tmp_path, datasets=datasets, segments=["draw"], **settings).tables["metrics"]
    for name in ("passed", "passed@5", "passed^4"):
        own, true = rows.filter(metric=name, segment="draw"), value(truth, name)
        assert own.height == 1200
        covered = ((own["low"] <= true) & (true <= own["high"])).mean()
        print(name, covered)
        assert covered >= 0.93, name


def test_hanna_has_its_aspects_as_slices(tmp_path):
    result = run_without_catalog(load_config(ROOT / "examples" / "hanna.toml"), date=DATE, store=tmp_path)
    slices = result.tables["metrics"].filter(segment="aspect", metric="rating")
    assert (slices["slice"].n_unique(), slices["model"].n_unique(), slices["low"].count()) == (6, 11, 66)
    assert value(result, "rating", model="GPT-2", slice="Relevance") == pytest.approx(2.8090, abs=5e-5)
    assert value(result, "ChatGPT", model="GPT-2", slice="Relevance") == pytest.approx(1.6771, abs=5e-5)
    assert (result.decision, result.decision_model) == ("promote", "Human")
