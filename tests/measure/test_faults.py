"""What counts as a broken column, and what only looks like one, on simulated values."""

import numpy as np
import polars as pl
import pytest
from boresight.pipeline.measure.columns import Drawn, DriftColumn
from boresight.pipeline.measure.faults import Compared, Unbounded, plain
from boresight.pipeline.measure.piles import Pile


def fault(dev, live, name="x", source="feature", groups=None):
    """What is found of the first column. `dev` and `live` are its values, or dicts of columns."""
    frames = [pl.DataFrame(side if isinstance(side, dict) else {name: side}) for side in (dev, live)]
    kinds = {pl.String: "category", pl.List: "vector"}
    columns = [
        DriftColumn(name, name, kinds.get(dtype.base_type(), "number"), "feature" if place else source)
        for place, (name, dtype) in enumerate(frames[0].schema.items())
    ]
    sides = (
        Drawn(frame, np.ones(frame.height), own) for frame, own in zip(frames, (None, groups), strict=True)
    )
    compared = Compared(*(plain(side, columns, 20_000) for side in sides), columns, min_n=30)
    found = dict(compared.faults(columns[:1])).get(columns[0])
    if found is None or isinstance(found, Unbounded):
        return found and "unbounded"
    if isinstance(found, Pile):
        return found.kind if found.is_suspect else "undecided"
    return round(found.conversion.factor, 3)


def partly(random, values, share, instead):
    return np.where(random.random(len(values)) < share, instead, values)


def heights(random, n):
    return random.normal(170, 10, n)


def amounts(random, n):
    return random.lognormal(3, 1, n).round(2)


def ages(random, n):
    return random.integers(18, 80, n)


def clicks(random, n):
    return random.poisson(3, n)


def standard(random, n):
    return random.normal(size=n)


def colours(random, n):
    return random.choice(["red", "green", "blue"], n)


def orders(random, n, large=0.05):
    return random.uniform(5, 15, n) * np.where(random.random(n) < large, 10, 1)


# How dev is drawn, what is done to a like draw for production, and the kind of pile or the factor.
BROKEN = {
    "all null": (heights, lambda r, x: x * np.nan, "null"),
    "a third null": (heights, lambda r, x: partly(r, x, 0.35, np.nan), "null"),
    "the mean": (heights, lambda r, x: partly(r, x, 0.7, 170.2), "constant"),
    "the median age": (ages, lambda r, x: x * 0 + 45, "constant"),
    "zero": (standard, lambda r, x: partly(r, x, 0.4, 0), "placeholder"),
    "no clicks": (clicks, lambda r, x: x * 0, "constant"),
    "minus one": (clicks, lambda r, x: partly(r, x, 0.6, -1), "placeholder"),
    "nines": (ages, lambda r, x: partly(r, x, 0.4, 999), "placeholder"),
    "a word": (colours, lambda r, x: partly(r, x, 0.6, "UNKNOWN"), "placeholder"),
    "a word among numbers": (
        lambda r, n: ages(r, n).astype(str),
        lambda r, x: partly(r, x, 0.6, "ERR"),
        "placeholder",
    ),
    "metres": (heights, lambda r, x: (x / 100).round(2), 0.01),
    "inches": (heights, lambda r, x: x / 2.54, 0.394),
    "cents": (amounts, lambda r, x: (x * 100).round(), 100),
    "some metres": (heights, lambda r, x: partly(r, x, 0.35, x / 100), 0.01),
    "months": (ages, lambda r, x: x * 12, 12),
    "thousandths about zero": (standard, lambda r, x: x * 1000, 1000),
    "fahrenheit": (lambda r, n: r.normal(15, 6, n), lambda r, x: x * 1.8 + 32, 1.8),
    "an embedding of zeros": (
        lambda r, n: r.normal(size=(n, 4)).tolist(),
        lambda r, x: [[0.0] * 4] * len(x),
        "placeholder",
    ),
}
SOUND = {
    "nothing": (amounts, lambda r, x: x),
    "up a fifth": (heights, lambda r, x: x * 1.2),
    "doubled": (amounts, lambda r, x: x * 2),
    "five times": (amounts, lambda r, x: x * 5),
    "a far shift": (standard, lambda r, x: x + 8),
    "three times the spread": (standard, lambda r, x: x * 3),
    "only the tall": (heights, lambda r, x: x[x > 175]),
    "only the large orders": (orders, lambda r, x: orders(r, len(x), 1)),
    "mostly large orders": (orders, lambda r, x: orders(r, len(x), 0.7)),
    "one new colour": (colours, lambda r, x: np.full(len(x), "teal")),
    "a rare flag stays off": (lambda r, n: (r.random(n) < 0.05) * 1, lambda r, x: x * 0),
    "a rare flag comes on": (lambda r, n: (r.random(n) < 0.05) * 1, lambda r, x: 1 - x),
    "a later day": (lambda r, n: r.integers(20_000, 20_090, n), lambda r, x: x * 0 + 20_120),
    "a counter goes on": (lambda r, n: np.arange(n), lambda r, x: np.arange(len(x)) * 99 + len(x)),
    "a counter starts again": (lambda r, n: np.arange(n), lambda r, x: np.arange(10 * len(x))),
    "a few more nulls": (
        lambda r, n: partly(r, heights(r, n), 0.1, np.nan),
        lambda r, x: partly(r, x, 0.15, np.nan),
    ),
}


