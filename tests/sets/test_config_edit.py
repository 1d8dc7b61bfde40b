"""Settings change, and the rest of a config's text stays."""

import tomllib

import pytest
from boresight.pipeline.sets.config_edit import with_settings

HEADED = """\
task = "binary"  # what it is

[datasets.dev]  # chosen on
predictions = 'old.csv'  # the scores
tags = "tags #1.csv"  # by the moderators
where = "day > 3"

# what users upload
[datasets.production]
predictions = "live.csv"

# the target
[metric]
primary = "error"
"""
EDITED = """\
task = "binary"  # what it is

[datasets.dev]  # chosen on
# tags = "tags #1.csv"  # by the moderators
predictions = "new/dev.csv"  # the scores
labels = "new/labels.csv"
columns = {id = ["a", "b"]}

# what users upload
[datasets.production]
predictions = "live.csv"

[datasets.test]
predictions = "new/test.csv"

# the target
[metric]
primary = "error"

[drift]
ignore = ["x"]
"""
LAYOUTS = [
    HEADED,
    'datasets.dev.predictions = "a" # one\ndatasets.dev.tags = "t" # two\ntask = "binary"\ndrift.columns = ["w"]',
    '[datasets]\ndev = { predictions = "a", tags = "t" } # one\nproduction.predictions = "p" # two\n',
    'datasets = { dev = { tags = "t", predictions = "a" } } # one\n',
    '[datasets.dev]\npredictions = "a"\n[metric] # one\n[datasets.dev.columns]\nid = "x" # two\nlabel = "y"\n',
    '[[datasets.dev.predictions]] # one\npath = "a"\n\n[datasets.dev.formats]\nsheet = "s"\n# two\n[metric]\n',
    '[datasets."dev"]\npredictions = [\n  "a", # one\n  "b",\n]\nwhere = """\nx > 1\n"""\n[drift]\nignore = "y"\n',
    '[datasets.test]\npredictions = "a"\ncolumns.id = "x" # one\n[datasets.dev]\ncolumns.id = "x"\n# two\n',
]


def wanted(text):
    settings = tomllib.loads(text)
    dev = {"predictions": "new/dev.csv", "labels": "new/labels.csv", "columns": {"id": ["a", "b"]}}
    settings["datasets"] |= {"dev": dev, "test": {"predictions": "new/test.csv"}}
    settings.setdefault("drift", {})["ignore"] = ["x"]
    return settings


@pytest.mark.parametrize(("start", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_comments_stay_with_what_they_are_about(start, newline):
    text, expected = (start + each.replace("\n", newline) for each in (HEADED, EDITED))
    assert with_settings(text, wanted(HEADED)) == expected


@pytest.mark.parametrize("text", LAYOUTS)
def test_any_layout_gets_the_settings_and_keeps_every_comment(text):
    edited = with_settings(text, wanted(text))
    assert tomllib.loads(edited) == wanted(text)
    assert [edited.count(comment) for comment in ("# one", "# two")] == [
        text.count("# one"),
        text.count("# two"),
    ]
    assert with_settings(edited, wanted(text)) == edited
