"""How one dataset's files become staged rows: which input supplies each column, under which alias."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import polars as pl

from ..config import Role
from ..inputs.rules import FileColumn, Rule, Value
from ..inputs.spec import Field, OutputColumn, OutputKind, Part, Reading
from .measures import MeasuresPlan
from .window import Window

ALIASES = {"weight": "weight", "sample_weight": "sample_weight", "group": "grp", "fold": "fold"}
ALIASES |= {"time": "time", "label_time": "label_time", "annotator": "annotator", "tag": "tagset"}
ALIASES |= {"trial": "trial"}
"""Of the keys of `[columns]` that a dataset may do without."""
OUTPUT_KINDS: dict[str, OutputKind] = {
    "prediction": "predicted",
    "score": "score",
    "probability": "score",
    "confidence": "score",
    "rank": "place",
}


@dataclass
class InputPlan:
    fields: dict[str, Field] = field(default_factory=dict)
    readings: list[Reading] = field(default_factory=list)
    where: Rule | None = None
    repeats: bool = False
    """Whether an id rightly has several rows."""
    settled_by: Sequence[OutputColumn] = ()
    """The outputs by which the best of one key's rows stands."""
    shown: dict[str, str] = field(default_factory=dict)
    """The aliases of the columns of `show` that it supplies. They are no fields, so no row is judged by them."""

    def aliases(self, *parts: Part) -> list[str]:
        return [alias for alias, field in self.fields.items() if field.part in parts]

    @property
    def outputs(self) -> list[OutputColumn]:
        return [field.output for field in self.fields.values() if field.output]


@dataclass
class DatasetPlan:
    name: str
    role: Role
    window: Window | None
    column_names: dict[str, list[str]]
    inputs: dict[str, InputPlan] = field(default_factory=dict)
    """Empty where the window has no logs."""
    slots: list[str] = field(default_factory=list)
    """The models, where each has columns of its own."""
    has_id: bool = True
    default_label: str | float | None = None
    """A class or a number. None too where there is no file of labels tonight, since then nobody has looked."""
    names_unlabelled: bool = True
    """Whether the ids of unlabelled examples are wanted as text."""
    late: dict[str, Value] = field(default_factory=dict)
    """Worked out after the join, since they need more than the predictions. `keep` is the dataset's `where`."""
    roots: dict[FileColumn, str] = field(default_factory=dict)
    """The aliases of the columns that those are made of."""
    gaps: list[tuple[str, str]] = field(default_factory=list)
    """A column and a file that lacks it, while other files of the input have it."""
    categorised: pl.DataFrame | None = None
    """The rows of the files of `mistakes --sample` among its tags."""
    only_sheets_weigh: bool = False
    """Whether its `sample_weight` is only in files of `boresight sample`."""
    measures: MeasuresPlan = field(default_factory=MeasuresPlan)

    def layer_of(self, model: str) -> int:
        """What the staged rows that have this model's own columns hold in `model`."""
        slot = self.slots.index(model)
        return next(
            reading.layer for reading in self.inputs["predictions"].readings if slot in reading.outputs
        )

    @property
    def ids_from(self) -> str | None:
        """The input whose ids are kept as text. Labels have them once, and predictions once for each model."""
        if not self.has_id:
            return None
        if self.names_unlabelled or self.default_label is not None:  # a default label has no row
            return "predictions"
        return "labels" if "labels" in self.inputs else "predictions"

    @property
    def labels_from(self) -> str | None:
        """The input that holds the truth."""
        return next((name for name, input in self.inputs.items() if "actual" in input.fields), None)

    @property
    def defaulted_input(self) -> str | None:
        """The input whose absent rows stand for `default_label`. A row that is quarantined is not absent."""
        return (
            self.labels_from if self.default_label is not None and self.labels_from != "predictions" else None
        )

    @property
    def shown(self) -> list[str]:
        """Those of the columns of `show` that it has."""
        return [name for input in self.inputs.values() for name in input.shown]

    @property
    def reviews_name_models(self) -> bool:
        """Whether each row of its reviews is of one model."""
        return "reviews" in self.inputs and any(reading.model for reading in self.inputs["reviews"].readings)

    @property
    def weights(self) -> list[str]:
        """Its columns of weights."""
        return [alias for alias in ("weight", "sample_weight") if alias in self.aliases]

    @property
    def aliases(self) -> set[str]:
        return {alias for input in self.inputs.values() for alias in input.fields} | self.late.keys()
