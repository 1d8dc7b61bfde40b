"""What has changed since earlier nights."""

import datetime as dt
import json
import math
import statistics
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from .figures import PLAIN, Unit, percents, whole
from .findings import Finding
from .values import Value

SHARP = 2.0
"""A count has changed sharply when it doubles or halves."""
COVERAGE_STEP = 0.2
BEYOND_NOISE = 4.0
RECENT = 7
FEWEST_NIGHTS = 3
NIGHTS_PER_ALARM = 10
"""The test of a step is repeated every night, so `alpha` is shared among this many."""


class Snapshot(NamedTuple):
    """A row of `datasets`. Lists of earlier ones come oldest first."""

    run_date: dt.date
    dataset: str
    role: str
    version: str
    window_start: dt.date | None
    window_end: dt.date | None
    n: int
    n_labelled: int
    n_newest: int | None
    column_names: str
    classes: str
    models: str
    tags: str
    version_method: int | None = None

    @property
    def changes_nightly(self) -> bool:
        return self.role == "production" or self.window_end is not None

    @property
    def volume(self) -> int:
        return self.n if self.n_newest is None else self.n_newest


def changes(
    now: Snapshot,
    earlier: Sequence[Snapshot],
    first_runs: Sequence[Snapshot],
    known: Sequence[Finding],
    results_differ: Callable[[], bool] = lambda: False,
    truth: str = "labels",
) -> Iterator[Finding]:
    """`earlier` has each date's newest run, and `first_runs` its first. What is `known` is not said again."""
    yield from version(now, earlier[-1], results_differ)
    yield from volume(now, earlier)
    yield from coverage(now, first_runs, earlier, truth=truth)
    yield from newcomers(now, earlier)
    vanished = {
        (found.dataset, found.column_name) for found in known if found.check_name == "column_vanished"
    }
    yield from (
        found for found in departures(now, earlier) if (found.dataset, found.column_name) not in vanished
    )


def definition(now: str, before: str, date: dt.date) -> Iterator[Finding]:
    if now != before:
        message = (
            f"The metric's definition has changed since {date} ({before}, now {now}). Earlier values cannot be "
            "compared with tonight's."
        )
        action = (
            f"`boresight run --from {date} --to {date}` measures that date again under the new one; an earlier "
            "--from covers more dates. The old runs stay in `archive`."
        )
        yield Finding("definition_changed", "warn", message, action)


def version(now: Snapshot, before: Snapshot, results_differ: Callable[[], bool]) -> Iterator[Finding]:
    """Versions of different methods do not compare. Then the counts tell of a change, or else the results do."""
    if now.changes_nightly:
        return
    if now.version_method == before.version_method:
        has_changed = now.version != before.version
    else:
        has_changed = (now.n, now.n_labelled) != (before.n, before.n_labelled) or results_differ()
    if has_changed:
        message = (
            f"{now.dataset} has changed since {before.run_date}: it had {before.n:,} examples (version "
            f"{before.version}), and has {now.n:,} ({now.version}). Earlier values cannot be compared with "
            "tonight's."
        )
        yield Finding("dataset_changed", "warn", message, "Check that the change was meant.", now.dataset)


def unfinished(date: dt.date, today: dt.date, timezone: str) -> Iterator[Finding]:
    if date >= today:
        message = f"{date} has not ended in {timezone}, so its data is not all there yet."
        action = f"Run it again once it has: boresight run --date {date}. Check the date that your scheduler passes."
        yield Finding("day_not_ended", "warn", message, action)


def volume(now: Snapshot, earlier: Sequence[Snapshot]) -> Iterator[Finding]:
    """A day that is like the same day of the week before is a weekly rhythm. A day of nothing fails on freshness."""
    date, counts = now.run_date, {row.run_date: row.volume for row in earlier if row.volume}
    if not now.volume or not counts or not now.changes_nightly:
        return
    usual = statistics.median(list(counts.values())[-RECENT:])
    if all(_differs(now.volume, other) for other in (usual, counts.get(date - dt.timedelta(7), usual))):
        message = f"{now.dataset} has {now.volume:,} predictions for {date}, against a usual {whole(usual)}."
        action = "Check the logging for lost or doubled files."
        yield Finding("volume_changed", "warn", message, action, now.dataset, value=now.volume, bound=usual)


def _differs(a: float, b: float) -> bool:
    return max(a, b) >= SHARP * min(a, b) and abs(a - b) > BEYOND_NOISE * math.sqrt(a + b)


def coverage(now: Snapshot, *histories: Sequence[Snapshot], truth: str = "labels") -> Iterator[Finding]:
    """Whether the share of labelled examples is unlike that of every history: reruns fill in late labels."""
    shares = [[row.n_labelled / row.n for row in rows if row.n][-RECENT:] for rows in histories]
    if not now.n or not all(shares):
        return
    share, usuals = now.n_labelled / now.n, [statistics.median(past) for past in shares]

    def is_sharp(usual: float) -> bool:
        noise = math.sqrt((share * (1 - share) + usual * (1 - usual)) / now.n)
        large = abs(share - usual) >= COVERAGE_STEP or max(share, usual) >= SHARP * min(share, usual)
        return large and abs(share - usual) > BEYOND_NOISE * noise

    # Labels that come back after an outage are no change.
    known = (row.n_labelled / row.n for rows in histories for row in rows if row.n)
    is_back = share > usuals[0] and not all(map(is_sharp, known))
    if all(map(is_sharp, usuals)) and not is_back:
        tonight, usually = percents(share, usuals[0])
        message = f"{tonight} of {now.dataset}'s examples have {truth}, against a usual {usually}."
        action = (
            f"Check that {now.dataset}'s {truth} still arrive, and that their ids still match the predictions'. If "
            "they are late, run this date again when they come."
        )
        if share > usuals[0]:
            action = f"Check that the further {truth} of {now.dataset} are meant to be there."
        yield Finding(
            "label_coverage_changed", "warn", message, action, now.dataset, value=share, bound=usuals[0]
        )