@pytest.mark.parametrize("n", [300, 5000])
@pytest.mark.parametrize("case", BROKEN)
def test_a_fault_is_named(case, n):
    draw, spoil, expected = BROKEN[case]
    for random in map(np.random.default_rng, range(5)):
        assert fault(draw(random, n), spoil(random, draw(random, n))) == expected


@pytest.mark.parametrize("n", [300, 2000])
@pytest.mark.parametrize("case", SOUND)
def test_a_change_of_population_is_none(case, n):
    draw, change = SOUND[case]
    for random in map(np.random.default_rng, range(5)):
        assert fault(draw(random, n), change(random, draw(random, n))) is None


def test_a_name_says_that_a_number_is_a_date():
    days = np.arange(2000) % 365 + 1
    found = [fault(days, days * 0 + 60, name) for name in ("dayOfYear", "day_of_year", "visits_per_day")]
    assert found == [None, None, "constant"]


def test_other_columns_tell_a_slice_from_a_default():
    random = np.random.default_rng(0)

    def visits(phones):
        phone = random.random(2000) < phones
        battery = np.where(phone, random.random(2000), np.nan)
        return {
            "os": np.where(phone, "android", "linux"),
            "battery": battery,
            "width": random.normal(np.where(phone, 400, 1400), 200),
        }

    def of(column, live):
        dev = visits(0.8)
        return fault(*({column: side[column], "width": side["width"]} for side in (dev, live)))

    assert of("os", visits(0)) is None
    assert of("os", visits(0.8) | {"os": ["linux"] * 2000}) == "constant"
    assert of("battery", visits(0)) is None
    assert of("battery", visits(0.8) | {"battery": np.full(2000, np.nan)}) == "null"


def test_a_narrow_population_is_not_taken_for_a_default():
    """Children are all single and few of the old are. The young are single too, and of middling age."""
    random = np.random.default_rng(0)

    def people(age):
        single = random.random(len(age)) < np.select([age < 18, age < 26, age < 32], [1, 0.95, 0.4], 0.1)
        return {"status": np.where(single, "single", "married"), "age": age}

    assert fault(people(random.integers(0, 80, 3000)), people(random.integers(22, 28, 3000))) is None


def test_columns_that_go_null_together_do_not_vouch_for_each_other():
    random = np.random.default_rng(0)

    def profiles(failed):
        lost = np.where(random.random(2000) < failed, np.nan, 1)
        return {"age": ages(random, 2000) * lost, "height": heights(random, 2000) * lost}

    assert fault(profiles(0.05), profiles(0.95)) == "null"


def test_one_busy_user_is_no_fault():
    random = np.random.default_rng(0)
    live, users = np.r_[np.full(1400, 181.5), heights(random, 600)], np.r_[np.zeros(1400, int), 1:601]
    dev = heights(random, 300)
    assert (fault(dev, live), fault(dev, live, groups=users)) == ("constant", None)


def test_scores():
    random = np.random.default_rng(0)
    logits = random.normal(-5, 1, (2, 2000))
    dev, live = 1 / (1 + np.exp(-logits))
    changes = (live / 10, live * 100, logits[1], live * 0 + 0.5)
    assert [fault(dev, changed, "score", "output") for changed in changes] == [
        None,
        100,
        "unbounded",
        "constant",
    ]


def test_one_known_value_throughout_is_left_undecided_with_no_other_column_to_ask():
    dev = colours(np.random.default_rng(0), 500)
    assert fault(dev, ["red"] * 500) == fault(np.arange(500) % 7, [0] * 500) == "undecided"
    assert fault(dev, ["red"] * 500, source="segment") is None
