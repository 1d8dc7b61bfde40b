"""The demo replaces its own files and nothing else. Its story is run by test_pages.py."""

import pytest
from boresight.pipeline.cli import main
from boresight.pipeline.demo import project
from boresight.pipeline.demo.folder import Folder
from boresight.pipeline.errors import BoresightError


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.usefixtures("fixed_clock")
def test_it_can_be_written_again_with_the_same_files_and_leaves_others_alone(tmp_path):
    def write():
        project.write_project(folder := Folder(tmp_path))
        project.resample_and_label(folder, lambda step: None)

    write()
    (tmp_path / "resampled" / "notes.txt").write_text("mine")
    before = contents(tmp_path)
    (tmp_path / "dev" / "labels.csv").unlink()
    write()
    assert contents(tmp_path) == before


@pytest.mark.parametrize("name", ["boresight.toml", "dev/labels.csv"])
def test_an_edit_stops_it(name, tmp_path, capsys):
    project.write_project(Folder(tmp_path))
    (tmp_path / name).write_text("mine")
    before = contents(tmp_path)
    assert main(["demo", str(tmp_path)]) == 2
    assert f"{name} is not as the demo left it" in capsys.readouterr().err
    assert contents(tmp_path) == before


@pytest.mark.parametrize("target", [".", "notes.txt"])
def test_a_folder_or_file_that_is_not_its_own_stops_it(target, tmp_path, capsys):
    (tmp_path / "notes.txt").write_text("mine")
    assert main(["demo", str(tmp_path / target)]) == 2
    assert "is not an earlier demo" in capsys.readouterr().err
    assert contents(tmp_path) == {tmp_path / "notes.txt": b"mine"}


def test_a_file_of_yours_under_one_of_its_names_is_kept(tmp_path):
    folder = Folder(tmp_path)
    for name in ("label.py", project.REPORT):
        (tmp_path / name).write_text("mine")
    for write in (project.write_project, project.report):
        with pytest.raises(BoresightError, match="overwrites no edits"):
            write(folder)
    assert list(contents(tmp_path).values()) == [b"mine", b"mine"]