def newcomers(now: Snapshot, earlier: Sequence[Snapshot]) -> Iterator[Finding]:
    dataset = now.dataset
    for kind, column in (("model", "models"), ("class", "classes"), ("tag", "tags")):
        seen = {name.casefold() for row in earlier for name in json.loads(getattr(row, column))}
        new = [name for name in json.loads(getattr(now, column)) if name.casefold() not in seen]
        if new and any(json.loads(row.models) for row in earlier):
            message = f"{dataset} has a new {kind}: {', '.join(map(repr, new[:20]))}{' and more' if new[20:] else ''}."
            action = "Check that it is expected, and that the config's gates, costs and weights cover it."
            model = new[0] if kind == "model" and len(new) == 1 else None
            yield Finding(
                f"new_{kind}", "info" if kind == "model" else "warn", message, action, dataset, model
            )


def departures(now: Snapshot, earlier: Sequence[Snapshot]) -> Iterator[Finding]:
    """Columns and models that are gone, each against the last night that had any."""
    dataset, histories = now.dataset, [json.loads(row.column_names) for row in reversed(earlier)]
    for input, names in json.loads(now.column_names).items():
        before: list[str] = next((past[input] for past in histories if past.get(input)), [])
        for name in (name for name in before if names and name.casefold() not in map(str.casefold, names)):
            message = f"The column {name!r} has vanished from {dataset}'s {input}."
            action = f"Check what writes {dataset}'s {input}."
            yield Finding("column_vanished", "warn", message, action, dataset, column_name=name)
    models = json.loads(now.models)
    past: list[str] = next(filter(None, (json.loads(row.models) for row in reversed(earlier))), [])
    for name in (name for name in past if models and name not in models):
        message = f"{dataset} no longer has predictions of {name}."
        yield Finding("model_vanished", "warn", message, f"Check that {name} was retired.", dataset, name)


def steps(
    tonight: Sequence[Value],
    earlier: Sequence[Value],
    perfect: float,
    tolerance: float,
    alpha: float,
    min_n: int,
    least_scales: Mapping[str, float],
    better: Literal["lower", "higher"] | None = None,
    unit: Unit = PLAIN,
) -> Iterator[Finding]:
    """Each model's primary metric against its recent nights' under the same definition.

    A night is noisy by its interval, or by how the recent nights differ among themselves if that is more.
    `least_scales` stand in, by model, for a distance from perfect that is smaller.
    """
    tonight, normal = [now for now in tonight if now.n >= min_n], statistics.NormalDist()
    for now in tonight:
        recent = [night for night in earlier if night.model == now.model and night.n >= min_n][-RECENT:]
        widths = [
            night.high - night.low for night in recent if night.low is not None and night.high is not None
        ]
        if len(widths) < FEWEST_NIGHTS or now.low is None or now.high is None:
            continue
        values = [night.value for night in recent]
        usual, scatter = statistics.median(values), statistics.stdev(values)
        own = (now.value - now.low if now.value > usual else now.high - now.value) / normal.inv_cdf(0.975)
        theirs = statistics.mean(widths) / 2 / normal.inv_cdf(0.975)
        noise = math.sqrt(max(own, scatter) ** 2 + max(theirs, scatter) ** 2 * math.pi / 2 / len(recent))
        critical = normal.inv_cdf(1 - alpha / NIGHTS_PER_ALARM / len(tonight) / 2)
        scale = max(abs(usual - perfect), least_scales[now.model])
        if abs(now.value - usual) > max(critical * noise, tolerance * scale, 1e-9):
            is_worse = abs(now.value - perfect) > abs(usual - perfect)
            if better:  # a measure may pass the value that stands for perfect
                is_worse = (now.value > usual) == (better == "lower")
            direction = "worse" if is_worse else "better"
            digits = unit.within(now.low, now.high).apart(now.value, usual)
            message = (
                f"{now.model}'s {unit.named(now.metric)} on {now.dataset} is "
                f"{digits.interval(now.value, now.low, now.high)}, clearly {direction} than the usual "
                f"{digits.value(usual)} of the last {len(recent)} nights."
            )
            action = "See `boresight history`, and `boresight drift` for what moved."
            yield Finding(
                "metric_step",
                "warn",
                message,
                action,
                now.dataset,
                now.model,
                metric=now.metric,
                value=now.value,
                bound=usual,
            )


def store_damaged(files: Sequence[tuple[dt.date, str, str]]) -> Iterator[Finding]:
    """`files` has the date of each faulty file's run, its path in the store, and what is wrong with it."""
    for date in sorted({file[0] for file in files}):
        own = sorted({f"{path} is {state}" for day, path, state in files if day == date})
        more = f" (one of {len(own)} files with a fault)" if len(own) > 1 else ""
        yield Finding(
            "store_damaged",
            "warn",
            f"The store's file {own[0]}{more}. Whatever needs that file leaves out the run for {date}.",
            f"Restore the file from a backup, replace the run with `boresight run --date {date}`, or delete the "
            "run's folder.",
        )
