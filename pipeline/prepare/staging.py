"""Runs the reading and validation of a dataset's files on the engine."""

import functools
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..engines import Engine
from ..inputs.classes import code
from ..inputs.source import Source
from ..inputs.spec import Job, Named, Reading, Staged, Vocabulary
from ..inputs.stage import IDS, KEYS, stage
from ..plan import DatasetPlan
from ..tasks import StagedModel

EXPANSION = {".parquet": 2.5, ".gz": 5.0, ".xlsx": 5.0}
"""Roughly how much larger than its file a staged input is. It only sets the number of buckets."""
POOLED_BYTES = 16e6
"""Small files that are alike share a job, until it has this much to read."""
BYTES_OF_OPENING = {False: 64e3, True: 4e6}
"""What opening a local file, or a remote one, takes as long as reading."""


@dataclass(frozen=True)
class StagedDataset:
    """Each input has a folder, with a subfolder for each bucket of ids."""

    plan: DatasetPlan
    folder: Path
    buckets: int
    inputs: dict[str, Staged]
    timezone: str

    @property
    def model_names(self) -> list[str]:
        return self.plan.slots or list(names_seen([self], "model"))

    @property
    def model_codes(self) -> list[int]:
        """What the staged predictions hold in `model`."""
        if self.plan.slots:
            return sorted({reading.layer for reading in self.plan.inputs["predictions"].readings})
        return sorted(map(code, self.model_names))

    @property
    def about_unlabelled(self) -> int:
        """Roughly how many examples have no label in the files, as far as is known before the join. At least 1."""
        return max(self.inputs["predictions"].outcomes["staged"] - names_seen([self], "label").total(), 1)

    def models(self, names: Sequence[str]) -> list[StagedModel]:
        """Those that it has of the project's models, which are numbered by their place in `names`."""
        found, slots, outputs = self.model_names, self.plan.slots, self.plan.inputs["predictions"].outputs
        models = []
        for number, name in enumerate(names):
            if name in slots:
                own = [column for column in outputs if column.owner == slots.index(name)]
                models.append(StagedModel(name, number, None, own))
            elif name in found:
                models.append(StagedModel(name, number, code(name) if len(found) > 1 else None, outputs))
        return models

    @property
    def output_names(self) -> set[str]:
        """What the quarantine calls the models' outputs."""
        plan = self.plan.inputs["predictions"]
        aliases = {column.alias for column in plan.outputs}
        values = (
            value for reading in plan.readings for alias, value in reading.values.items() if alias in aliases
        )
        return {"probabilities", *(value.name for value in values)}

    def failures(self, model: str) -> Counter[tuple[str, str]]:
        """The rows of a model that were quarantined for an output, by column and reason."""
        own, outputs = code(model), self.output_names
        return Counter(
            {
                (column, reason): n
                for (owner, column, reason), n in self.inputs["predictions"].faults.items()
                if owner == own and column in outputs
            }
        )

    def valid_rows(self, model: str) -> int:
        return self.inputs["predictions"].names["model", model]

    def discard(self, engine: Engine) -> None:
        engine.discard([self.folder])

    def discard_buckets(self, engine: Engine) -> None:
        """Once they are joined. The ids stay."""
        engine.discard(
            [self.folder / name / str(bucket) for name in self.inputs for bucket in range(self.buckets)]
        )


def names_seen(datasets: Sequence[StagedDataset], wanted: Named) -> Counter[str]:
    """How many staged rows hold each spelling."""
    seen: Counter[str] = Counter()
    # A review may name a model that has no predictions.
    for input in (input for own in datasets for name, input in own.inputs.items() if name != "reviews"):
        seen.update({name: count for (named, name), count in input.names.items() if named == wanted})
    return seen


def stage_dataset(engine: Engine, plan: DatasetPlan, vocabulary: Vocabulary, timezone: str) -> StagedDataset:
    folder = engine.folder / engine.alias("staged")
    folder.mkdir()
    sources = [reading.layout.source for input in plan.inputs.values() for reading in input.readings]
    buckets = engine.buckets(sum(map(_size, sources)))
    jobs: list[Job] = []
    for name, input in plan.inputs.items():
        windows = plan.window.spans if plan.window and name == "predictions" else ()
        job_of = functools.partial(
            Job,
            fields=input.fields,
            where=input.where,
            repeats=input.repeats,
            keeps_ids=name == plan.ids_from,
            keeps_rejected=name == plan.defaulted_input,
            windows=windows,
            timezone=timezone,
            vocabulary=vocabulary,
            folder=folder / name,
            buckets=buckets,
            shown=tuple(input.shown.values()),
        )
        jobs += map(job_of, _pooled(input.readings))
        parts = {"ids": IDS, **dict.fromkeys(map(str, range(buckets)), jobs[-1].schema)}
        if name == plan.defaulted_input:
            parts["rejected"] = KEYS
        if input.shown:
            parts["shown"] = jobs[-1].shown_schema
        for part, columns in parts.items():
            (folder / name / part).mkdir(parents=True)
            columns.to_frame().write_parquet(folder / name / part / "empty.parquet")
    inputs = {name: Staged() for name in plan.inputs}
    for job, staged in zip(jobs, engine.map(stage, jobs), strict=True):
        inputs[job.folder.name].add(staged)
    return StagedDataset(plan, folder, buckets, inputs, timezone)


def _pooled(readings: Sequence[Reading]) -> list[dict[int, Reading]]:
    """The readings of each job, by their numbers."""
    pools: list[dict[int, Reading]] = []
    filling: dict[Hashable, tuple[dict[int, Reading], float]] = {}
    for number, reading in enumerate(readings):
        source, form = reading.layout.source, reading.form
        size = _size(source) + BYTES_OF_OPENING[source.is_remote]
        pool, held = filling.get(form, ({}, 0.0))
        if not pool or held + size > POOLED_BYTES:
            pools.append(pool := {})
            held = 0.0
        pool[number] = reading
        filling[form] = pool, held + size
    return pools


def _size(source: Source) -> float:
    return source.size * EXPANSION.get(Path(source.location).suffix.lower(), 1.0)
