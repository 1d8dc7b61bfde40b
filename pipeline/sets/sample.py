"""`sample`: the examples whose labels would tell the most, with the weights that keep metrics unbiased."""

import datetime as dt
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from .. import flow
from ..config import Config
from ..engines import Settings
from ..errors import BoresightError, listing, suggestion
from ..measure.allocation import Aim, Allocation, allocate
from ..measure.tallies import Rows
from ..plan.sheets import COPIED, Mark, short_code, source_code
from ..prepare import Examples, Model
from ..steps.models.fairness import label_bias
from ..steps.night import Night
from ..tally.sample import Sample, sample_of
from ..tally.traffic import traffic_of
from .files import append_csv, refuse_to_replace, written_aside
from .sample_file import sheet_of
from .to_review import ToReview, draw_reviews

POOL = 1_000_000
GUIDING = (100, 100_000)
"""The fewest and the most labels that are learned from."""


@dataclass(frozen=True)
class Sampled:
    dataset: str
    date: dt.date | None
    """None where the dataset has no window."""
    models: list[str]
    metric: str
    examples: int
    to_label: int
    kept: int
    """The labels from elsewhere that the file repeats."""
    has_groups: bool
    guide: str | None
    """The dataset whose labels were learned from."""
    half_width: float | None
    at_random: float | None
    at_worst: float | None
    to_fill: list[str]
    formulas: int


def sample(
    config: Config,
    size: int,
    out: Path,
    *,
    compare: Sequence[str] = (),
    dataset: str | None = None,
    seed: int = 0,
    date: dt.date | None = None,
    settings: Settings | None = None,
    progress: flow.Progress = lambda step: None,
) -> Sampled | ToReview:
    """Writes `size` unlabelled examples to `out`, to be filled in and named as the dataset's `labels`.

    A task without labels gets answers to review instead.
    """
    if out.suffix.lower() != ".csv":
        raise BoresightError(f"The sample is a CSV file, so --out must end in .csv, and {out} does not.")
    refuse_to_replace(out.parent, [out.name])
    with flow.opened(config, date, settings or Settings(), progress) as night:
        progress("Drawing")
        examples = _dataset(night, dataset)
        models = _models(night, examples, compare)
        if not night.plan.task.label:
            return draw_reviews(
                night, examples, models if compare else [*examples.models.values()], size, seed, out
            )
        pool, kept = _pool(examples, models)
        guide = _guide(night, models)
        free = ~pool.frame["measurable"].to_numpy()
        in_pool = examples.n - kept.height
        aims = aims_of(night, pool, models, guide)
        allocation = allocate(night.primary, aims, free, size, in_pool / len(free))
        window = night.plan.datasets[examples.name].window
        source = source_code(examples.n, window)
        drawn = _drawn(pool, allocation, np.random.default_rng(seed), in_pool, source)
        sheet, to_fill = sheet_of(night, examples, drawn, kept)
    with written_aside(out.parent) as scratch:
        formulas = append_csv(sheet, scratch / out.name)

    def of_all(half_width: float | None) -> float | None:
        """The draw's forecast, with the noise of the labels that stand for themselves."""
        if not half_width or not allocation.at_random:
            return None
        of_kept = allocation.at_random * math.sqrt(drawn.height * kept.height)
        return math.hypot(half_width * in_pool, of_kept) / examples.n

    return Sampled(
        dataset=examples.name,
        date=night.date if window else None,
        models=[model.name for model in models],
        metric=night.primary.name,
        examples=examples.n,
        to_label=drawn.height,
        kept=kept.height,
        has_groups=examples.has_groups,
        guide=guide.name if guide else None,
        half_width=of_all(allocation.half_width),
        at_random=of_all(allocation.at_random),
        at_worst=of_all(allocation.at_worst),
        to_fill=to_fill,
        formulas=formulas,
    )


def _dataset(night: Night, name: str | None) -> Examples:
    config = night.config
    name = (
        name
        or config.main_production
        or (night.reference.name if night.reference else next(iter(config.datasets)))
    )
    if name not in config.datasets:
        raise BoresightError(
            f"There is no dataset {name!r}.{suggestion(name, config.datasets)} "
            f"The datasets: {listing(config.datasets)}."
        )
    if name not in night.datasets:
        raise BoresightError(
            f"Dataset {name!r} has no examples for {night.date}. Pass a --date that has logs, or raise window_days."
        )
    examples = night.datasets[name]
    if night.plan.task.label and examples.n_labelled == examples.n:
        raise BoresightError(
            f"Every example of {name!r} has a label. Add predictions of new examples to it, or pass another --dataset."
        )
    if examples.ids is None:
        raise BoresightError(
            f"The examples of {name!r} have no ids, so labels could not find them again. Log an id with each "
            "prediction, and name it with id under [columns]."
        )
    return examples


