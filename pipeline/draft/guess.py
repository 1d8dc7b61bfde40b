"""One way to read the files of a dataset."""

import itertools
from dataclasses import dataclass, field

from ..errors import BoresightError, listing
from ..inputs.read import fold
from . import names
from .measures import GuessedMeasure
from .outputs import Outputs
from .sample import Sample, SampledColumn, called


@dataclass(frozen=True)
class Doubt:
    """What trying a reading on the sampled rows showed to be amiss."""

    text: str
    may_be_right: bool = False
    """Whether the reading is drafted all the same, if no other passes: a model may be perfect, or useless."""


@dataclass
class Guess:
    task: str
    inputs: dict[str, list[Sample]]
    columns: dict[str, str | list[str]]
    """What `[columns]` would say."""
    outputs: Outputs = field(default_factory=Outputs)
    models: list[str] = field(default_factory=list)
    """Empty unless the config must list them."""
    file_per_model: bool = False
    class_names: dict[str, str] = field(default_factory=dict)
    missing_labels: list[str] = field(default_factory=list)
    default_label: int | None = None
    where: str | None = None
    measures: list[GuessedMeasure] = field(default_factory=list)
    derive: dict[str, str] = field(default_factory=dict)
    segments: list[list[str]] = field(default_factory=list)
    """Those that the reading itself calls for. An inner list crosses its columns."""
    show: list[str] = field(default_factory=list)
    arm: str | None = None
    """A column that may name the model of an A/B test."""
    is_last_resort: bool = False
    """Whether it rests on so little that a reading with a doubt, which may be right, comes first."""
    doubt: Doubt | None = None
    notes: list[str] = field(default_factory=list)
    """What the user must check, since it rests on the values alone."""

    @property
    def samples(self) -> list[Sample]:
        return list(itertools.chain(*self.inputs.values()))

    @property
    def spare(self) -> list[SampledColumn]:
        """The columns that have no part yet."""
        given = (
            name for value in self.columns.values() for name in ([value] if isinstance(value, str) else value)
        )
        taken = {*map(fold, given), *(fold(column.name) for column in self.outputs.columns)}
        taken |= {fold(name) for measure in self.measures for name in measure.columns}
        taken |= {fold(name) for name in [*self.show, self.arm] if name}
        # A column of the predictions wins, since only its rows are those of the outputs.
        columns: dict[str, SampledColumn] = {}
        for column in itertools.chain(*self.samples):
            columns.setdefault(fold(column.name), column)
        return [column for folded, column in columns.items() if folded not in taken]

    def add(self, samples: list[Sample], label: str | None) -> None:
        """Adds each sample to the inputs, as labels, tags or features."""
        for sample in samples:
            if label and sample.has([label]):
                input = "labels"
            elif called(sample, names.TAGS):
                input = "tags"
            else:
                input = "features"
            self.inputs.setdefault(input, []).append(sample)
        if tag := called(self.spare, names.TAGS):
            self.columns["tag"] = tag.name


def unclear(samples: list[Sample], what: str, fix: str) -> BoresightError:
    held = "; ".join(f"{sample.name} has {listing(sample.layouts[0].columns)}" for sample in samples)
    return BoresightError(f"Cannot tell {what}. {held}. {fix}, or write the config by hand.")
