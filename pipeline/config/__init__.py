"""What `boresight.toml` may hold. The descriptions here and in its tables are the config reference."""

import re
import zoneinfo
from pathlib import Path
from typing import Annotated, Literal

from pydantic import (
    Field,
    PrivateAttr,
    ValidationInfo,
    field_validator,
)

from .datasets import INPUTS, ROLES, TRAINING, Columns, Dataset, Formats, Input, Role, as_input
from .judging import Alarms, Check, Cost, Drift, Gate, Measure, Mute, Preference, Target
from .values import Name, Names, Number, Section, overridden

__all__ = [
    "INPUTS",
    "RESERVED_SEGMENTS",
    "ROLES",
    "TRAINING",
    "Alarms",
    "Check",
    "Columns",
    "Config",
    "Cost",
    "Dataset",
    "Drift",
    "Formats",
    "Gate",
    "Input",
    "Measure",
    "Mute",
    "Preference",
    "Role",
    "Section",
    "Target",
    "as_input",
    "overridden",
]

RESERVED_SEGMENTS = ("all", "tag")


def _as_spelled(metric: str, info: ValidationInfo) -> str:
    """A metric's name in lower case, as `[measures]` spells it if it is a measure's."""
    for name in sorted(info.data.get("measures", ()), key=len, reverse=True):
        if found := re.fullmatch(rf"{re.escape(name.lower())}([@^]\d+|_p[\d.]+|_judge|_human)?", metric):
            return f"{name}{found[1] or ''}"
    return metric


class Config(Section):
    """A project: its task, its data and its target."""

    task: Literal["binary", "multiclass", "regression", "retrieval", "scores"]
    """What the models do: `binary`, `multiclass`, `regression`, `retrieval`, or `scores` for graded answers."""
    positive: Name | None = None
    """Binary: the positive class. May be left out for 0/1, true/false and yes/no labels."""
    classes: list[Name] | None = None
    """The classes. Any other label or prediction is then quarantined."""
    class_names: dict[Name, Name] = {}
    """Renames classes in labels, predictions and probability columns, as in `LABEL_1 = "spam"`."""
    missing_labels: Names = []
    """Labels, such as -1, that mean no label."""
    threshold: Number | dict[Name, Number] | None = None
    """Binary, with no prediction column: a score at or above it is positive. One number, or one for each
    model. 0.5 by default for scores in [0, 1]; other scores get only ranking metrics without it."""
    models: Names | None = None
    """Evaluate these models alone. Needed where a column's name is a bare `{model}`."""
    champion: Name | None = None
    """The model that is served now. By default, the one that scored most of production, unless several
    scored all of it."""
    segments: list[Names] = []
    """The columns to slice by. An inner list crosses its columns. Every tag is a slice too."""
    show: Annotated[Names, Field(max_length=20)] = []
    """Columns to show beside an example in lists of mistakes and files to label, such as its text or URL.
    They are cut to 500 characters, or 5,000 for reviewers, and never used as features."""
    store: Name = "results"
    """The folder where results are stored."""
    timezone: Name = "UTC"
    """Where a day begins, and the zone of times that give none."""
    columns: Columns = Columns()
    formats: Formats = Formats()
    derive: dict[Name, Name] = {}
    """New columns, each by a SQL expression."""
    bins: dict[Name, Annotated[list[Number], Field(min_length=1)]] = {}
    """Makes a segment of a numeric column. `age = [18, 65]` gives under 18, 18 to under 65, and 65 or over."""
    tags: dict[Name, Name] = {}
    """Tags by rule, as in `low_res = "width < 200"`. The SQL condition may not use a model's output."""
    datasets: Annotated[dict[Name, Dataset], Field(min_length=1)]
    measures: Annotated[dict[Name, Measure], Field(max_length=50)] = {}
    metric: Target = Target()
    gates: list[Gate] = []
    preferences: list[Preference] = []
    drift: Drift = Drift()
    alarms: Alarms = Alarms()
    checks: list[Check] = []
    mute: list[Mute] = []

    _folder: Path = PrivateAttr(default_factory=Path.cwd)
    _path: Path | None = PrivateAttr(default=None)

    @property
    def path(self) -> Path | None:
        """The file that it was read from, if any."""
        return self._path

    @property
    def folder(self) -> Path:
        """What relative paths start from."""
        return self._folder

    @property
    def all_columns(self) -> list[Columns]:
        """`[columns]`, and each dataset's own."""
        return [self.columns, *(dataset.columns for dataset in self.datasets.values())]

    @property
    def main_production(self) -> str | None:
        """The dataset that new sets are drawn from: the one named for the role, or else the first that has it."""
        names = [name for name in self.datasets if self.role(name) == "production"]
        return "production" if "production" in names else next(iter(names), None)

    def role(self, dataset: str) -> Role:
        return self.datasets[dataset].role or ROLES[ROLES.index(dataset)]

    @field_validator("metric")
    @classmethod
    def _primary_as_spelled(cls, target: Target, info: ValidationInfo) -> Target:
        if not target.primary:
            return target
        return target.model_copy(update={"primary": _as_spelled(target.primary, info)})

    @field_validator("gates")
    @classmethod
    def _gates_as_spelled(cls, gates: list[Gate], info: ValidationInfo) -> list[Gate]:
        return [gate.model_copy(update={"metric": _as_spelled(gate.metric, info)}) for gate in gates]

    @field_validator("timezone")
    @classmethod
    def _is_a_zone(cls, name: str) -> str:
        if name != "UTC" and name not in zoneinfo.available_timezones():
            raise ValueError(f"{name!r} is not a time zone; use an IANA name such as 'Europe/Berlin'")
        return name

    @field_validator("bins")
    @classmethod
    def _edges_rise(cls, bins: dict[str, list[float]]) -> dict[str, list[float]]:
        for column, edges in bins.items():
            if edges != sorted(set(edges)):
                raise ValueError(f"the edges of {column!r} must rise, as in {sorted(set(edges))}")
        return bins

    @field_validator("segments")
    @classmethod
    def _not_reserved(cls, segments: list[list[str]]) -> list[list[str]]:
        for columns in segments:
            if not columns:
                raise ValueError("a crossed segment needs columns; remove the empty list")
            if len(columns) == 1 and columns[0].casefold() in RESERVED_SEGMENTS:
                raise ValueError(f"{columns[0]!r} is reserved; give the column another name under [derive]")
        return segments

    @field_validator("datasets")
    @classmethod
    def _have_roles(cls, datasets: dict[str, Dataset]) -> dict[str, Dataset]:
        for name, dataset in datasets.items():
            if dataset.role is None and name not in ROLES:
                raise ValueError(f'{name!r} needs role = "...", one of {", ".join(ROLES)}')
        return datasets
