"""What has changed since earlier nights."""

import datetime as dt
import json
import math
import statistics
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from .findings import Finding, figure

Row = Mapping[str, Any]
"""Of `datasets` or `metrics`, with its `run_date`. Earlier ones come oldest first."""

SHARP = 2.0
"""A count has changed sharply when it doubles or halves."""
COVERAGE_STEP = 0.2
BEYOND_NOISE = 4.0
RECENT = 7
FEWEST_NIGHTS = 3


def definition(now: str, before: str, date: dt.date) -> Iterator[Finding]:
    if now != before:
        message = (
            f"The metric's definition has changed since {date}, from {before} to {now}. Values do not "
            "compare across it."
        )
        action = (
            "To restate earlier dates under it: boresight run --from DATE --to DATE. The old runs "
            "stay in `archive`."
        )
        yield Finding("definition_changed", "warn", message, action)


def version(now: Row, before: Row) -> Iterator[Finding]:
    """Production and windows change every night by nature."""
    if now["role"] != "production" and now["window_end"] is None and now["version"] != before["version"]:
        message = (
            f"{now['dataset']} has changed since {before['run_date']}: version "
            f"{before['version']} with {before['n']:,} "
            f"examples, and now {now['version']} with {now['n']:,}. Values do not compare across it."
        )
        yield Finding("dataset_changed", "warn", message, "Check that the change was meant.", now["dataset"])


def volume(now: Row, earlier: Sequence[Row], date: dt.date) -> Iterator[Finding]:
    """A day that is like the same day of the week before is a weekly rhythm. A day of nothing fails on freshness."""
    column = "n" if now["n_newest"] is None else "n_newest"
    counts = {row["run_date"]: row[column] for row in earlier if row[column]}
    if not now[column] or not counts or (column == "n" and now["role"] != "production"):
        return
    usual = statistics.median(list(counts.values())[-RECENT:])
    if all(_differs(now[column], other) for other in (usual, counts.get(date - dt.timedelta(7), usual))):
        message = (
            f"{now['dataset']} has {now[column]:,} predictions for {date}, against a usual {usual:,.0f}."
        )
        action = "Check the logging for lost or doubled files."
        yield Finding(
            "volume_changed", "warn", message, action, now["dataset"], value=now[column], bound=usual
        )


def _differs(a: float, b: float) -> bool:
    return max(a, b) >= SHARP * min(a, b) and abs(a - b) > BEYOND_NOISE * math.sqrt(a + b)


def coverage(now: Row, *histories: Sequence[Row]) -> Iterator[Finding]:
    """It must be unlike each history: the nights as first run, and as reruns have since filled in their labels."""
    shares = [[row["n_labelled"] / row["n"] for row in rows if row["n"]][-RECENT:] for rows in histories]
    if not now["n"] or not all(shares):
        return
    share, usuals = now["n_labelled"] / now["n"], [statistics.median(past) for past in shares]

    def is_sharp(usual: float) -> bool:
        noise = math.sqrt((share * (1 - share) + usual * (1 - usual)) / now["n"])
        large = abs(share - usual) >= COVERAGE_STEP or max(share, usual) >= SHARP * min(share, usual)
        return large and abs(share - usual) > BEYOND_NOISE * noise

    if all(map(is_sharp, usuals)):
        message = f"{share:.1%} of {now['dataset']} has a label, against a usual {usuals[0]:.1%}."
        action = "Check the labels' delivery. If they are late, run this date again when they come."
        yield Finding(
            "label_coverage_changed", "warn", message, action, now["dataset"], value=share, bound=usuals[0]
        )


def newcomers(now: Row, earlier: Sequence[Row]) -> Iterator[Finding]:
    dataset = now["dataset"]
    for kind, column in (("model", "models"), ("class", "classes"), ("tag", "tags")):
        seen = {name.casefold() for row in earlier for name in json.loads(row[column])}
        new = [name for name in json.loads(now[column]) if name.casefold() not in seen]
        if new and any(json.loads(row["models"]) for row in earlier):
            message = f"{dataset} has a new {kind}: {', '.join(map(repr, new[:20]))}{' and more' if new[20:] else ''}."
            action = "Check that it is expected, and that the config's gates, costs and weights cover it."
            model = new[0] if kind == "model" and len(new) == 1 else None
            yield Finding(
                f"new_{kind}", "info" if kind == "model" else "warn", message, action, dataset, model
            )


def departures(now: Row, earlier: Sequence[Row]) -> Iterator[Finding]:
    """Each against the last night that had any."""
    dataset, histories = now["dataset"], [json.loads(row["column_names"]) for row in reversed(earlier)]
    for input, names in json.loads(now["column_names"]).items():
        before: list[str] = next((past[input] for past in histories if past.get(input)), [])
        for name in (name for name in before if names and name.casefold() not in map(str.casefold, names)):
            message = f"The column {name!r} has vanished from {dataset}'s {input}."
            yield Finding(
                "column_vanished", "warn", message, "Check what writes the files.", dataset, column_name=name
            )
    models = json.loads(now["models"])
    past: list[str] = next(filter(None, (json.loads(row["models"]) for row in reversed(earlier))), [])
    for name in (name for name in past if models and name not in models):
        message = f"{dataset} no longer has predictions of {name}."
        yield Finding("model_vanished", "warn", message, "Check that it was retired.", dataset, name)


def step(
    now: Row, earlier: Sequence[Row], perfect: float, tolerance: float, alpha: float
) -> Iterator[Finding]:
    """`earlier` are the model's primary metric under the same definition.

    A night is noisy by its interval, or by how the recent nights differ among themselves if that is more.
    """
    recent = earlier[-RECENT:]
    if len(recent) < FEWEST_NIGHTS:
        return
    values = [row["value"] for row in recent]
    usual, normal = statistics.median(values), statistics.NormalDist()
    towards = now["value"] - now["low"] if now["value"] > usual else now["high"] - now["value"]
    own = towards / normal.inv_cdf(0.975)
    theirs = statistics.mean(row["high"] - row["low"] for row in recent) / 2 / normal.inv_cdf(0.975)
    scatter = statistics.stdev(values)
    noise = math.sqrt(max(own, scatter) ** 2 + max(theirs, scatter) ** 2 * math.pi / 2 / len(recent))
    if abs(now["value"] - usual) > max(
        normal.inv_cdf(1 - alpha / 2) * noise, tolerance * abs(usual - perfect), 1e-9
    ):
        direction = "worse" if abs(now["value"] - perfect) > abs(usual - perfect) else "better"
        yield Finding(
            "metric_step",
            "warn",
            f"{now['model']}'s {now['metric']} on {now['dataset']} is {figure(now['value'])}, "
            f"significantly {direction} than "
            f"the {figure(usual)} of the last {len(recent)} nights.",
            "See `boresight history`, and `boresight drift` for what moved.",
            now["dataset"],
            now["model"],
            metric=now["metric"],
            value=now["value"],
            bound=usual,
        )
