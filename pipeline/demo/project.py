"""Writes the demo's project, and its resampled sets."""

import tempfile
from pathlib import Path

import jinja2

from ..config_file import load_config
from ..flow import Progress
from ..report import is_report, write_report
from ..sets.resample import Resampled, resample
from . import photos
from .folder import Folder, edited
from .label import label

FIRST, WEIGHTED, RESAMPLED, REPORT = "first.toml", "boresight.toml", "resampled", "report.html"
SIZE = 4000


def write_project(folder: Folder) -> None:
    here = Path(__file__).parent
    text = (here / "boresight.toml.jinja").read_text(encoding="utf-8")
    config = jinja2.Template(text, trim_blocks=True, keep_trailing_newline=True)
    folder.write(
        {
            FIRST: config.render(weighted=False).encode(),
            WEIGHTED: config.render(weighted=True).encode(),
            "label.py": (here / "label.py").read_bytes(),
            **photos.files(),
        }
    )


def report(folder: Folder) -> None:
    """Writes the report, replacing an earlier one as `boresight report` would."""
    out = folder.path / REPORT
    if out.exists() and not is_report(out):
        raise edited(out)
    write_report(folder.path / "results", out)


def resample_and_label(folder: Folder, progress: Progress) -> Resampled:
    """Draws and labels new sets. They are made in a sibling folder first, since `resample` overwrites nothing."""
    with tempfile.TemporaryDirectory(prefix=".resampling-", dir=folder.path) as scratch:
        made = resample(load_config(folder.path / WEIGHTED), SIZE, Path(scratch), progress=progress)
        label(Path(scratch), folder.path / "answers.csv")
        folder.write({f"{RESAMPLED}/{file.name}": file.read_bytes() for file in Path(scratch).iterdir()})
    return made
