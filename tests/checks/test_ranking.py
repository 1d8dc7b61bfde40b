"""The one ranking of models."""

import math

from boresight.checks.ranking import beats, places


def test_ties_share_a_place_and_keep_their_order():
    badness = {"late": 0.3, "first": 0.1 + 0.2 - 0.2, "second": 0.1, "undefined": math.inf, "best": 0.0}
    assert badness["first"] > badness["second"]
    assert list(places(badness).items()) == [
        ("best", 1),
        ("first", 2),
        ("second", 2),
        ("late", 4),
        ("undefined", 5),
    ]


def test_rounding_noise_beats_nothing():
    assert beats(0.1, 0.1000001)
    assert not beats(0.1, 0.1 + 1e-15)
    assert not beats(0.2, 0.1)
