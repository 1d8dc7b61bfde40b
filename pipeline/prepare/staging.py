"""Runs the reading and validation of a dataset's files on the engine."""

import os
from dataclasses import dataclass
from pathlib import Path

from ..engines import Engine
from ..inputs.source import Source
from ..inputs.spec import Job, Staged, Vocabulary
from ..inputs.stage import IDS, stage
from ..plan import DatasetPlan

REMOTE_SIZE = 64e6
EXPANSION = {".parquet": 2.5, ".gz": 5.0, ".xlsx": 5.0}
"""Roughly how much larger than its file a staged input is. It only sets the number of buckets."""


@dataclass(frozen=True)
class StagedDataset:
    """Each input has a folder, with a subfolder for each bucket of ids."""

    plan: DatasetPlan
    folder: Path
    buckets: int
    inputs: dict[str, Staged]

    def discard(self, engine: Engine) -> None:
        engine.discard([self.folder])

    def discard_buckets(self, engine: Engine) -> None:
        """Once they are joined. The ids stay."""
        engine.discard(
            [self.folder / name / str(bucket) for name in self.inputs for bucket in range(self.buckets)]
        )


def stage_dataset(engine: Engine, plan: DatasetPlan, vocabulary: Vocabulary, timezone: str) -> StagedDataset:
    folder = engine.folder / engine.alias("staged")
    folder.mkdir()
    sources = [reading.layout.source for input in plan.inputs.values() for reading in input.readings]
    buckets = engine.buckets(sum(map(_size, sources)))
    jobs = []
    for name, input in plan.inputs.items():
        windows = plan.window.spans if plan.window and name == "predictions" else ()
        shared = (
            input.fields,
            input.where,
            input.repeats,
            name == plan.ids_from,
            windows,
            timezone,
            vocabulary,
        )
        jobs += [Job(n, reading, *shared, folder / name, buckets) for n, reading in enumerate(input.readings)]
        for part, columns in {"ids": IDS, **dict.fromkeys(map(str, range(buckets)), jobs[-1].schema)}.items():
            (folder / name / part).mkdir(parents=True)
            columns.to_frame().write_parquet(folder / name / part / "empty.parquet")
    inputs = {name: Staged() for name in plan.inputs}
    for job, staged in zip(jobs, engine.map(stage, jobs), strict=True):
        inputs[job.folder.name].add(staged)
    return StagedDataset(plan, folder, buckets, inputs)


def _size(source: Source) -> float:
    if source.frame is not None:
        return source.frame.estimated_size()
    size = REMOTE_SIZE if source.is_remote else os.path.getsize(source.location)
    return size * EXPANSION.get(Path(source.location).suffix.lower(), 1.0)
