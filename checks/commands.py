"""Completes the commands in advice, so that each runs as written from where the run was started."""

import re
import shlex
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from .findings import Action, Advice, Finding, LabelMore
from .sets import rounded_up

COMMAND = r"`boresight ([a-z]+)([^`]*)`"
_READ_THE_INPUTS = ("run", "validate", "resample", "split", "sample")
SAMPLE_SIZES = (300, 100_000)
"""The least and the most labels that advice asks for, where there are so many examples."""
FEWEST_TO_LABEL = 10
NOTHING_TO_DRAW = (
    "Collect new examples for the sets: production has too few, or none, to draw them from. "
    "Then `boresight run` again."
)


def draws_reviews(dataset: str, size: int) -> str:
    """A sentence to follow advice that asks for so many reviews of each model."""
    words = ["--size", str(max(size, FEWEST_TO_LABEL)), "--dataset", dataset]
    return f"`boresight sample {shlex.join(words)}` draws them."


class Stock(NamedTuple):
    """What a dataset has for `sample` to draw from."""

    labelled: int
    unlabelled: int
    models: Collection[str]


@dataclass(frozen=True)
class Commands:
    """The options that lead back to one run. Each is None where its default does."""

    config: str | None = None
    store: str | None = None
    date: str | None = None
    """For the commands that read the inputs, whose default is yesterday."""
    stored_date: str | None = None
    """For those that read the store, whose default is its newest date."""
    new_sets: str = "new-sets"
    new_split: str = "split.csv"
    new_sample: str = "sample.csv"
    """These three do not exist yet."""
    size: int = 1000
    most: int = 100_000
    """The usual size of a new set, and the largest that production can fill."""
    stocks: Mapping[str, Stock] = field(default_factory=dict)
    """By dataset. Empty where the task has no labels."""
    production: str | None = None
    needs_reviews: bool = False
    """Whether the primary metric rests on people's reviews, which are then the labels to ask for."""
    reviewable: Collection[str] = ()
    """The datasets whose answers `sample` can draw for those reviews."""

    def spelled(self, advice: Advice) -> str:
        if isinstance(advice, LabelMore):
            return self._labelling(advice)
        action = advice if isinstance(advice, Action) else Action("resample", advice)
        if isinstance(advice, Action) and advice.command == "resample" and not self.most:
            return self.spelled(NOTHING_TO_DRAW)
        return re.sub(COMMAND, lambda found: self._completed(found[1], found[2], action), action.words)

    def completed(self, finding: Finding) -> Finding:
        return replace(finding, action=self.spelled(finding.action)) if finding.action else finding

    def _labelling(self, advice: LabelMore) -> str:
        """Of the dataset itself; or where all of that is labelled, of production; or else of examples yet to come."""
        wanted, own = advice.dataset, self.stocks.get(advice.dataset)
        size = advice.size or rounded_up(advice.times * (own.labelled if own else 0))
        size = min(max(size, SAMPLE_SIZES[0]), SAMPLE_SIZES[1])
        if self.needs_reviews:
            drawing = self.spelled(draws_reviews(wanted, size)) if wanted in self.reviewable else ""
            told = (
                f"Have people review more graded outputs of {wanted}, chosen at random, and add their values to its "
                "`reviews`; where all are reviewed, add examples."
            )
            return " ".join(filter(None, [told, drawing, advice.aside]))
        dataset = next((name for name in (wanted, self.production) if name and self._has(name, advice)), None)
        if not dataset and advice.otherwise and self.most > advice.present:
            return self.spelled(advice.otherwise)
        if not self.stocks:
            return f"Add more graded examples to {wanted}. {advice.aside}".strip()
        if dataset:
            size = min(size, self.stocks[dataset].unlabelled)
        words = ["--size", str(max(size, FEWEST_TO_LABEL))]
        if advice.compare:
            words += ["--compare", *advice.compare]
        if (dataset or wanted) != self.production:
            words += ["--dataset", dataset or wanted]
        command = (
            f"`boresight sample {shlex.join([*words, '--out', self.new_sample, *self._options('sample')])}`"
        )
        which = "those that best tell the two apart" if advice.compare else "them"
        if dataset == wanted:
            told = f"Label more examples of {wanted}: {command} chooses {which}."
        elif dataset:
            told = f"{wanted} has no more examples to label, so label some of {dataset}: {command} chooses {which}."
        else:
            told = f"Add predictions of new examples to {wanted}, with ids, and label some: {command} chooses {which}."
        return f"{told} {advice.aside}".strip()

    def _has(self, dataset: str, advice: LabelMore) -> bool:
        stock = self.stocks.get(dataset)
        return bool(stock and stock.unlabelled and all(model in stock.models for model in advice.compare))

    def _completed(self, name: str, given: str, action: Action) -> str:
        words = []
        if name == "resample":
            size = min(action.size or self.size, self.most or self.size)
            words += ["--size", str(size), "--out", self.new_sets]
            if not action.reuse:
                words.append("--no-reuse")
        elif name == "split":
            words += ["--out", self.new_split]
        elif name == "sample":
            words += ["--out", self.new_sample]
        words += self._options(name, given)
        return f"`boresight {name}{given} {shlex.join(words)}`" if words else f"`boresight {name}{given}`"

    def _options(self, name: str, given: str = "") -> list[str]:
        options = {"--config": self.config}
        if name == "run" or name not in _READ_THE_INPUTS:
            options["--store"] = self.store
        if "--from" not in given and "--date" not in given:
            options["--date"] = self.date if name in _READ_THE_INPUTS else self.stored_date
        return [word for flag, value in options.items() if value for word in (flag, value)]
