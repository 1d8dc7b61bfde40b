"""What a valid row of input is, for each task, by the keys of `[columns]`. `schemas` has pandera enforce it.

An expectation applies to the files that have its column. A row that breaks one is quarantined.
"""

from collections.abc import Mapping
from typing import Literal, NamedTuple

Holds = Literal[
    "anything", "id", "text", "tags", "time", "class", "number", "weight", "probability", "distribution"
]
"""A `distribution` is a probability for each class, a column each, which add up to 1."""


class Expect(NamedTuple):
    """What a column holds, and on which rows it may not be empty."""

    holds: Holds
    needed: Literal["never", "always", "in a window", "with a label", "from each model"] = "never"
    """`from each model`: a model that gives any output on a row gives all that it ever does, and some model does."""


Schema = Mapping[str, Expect]

NO_CLASS = "is not one of the classes"

ANYTHING = Expect("anything")
IDENTIFIER = Expect("id", needed="always")

EVERY_TASK: Schema = {
    "id": IDENTIFIER,
    "model": IDENTIFIER,
    "weight": Expect("weight", needed="with a label"),
    "sample_weight": Expect("weight", needed="with a label"),
    "group": IDENTIFIER,
    "fold": Expect("text", needed="always"),
    "time": Expect("time", needed="in a window"),
    "label_time": Expect("time"),
    "annotator": Expect("id", needed="with a label"),
    "tag": Expect("tags"),
}

BINARY: Schema = {
    **EVERY_TASK,
    "label": Expect("class"),
    "prediction": Expect("class", needed="from each model"),
    "score": Expect("number", needed="from each model"),
    "probability": Expect("probability", needed="from each model"),
    "confidence": Expect("probability", needed="from each model"),
}

MULTICLASS: Schema = {
    **EVERY_TASK,
    "label": Expect("class"),
    "prediction": Expect("class", needed="from each model"),
    "probability": Expect("distribution", needed="from each model"),
    "confidence": Expect("probability", needed="from each model"),
}

REGRESSION: Schema = {
    **EVERY_TASK,
    "label": Expect("number"),
    "prediction": Expect("number", needed="from each model"),
}

RETRIEVAL: Schema = {
    **EVERY_TASK,
    "query": IDENTIFIER,
    "item": IDENTIFIER,
    "relevance": Expect("number"),
    "score": Expect("number", needed="from each model"),
    "rank": Expect("number", needed="from each model"),
}

SCORES: Schema = {**EVERY_TASK, "trial": IDENTIFIER}
