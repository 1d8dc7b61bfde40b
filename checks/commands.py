"""Completes the commands in advice, so that each runs as written from where the run was started."""

import re
import shlex
from dataclasses import dataclass, replace

from .findings import Action, Finding

COMMAND = r"`boresight ([a-z]+)([^`]*)`"
_READ_THE_INPUTS = ("run", "validate", "resample", "split")
NOTHING_TO_DRAW = (
    "Collect and label new examples for the sets: production has too few, or none, to draw them from. "
    "Then `boresight run` again."
)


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
    """These two do not exist yet."""
    size: int = 1000
    most: int = 100_000
    """The usual size of a new set, and the largest that production can fill."""

    def spelled(self, advice: Action | str) -> str:
        action = advice if isinstance(advice, Action) else Action("resample", advice)
        if isinstance(advice, Action) and advice.command == "resample" and not self.most:
            return self.spelled(NOTHING_TO_DRAW)
        return re.sub(COMMAND, lambda found: self._completed(found[1], found[2], action), action.words)

    def completed(self, finding: Finding) -> Finding:
        return replace(finding, action=self.spelled(finding.action)) if finding.action else finding

    def _completed(self, name: str, given: str, action: Action) -> str:
        words = []
        if name == "resample":
            size = min(action.size or self.size, self.most or self.size)
            words += ["--size", str(size), "--out", self.new_sets]
            if not action.reuse:
                words.append("--no-reuse")
        elif name == "split":
            words += ["--out", self.new_split]
        options = {"--config": self.config}
        if name == "run" or name not in _READ_THE_INPUTS:
            options["--store"] = self.store
        if "--from" not in given:
            options["--date"] = self.date if name in _READ_THE_INPUTS else self.stored_date
        for flag, value in options.items():
            if value:
                words += [flag, value]
        return f"`boresight {name}{given} {shlex.join(words)}`" if words else f"`boresight {name}{given}`"
