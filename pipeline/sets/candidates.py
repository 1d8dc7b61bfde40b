"""The examples that new sets may be drawn from, what each would cost, and which set it may go to."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum

import polars as pl

from ..errors import BoresightError
from ..prepare import Examples
from ..steps.models.fairness import label_bias
from ..steps.night import Night
from ..steps.sets.sides import Side
from ..tally.sample import Sample, sample_of

KEY = ["k1", "k2"]
SAMPLED = 100_000
"""Of each dataset, or ten for each example of a new set if that is more."""


class Price(IntEnum):
    """The order in which a stratum takes its candidates."""

    LABELLED_PRODUCTION = 0
    OLD = 1
    SPARE = 2
    """An old test example, for dev."""
    DRAWN = 3


@dataclass(frozen=True)
class Candidates:
    rows: pl.DataFrame
    """A sample's columns, a row per id, with `source`, `price`, `needs_label`, and `side`: dev, test or null."""
    sources: dict[str, Examples]
    production: Sample
    """Its `s` is what each row counts for in production's mix."""
    old: list[Sample]
    """The labelled examples of the sets that are replaced."""
    barred: int
    """Examples that share an id or a group with train."""


def candidates_of(night: Night, size: int, reuse: bool) -> Candidates:
    """Samples production and, if `reuse`, the old dev and test sets, for new sets of `size` examples each."""

    def sampled(examples: Examples, labelled: bool) -> Sample:
        models, most = list(examples.models.values()), max(SAMPLED, 10 * size)
        return sample_of(examples, models, features=True, labelled=labelled, most=most)

    if night.plan.task.label:  # it is labels that are reused or asked for, whatever the primary metric
        night = replace(night, plan=replace(night.plan, primary=night.metric(night.plan.task.primary)))
    production = _production(night)
    side = Side(night, production)
    target = sampled(production, labelled=side.population.labelled)
    if side.population.weighted:
        target = target.where(pl.col("s") > 0)
    else:  # its `sample_weight` speaks only of which examples got a label
        target = replace(target, frame=target.frame.with_columns(b=pl.col("harm"), s=1.0))
    replaced = [examples for role in ("dev", "test") for examples in night.with_role(role)[:1]]
    old = [sampled(examples, labelled=True) for examples in replaced]
    complete = not _lacks_tags(night, production)
    parts = [_offered(sample, Price.OLD) for sample in old if reuse]
    measured = night.datasets.get(production.name)
    if measured and measured.n_labelled and complete and _labels_are_fair(night, production):
        parts.insert(0, _offered(sampled(measured, labelled=True), Price.LABELLED_PRODUCTION))
    drawn = _offered(target, Price.DRAWN).with_columns(needs_label=pl.col("needs_label") | (not complete))
    rows = pl.concat([*parts, drawn], how="diagonal_relaxed").filter(pl.col("s") > 0)
    rows = rows.unique(KEY, keep="first", maintain_order=True)
    in_train = _held_by(rows, [*night.with_role("train"), *night.with_role("train_dev")])
    # With no dev set, models were chosen on test. So it counts as dev, and stays out of the new test set.
    tuned_on = _held_by(rows, night.with_role("dev") or replaced)
    tested_on = _held_by(rows, night.with_role("test"))
    goes_to = pl.when(tuned_on).then(pl.lit("dev")).when(tested_on).then(pl.lit("test"))
    sources = {sample.examples.name: sample.examples for sample in (*old, target)}
    return Candidates(
        rows.with_columns(side=goes_to).filter(~in_train), sources, target, old, int(in_train.sum())
    )


def _production(night: Night) -> Examples:
    name = night.config.main_production
    if not name:
        raise BoresightError(
            "resample draws sets that match production, and the config has no such dataset. Add "
            "[datasets.production], or use `boresight split` to divide the examples that you have."
        )
    if name not in night.fresh:
        raise BoresightError(
            f"Dataset {name!r} has no examples for {night.date}. Pass a --date that has logs, or raise window_days."
        )
    return night.fresh[name]


def _offered(sample: Sample, price: Price) -> pl.DataFrame:
    """New sets have strata of their own, so those of `boresight sample` are left behind."""
    return sample.frame.drop("stratum", strict=False).with_columns(
        source=pl.lit(sample.examples.name), price=pl.lit(int(price)), needs_label=~pl.col("measurable")
    )


def _lacks_tags(night: Night, production: Examples) -> bool:
    """Whether a weighted tag comes from files that production lacks, so that its examples need tagging too."""
    weighted = (alias for name, alias in production.tags.items() if production.weights.get(name, 1) != 1)
    from_files = any(alias in night.prepared.names.tagsets.columns for alias in weighted)
    return from_files and "tagset" not in production.has


def _labels_are_fair(night: Night, production: Examples) -> bool:
    """Whether the labelled examples are like the rest. If not, production is drawn without regard to labels."""
    return "sample_weight" not in production.has and not label_bias(night, night.datasets[production.name])


def _held_by(rows: pl.DataFrame, datasets: Sequence[Examples]) -> pl.Series:
    """Whether these datasets, whole and not sampled, have each row's id or group."""
    held = pl.repeat(False, rows.height, eager=True)
    for examples in datasets:
        by_group, engine = examples.has_groups and "grp" in rows.columns, examples.engine
        candidates = engine.register(rows.select([*KEY, "grp"] if by_group else KEY))
        found = engine.collect(
            "sets/shared", candidates=candidates, examples=examples.table, by_group=by_group
        )
        marked = rows.select(KEY).join(found.with_columns(held=True), KEY, "left", maintain_order="left")
        held |= marked["held"].is_not_null()
    return held