def _models(night: Night, examples: Examples, compare: Sequence[str]) -> list[Model]:
    """The two to compare; or else the champion, or the model that scored the most."""
    if len(set(compare)) < len(compare):
        raise BoresightError("--compare needs two different models.")
    for name in compare:
        if name not in examples.models:
            raise BoresightError(
                f"The model {name!r} has scored no example of {examples.name!r}.{suggestion(name, examples.models)} "
                f"Those that have: {listing(examples.models)}."
            )
    usual = max(examples.models.values(), key=lambda model: (model.name == night.champion, model.n))
    return [examples.models[name] for name in compare] or [usual]


def _pool(examples: Examples, models: Sequence[Model]) -> tuple[Sample, pl.DataFrame]:
    """The examples that the draw stands for, and apart from them, those with a label that no draw chose."""
    is_kept = pl.col("measurable")
    if examples.draws:
        is_kept &= pl.col("stratum").fill_null(COPIED).str.strip_chars() == COPIED
    plain = replace(examples, features=())
    labelled = sample_of(plain, [], features=True)
    if labelled.rate < 1:
        raise BoresightError(
            f"{examples.name!r} has {examples.n_labelled:,} labels: too many to add a sample to."
        )
    pool = sample_of(plain, models, features=True, labelled=False, most=POOL).where(~is_kept)
    if pool.frame["measurable"].all():
        raise BoresightError(f"Too few examples of {examples.name!r} lack a label to draw from.")
    return pool, labelled.frame.filter(is_kept)


def _guide(night: Night, models: Sequence[Model]) -> Examples | None:
    """The labelled set that shows best how the models' outputs go with their mistakes."""
    for examples in sorted(night.held_out, key=lambda examples: examples is not night.reference):
        own = [examples.models.get(model.name) for model in models]
        can_tell = all(model and not model.lacks(night.primary) for model in own)
        if can_tell and examples.n_labelled >= GUIDING[0] and not label_bias(night, examples):
            return examples
    return None


def aims_of(night: Night, pool: Sample, models: Sequence[Model], guide: Examples | None) -> list[Aim]:
    """Arms share no examples, so each is measured by itself."""
    are_arms = len(models) > 1 and traffic_of(pool.examples).are_arms(*(model.name for model in models))
    aims = []
    for together in [[model] for model in models] if are_arms else [list(models)]:
        scored = pool.frame.select(
            pl.all_horizontal(model.column("scored") for model in together)
        ).to_series()
        if not scored.any():
            raise BoresightError(f"Every example that {together[0].name!r} scored has a label.")
        rows = [_rows(pool.where(scored), model, "h") for model in together]
        aims.append(Aim(scored.to_numpy(), rows, _labelled_rows(night, guide, together) if guide else []))
    return aims


def _labelled_rows(night: Night, guide: Examples, models: Sequence[Model]) -> list[Rows]:
    seen = replace(guide.seen_by(night.primary), features=())
    own = [seen.models[model.name] for model in models]
    found = sample_of(seen, own, [night.primary], features=True, most=GUIDING[1]).scored_by(*own)
    return [_rows(found, model, "w") for model in own] if found.frame.height else []


def _rows(found: Sample, model: Model, weight: str) -> Rows:
    rows, harm = found.rows(model), found.frame["h"].to_numpy()
    return replace(rows, w=found.frame[weight].to_numpy(), columns={**rows.columns, "harm": harm})


def _drawn(
    pool: Sample, allocation: Allocation, random: np.random.Generator, n: int, source: str
) -> pl.DataFrame:
    """The chosen rows, with their `sample_weight` and `stratum`. The pool stands for `n` examples."""
    free = ~pool.frame["measurable"].to_numpy()
    chosen = np.flatnonzero(free)[replace(allocation, stratum=allocation.stratum[free]).draw(random)]
    rows, stratum = pool.frame[chosen], allocation.stratum[chosen]
    weights = allocation.weights * n / len(free)
    draw = f"{source}-{short_code(rows['k1'].to_numpy().tobytes())}"
    marks = [
        str(Mark(draw, number + 1, int(labels), round(labels * weight)))
        for number, (labels, weight) in enumerate(zip(allocation.labels, weights, strict=True))
    ]
    return rows.with_columns(
        sample_weight=pl.Series(weights[stratum]).round_sig_figs(9), stratum=pl.Series(marks).gather(stratum)
    )
