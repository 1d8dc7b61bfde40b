"""What boresight assumes of the machine, the clock and its libraries' settings."""

import json
import os
import subprocess
import sys

import boresight.pipeline
import pytest
from boresight.pipeline import BoresightError, load_config, query, run
from boresight.pipeline.cli import main
from boresight.pipeline.results import alarm
from projects import findings, run_project

CONFIG = 'task = "binary"\n[datasets.dev]\npredictions = "dev.csv"\n'


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A folder in which nothing may be written."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "dev.csv").write_text("id,label,prediction\na,1,1\nb,0,1\n")
    (tmp_path / "boresight.toml").write_text(CONFIG)
    yield tmp_path
    assert {path.name for path in tmp_path.iterdir()} == {"dev.csv", "boresight.toml"}


@pytest.mark.parametrize(
    "command",
    [
        "run --store s3://bucket/results",
        "run --summary s3://bucket/summary.json",
        "validate --work-dir hdfs://cluster/tmp",
        "metrics --store gs://bucket/results",
        "init dev.csv --config new.toml --store abfss://box/results",
        "report --out s3://bucket/report.html",
        "export --out dbfs:/export",
    ],
)
def test_a_url_is_no_place_to_write(project, capsys, command):
    assert main(command.split()) == 2
    assert "cannot be a URL" in " ".join(capsys.readouterr().err.split())


def test_a_url_is_no_store_in_a_config_or_an_argument(project, monkeypatch):
    monkeypatch.setenv("LAKE", "s3://bucket")
    for store in ("s3://bucket/results", "${LAKE}/results"):
        (project / "boresight.toml").write_text(f'store = "{store}"\n{CONFIG}')
        with pytest.raises(BoresightError, match="URL such as s3://"):
            run(load_config())
    with pytest.raises(BoresightError, match="URL such as gs://"):
        run(load_config(), store="gs://bucket")
    with pytest.raises(BoresightError, match="URL such as gs://"):
        query("gs://bucket", "from runs")


def test_windows_is_sent_to_wsl(monkeypatch, capsys):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        assert main(["--help"]) == 2
        with pytest.raises(BoresightError, match="use WSL"):
            boresight.pipeline.run  # noqa: B018
    assert "use WSL" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("date", "timezone", "role", "warns"),
    [
        ("2026-03-09", "UTC", "production", False),
        ("2026-03-10", "UTC", "production", True),
        ("2026-03-09", "Pacific/Pago_Pago", "production", True),  # where it is 23:30
        ("2026-03-10", "UTC", "dev", False),
    ],
)
def test_a_day_that_has_not_ended(tmp_path, fixed_clock, date, timezone, role, warns):
    datasets = {role: {"predictions": {"label": [1, 0], "prediction": [1, 1]}}}
    result = run_project(tmp_path, datasets=datasets, date=date, timezone=timezone)
    assert [found["severity"] for found in findings(result, "day_not_ended")] == (["warn"] if warns else [])


def test_an_alarm_of_zero_is_not_its_default():
    stored = {"config": json.dumps({"alarms": {"min_drift": 0}})}
    assert (alarm(stored, "min_drift"), alarm(stored, "tolerance")) == (0, 0.1)


def test_rows_are_validated_alike_under_panderas_narwhals_backend():
    """Even where the caller has already used that backend."""
    program = (
        "import warnings; warnings.filterwarnings('ignore', module='pyspark')\n"
        "import pandera.polars as pa, polars as pl\n"
        "pa.DataFrameSchema({'a': pa.Column(int)}).validate(pl.DataFrame({'a': [1]}))\n"
        "from boresight.checks import schemas, valid_rows\n"
        "batch = pl.DataFrame({'p': [0.5, 2.0, None, -1.0]})\n"
        "found = schemas.failures(batch, {'p': valid_rows.Expect('probability', 'always')}, {})\n"
        "print(found.sort('index').select('index', pl.col('reason').str.head(10)).rows())"
    )
    environment = os.environ | {"PANDERA_USE_NARWHALS_BACKEND": "True"}
    done = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("[(1, 'is not a p'), (2, 'is missing'), (3, 'is not a p')]\n", "")
