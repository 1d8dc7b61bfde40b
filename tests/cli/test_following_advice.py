"""`Next:` is followed as written, from another folder and for an old date, until the verdict is `keep`."""

import re
import shlex
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from boresight.pipeline import BoresightError, load_config, run
from boresight.pipeline.cli import main
from boresight.pipeline.store.read import Store
from projects import DATE
from rivals import rivals

HOME = Path("my project")
CONFIG = HOME / "photos.toml"
SETTINGS = """
task = "binary"
segments = ["blur"]
drift.columns = ["width"]
datasets.dev.predictions = "dev.csv"
datasets.production.predictions = "{date}.csv"
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("boresight.pipeline.store.write.relink", lambda *places: None)
    HOME.mkdir()
    CONFIG.write_text(SETTINGS)


def photos(name, n, blurry=0.05, error=0.05):
    random = np.random.default_rng(list(name.encode()))
    blur, label = random.random(n) < blurry, random.integers(0, 2, n)
    return pl.DataFrame(
        {
            "id": [f"{name}-{number}" for number in range(n)],
            "blur": np.where(blur, "yes", "no"),
            "width": random.normal(800, 100, n).round(1),
            "label": label,
            "prediction": label ^ (random.random(n) < np.where(blur, 0.4, error)),
        }
    )


def save(production, dev=None, date=DATE):
    (photos("dev", 2000) if dev is None else dev).write_csv(HOME / "dev.csv")
    production.write_csv(HOME / f"{date}.csv")


def newest(store="elsewhere"):
    """The stored run, and its findings."""
    with Store(Path(store)) as opened:
        return opened.query("from latest.runs").row(0, named=True), opened.query("from latest.findings")


def night(*options, date=DATE, status=0):
    assert main(["run", "--config", str(CONFIG), "--store", "elsewhere", "--date", date, *options]) == status
    return newest()


def commands(advice):
    return [shlex.split(command) for command in re.findall(r"`boresight ([^`]+)`", advice)]


def follow(advice):
    assert commands(advice)
    for command in commands(advice):
        assert main(command) == 0, command


def label(folder, truth, but=0):
    for name in ("dev", "test"):
        sheet = pl.read_csv(folder / f"{name}.csv").drop("label").join(truth.select("id", "label"), "id")
        sheet = sheet.sort("needs_label", descending=True)
        sheet.with_columns(pl.when(pl.int_range(pl.len()) >= but).then("label")).write_csv(
            folder / f"{name}.csv"
        )


def test_keep():
    save(photos("live", 3000))
    first, _ = night("--fail-on", "verdict")
    assert first["verdict"] == "keep"
    follow(first["next_step"])


def test_change_sets_ends_in_keep_once_the_labels_are_back(capsys):
    live = photos("live", 6000, blurry=0.5)
    save(live.drop("label"))
    (HOME / f"sets-{DATE}").mkdir()
    first, findings = night()
    assert first["verdict"] == "change_sets"
    assert not findings["action"].str.contains(r"\b(N|DIR)\b").any()
    folder = HOME / f"sets-{DATE}-2"
    assert commands(first["next_step"]) == [
        ["resample", "--size", "2000", "--out", str(folder), "--config", str(CONFIG), "--date", DATE]
    ]
    follow(first["next_step"])
    again = shlex.split(capsys.readouterr().err.rpartition("boresight run")[2])
    # The folder is taken now, and the run is started in another way, and yet it says the same.
    rerun = run(load_config(CONFIG.resolve()), date=DATE, store=Path("elsewhere").resolve())
    assert not rerun.stored
    assert f"sets-{DATE}-3" in rerun.tables["runs"]["next_step"][0]

    assert main(["run", *again]) == 0
    waiting, findings = newest(folder / "results")
    asked = {name: pl.read_csv(folder / f"{name}.csv")["needs_label"].sum() for name in ("dev", "test")}
    assert waiting["verdict"] == "inconclusive"
    assert dict(findings.filter(check_name="labels_missing").select("dataset", "value").rows()) == asked
    assert 800 < asked["dev"] < 1000  # half are to be blurry, and 5% were

    label(folder, pl.concat([live, photos("dev", 2000)]), but=3)
    follow(waiting["next_step"])
    waiting, _ = newest(folder / "results")
    assert waiting["verdict"] == "inconclusive"
    assert "set its min_labels to 1997" in waiting["next_step"]
    config = folder / "boresight.toml"
    config.write_text(config.read_text().replace("min_labels = 2000", "min_labels = 1997"))
    follow(waiting["next_step"])
    assert newest(folder / "results")[0]["verdict"] == "keep"


def test_a_gap_that_no_mix_explains_gets_sets_of_production_alone():
    live = photos("live", 5000, error=0.2)
    save(live.with_columns(pl.when(pl.int_range(pl.len()) < 1000).then("label")))
    (command,) = commands(night()[0]["next_step"])
    command.remove("--no-reuse")  # resample sees it by itself
    assert main(command) == 0
    label(folder := HOME / f"sets-{DATE}", live)
    assert set(pl.read_csv(folder / "dev.csv")["source"]) == {"production"}
    result = run(load_config(folder / "boresight.toml"), date=DATE)
    error = result.tables["metrics"].filter(dataset="dev", metric="error", segment="all")["value"].item()
    assert (result.verdict, error) == ("keep", pytest.approx(0.21, abs=0.025))


def test_outputs_that_move_alone_get_sets_of_production_alone():
    def scored(name, n, spread):
        random = np.random.default_rng(n)
        score = 1 / (1 + np.exp(random.normal(0, spread, n)))
        return (
            photos(name, n).drop("prediction").with_columns(score=score, label=(random.random(n) < score) * 1)
        )

    save(scored("live", 1500, 1.5).drop("label"), scored("dev", 2000, 6))
    (command,) = commands(night()[0]["next_step"])
    assert "--no-reuse" in command
    assert command[:3] == ["resample", "--size", "600"]  # production cannot fill two sets of 2,000
    assert main(command) == 0


def test_fix_pipeline_says_since_when_and_stops_resample(capsys):
    live = photos("live", 3000)
    save(live, date="2026-03-08")
    night(date="2026-03-08")
    for date in ("2026-03-09", DATE):
        save(live.with_columns(pl.col("width") / 100), date=date)
        first, findings = night("--fail-on", "verdict", "--junit", "junit.xml", date=date, status=1)
        assert first["verdict"] == "fix_pipeline"
        [broken] = findings.filter(evidence_for="fix_pipeline").to_dicts()
        assert (broken["column_name"], str(broken["first_seen"])) == ("width", "2026-03-09")
        assert "divided by about 100" in broken["message"]
    assert "Verdict: fix_pipeline" in capsys.readouterr().out
    assert ElementTree.parse("junit.xml").findtext(".//failure").startswith("Verdict: fix_pipeline")
    assert main(["report", "--store", "elsewhere", "--out", "report.md"]) == 0
    assert "Fix the pipeline" in Path("report.md").read_text()

    resample = ["resample", "--size", "100", "--out", "new", "--config", str(CONFIG), "--date", DATE]
    assert main(resample) == 2
    assert "'width' has changed its unit" in " ".join(capsys.readouterr().err.split())
    assert not Path("new").exists()
    CONFIG.write_text(SETTINGS + 'drift.ignore = ["width"]')
    assert main(resample) == 0

    CONFIG.write_text(SETTINGS)
    save(live)
    follow(first["next_step"])
    assert newest()[0]["verdict"] == "keep"


@pytest.mark.parametrize("verdict", ["change_metric", "change_both"])
def test_a_proposal_is_pasted_and_a_leak_is_split(verdict):
    settings = (
        'task = "binary"\ncolumns.prediction = "pred_{model}"\npreferences = [{better = "B", worse = "A"}]\n'
    )
    settings += 'datasets.dev.predictions = "dev.csv"\n'
    if verdict == "change_both":
        settings += 'datasets.test.predictions = "dev.csv"\n'
    CONFIG.write_text(settings)
    rivals().write_csv(HOME / "dev.csv")
    first, findings = night()
    assert first["verdict"] == verdict
    CONFIG.write_text(settings + findings["proposal"].drop_nulls()[0])
    follow(first["next_step"])
    if verdict == "change_both":
        assert newest()[0]["verdict"] == "change_sets"
        assert main(["split", "--adopt", "--out", str(HOME / "split.csv"), "--config", str(CONFIG)]) == 0
        _, findings = night()
        assert findings.filter(evidence_for="change_sets").is_empty()
    else:
        assert newest()[0]["verdict"] == "keep"


def test_fail_on_is_checked_before_anything_is_read():
    with pytest.raises(BoresightError, match="must be fail, verdict, warn or never"):
        run(load_config(CONFIG), fail_on="error")
    assert not (HOME / "results").exists()
