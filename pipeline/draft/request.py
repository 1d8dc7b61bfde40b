"""What a reader is given: the files of one dataset, and what is known of them."""

from collections.abc import Sequence
from dataclasses import dataclass

from . import names
from .choices import Choices
from .guess import Guess
from .outputs import named
from .sample import Sample, called


@dataclass(frozen=True)
class Request:
    samples: list[Sample]
    role: str
    choices: Choices
    like: Guess | None
    """An earlier dataset, whose task and names are tried first."""
    served: Sequence[Sample] = ()
    """Production's files. A feature is among their columns, and the truth often is not."""

    @property
    def predictions(self) -> Sample:
        """The sample that is likeliest to hold the outputs."""
        return max(self.samples, key=_output_likeness)

    @property
    def others(self) -> list[Sample]:
        return [sample for sample in self.samples if sample is not self.predictions]


def _output_likeness(sample: Sample) -> tuple[bool, ...]:
    return (
        any(column.part in ("prediction", "score") for column in sample),
        any(named(sample)) or called(sample, names.RANKS) is not None,
        sample.side == "outputs",
        sample.side != "truth",
        not called(sample, names.LABELS)
        and not called(sample, names.TAGS)
        and "features" not in names.words(sample.name.rpartition("/")[2]),
    )
