import datetime as dt

import pytest
from boresight.pipeline.errors import BoresightError
from boresight.pipeline.inputs.find import find

FILES = [
    "dev/pred_A.csv", "dev/pred_B v2.csv", "dev/.pred_A.csv.crc", "dev/~$labels.xlsx", "dev/_SUCCESS",
    "logs/2024-03-01/A/0.jsonl", "logs/2024-03-02/B/0.jsonl", "logs/2024-13-45/A/0.jsonl", "run[1]/a[2].csv",
]  # fmt: skip
DEV = FILES[:2]
FIRST, SECOND = dt.date(2024, 3, 1), dt.date(2024, 3, 2)


@pytest.fixture
def folder(tmp_path):
    for name in FILES:
        path = tmp_path / "my [project]" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    return tmp_path / "my [project]"


@pytest.mark.parametrize(
    ("patterns", "names"),
    [
        (["dev/*"], DEV),
        (["dev"], DEV),
        (["dev/"], DEV),
        (["d?v"], DEV),
        (["dev/pred_B*", "dev/*.csv", "dev/../dev/pred_A.csv"], DEV),
        (["dev/pred_[!B].csv"], DEV[:1]),
        (["**/A/*.jsonl"], [FILES[5], FILES[7]]),
        (["logs/**"], FILES[5:8]),
        (["dev/**.csv"], DEV),
        (["d*//*.csv"], DEV),
        (["run[1]/a[2].csv"], FILES[-1:]),
        (["run[1]/*.csv"], FILES[-1:]),
    ],
)
def test_patterns(folder, patterns, names):
    sources = find(patterns, folder, None)
    assert [source.name for source in sources] == names
    assert [source.location for source in sources] == [str(folder / name) for name in names]


def test_placeholders(folder):
    def found(pattern, dates):
        return [(source.model, source.date) for source in find([pattern], folder, dates)]

    assert found("dev/pred_{model}.csv", [FIRST]) == [("A", None), ("B v2", None)]
    assert found("logs/{date}/{model}/*.jsonl", None) == [("A", FIRST), ("B", SECOND)]
    assert found("logs/{date}", [SECOND, dt.date(2024, 3, 3)]) == [(None, SECOND)]
    assert found("absent/{date}.csv", [FIRST]) == []


def test_an_empty_path_is_the_config_s_folder(folder):
    assert [source.name for source in find([""], folder / "run[1]", None)] == ["a[2].csv"]


def test_links_to_folders_are_followed(folder):
    (folder / "logs/2024-03-03").symlink_to(folder / "logs/2024-03-01")
    [source] = find(["logs/{date}/*/*.jsonl"], folder, [dt.date(2024, 3, 3)])
    assert source.name == "logs/2024-03-03/A/0.jsonl"


def test_names_keep_variables_unexpanded(folder, monkeypatch):
    monkeypatch.setenv("SECRET", str(folder))
    monkeypatch.setenv("LETTER", "e")
    monkeypatch.setenv("HOME", str(folder))
    assert find(["${SECRET}/d${LETTER}v/*A.csv"], folder, None)[0].name == "${SECRET}/d${LETTER}v/pred_A.csv"
    assert len(find(["~/dev/*.csv"], folder.parent, None)) == 2
    with pytest.raises(BoresightError) as error:
        find(["${SECRET}/dev/absent.csv"], folder, None)
    assert "project" not in str(error.value)


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("dev/pred_a.csv", r"holds .*'pred_A.csv'.*Did you mean 'pred_A.csv'"),
        ("log/*.jsonl", "Did you mean 'logs'"),
        ("gs://bucket/a.csv", "gs:// cannot be read"),
        ("s3://key:se/cret@bucket/a.csv", "^A path that starts with s3:// holds credentials[^@]*$"),
    ],
)
def test_no_match_says_why(folder, pattern, message):
    with pytest.raises(BoresightError, match=message):
        find([pattern], folder, None)
