import tomllib
from pathlib import Path

import pytest
from boresight.pipeline import flow
from boresight.pipeline.cli import main
from boresight.pipeline.config_file import load_config


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes frames and texts in a new working folder, and gives their names."""
    monkeypatch.chdir(tmp_path)

    def written(files):
        for name, rows in files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            if isinstance(rows, str):
                Path(name).write_text(rows)
            elif name.endswith(".jsonl"):
                rows.write_ndjson(name)
            elif name.endswith(".parquet"):
                rows.write_parquet(name)
            else:
                rows.write_csv(name, include_header=not name.endswith(".txt"))
        return list(files)

    return written


@pytest.fixture
def init(write):
    """Drafts a config from the files, checks that it uses every prediction, and gives it."""

    def drafted(files, date=None, flags="", outcomes=("used",)):
        assert main(["init", *write(files), *flags.split()]) == 0
        counts = flow.validate(load_config(), date=date)["row_counts"].filter(input="predictions")
        assert set(counts.filter(counts["n"] > 0)["outcome"]) == set(outcomes)
        return tomllib.loads(Path("boresight.toml").read_text(encoding="utf-8"))

    return drafted


@pytest.fixture
def refusal(write, capsys):
    """The message with which `init` stops, having written nothing."""

    def refused(files, flags=""):
        assert main(["init", *write(files), *flags.split()]) == 2
        assert not Path("boresight.toml").exists()
        return capsys.readouterr().err

    return refused
