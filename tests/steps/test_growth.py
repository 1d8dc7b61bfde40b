"""A drift finding names the values that moved."""

import pytest
from boresight.checks.drift import ColumnDrift, drifted
from boresight.pipeline.steps.sets.growth import growth_of


def told(method, bins, missing=None, segment="all"):
    rows = [
        dict(zip(("label", "reference_share", "share", "lower", "upper"), bin, strict=True)) for bin in bins
    ]
    if missing:
        rows.append({"label": "(missing)", "reference_share": missing[0], "share": missing[1]})
    rows = [row | {"column_name": "x"} for row in rows]
    row = ColumnDrift("dev", "production", segment, "ios", "{}", "x", method, distance=0.35, drifted=True)
    (finding,) = drifted([row], True, lambda own: growth_of(rows, own))
    return finding.message


LEVELS = [("a", 0.9, 0.55, None, None), ("b", 0.1, 0.45, None, None)]
RANGES = [("", 0.4, 0.2, 0, 9.5), ("", 0.3, 0.15, 10, 19.5), ("", 0.2, 0.35, 20, 29), ("", 0.1, 0.3, 30, 50)]


@pytest.mark.parametrize(
    ("given", "words"),
    [
        (("chi2", LEVELS), "it is 'b' in 45.0% of production, against 10.0% of dev."),
        (("ks", RANGES), "it is above 19.5 in 65.0% of production, against 30.0% of dev."),
        (("nulls", LEVELS, (0, 0.2)), "it is missing in 20.0% of production, against 0% of dev."),
        (
            ("ks", RANGES, None, "device"),
            "where device is ios: at least 35% of the values would have to change",
        ),
    ],
)
def test_the_values_that_moved_most_are_named(given, words):
    assert words in told(*given)
