"""What differs between tasks. Other code asks a Task what it has, never which one it is."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Task:
    name: str
    primary: str
    """The default primary metric."""
    label: str
    """The key of `[columns]` that holds the truth."""
    label_kind: Literal["class", "number"]
    outputs: tuple[str, ...]
    """The keys of `[columns]` that a model's output may sit in."""
    loss: str
    """The metric whose value on one example says how bad that example is, where the primary one cannot."""
    overall: tuple[str, ...]
    """The metrics of overall quality, which are expected to agree on the best model."""
    has_positive: bool = False
    """One class is the positive one, and a score speaks of it."""
    ranks_items: bool = False
    """An example is a query, and its rows are items."""

    @property
    def has_classes(self) -> bool:
        return self.label_kind == "class"

    @property
    def predicts_numbers(self) -> bool:
        return self.label_kind == "number" and not self.ranks_items


_TASKS = (
    Task(
        name="binary",
        primary="error",
        label="label",
        label_kind="class",
        outputs=("prediction", "score", "probability"),
        loss="cost",
        overall=("error", "cost", "f1", "mcc", "auc", "average_precision", "log_loss"),
        has_positive=True,
    ),
    Task(
        name="multiclass",
        primary="error",
        label="label",
        label_kind="class",
        outputs=("prediction", "probability"),
        loss="cost",
        overall=("error", "cost", "macro_f1", "mcc", "macro_auc", "log_loss"),
    ),
    Task(
        name="regression",
        primary="mse",
        label="label",
        label_kind="number",
        outputs=("prediction",),
        loss="mse",
        overall=("mse", "mae", "mape"),
    ),
    Task(
        name="retrieval",
        primary="map",
        label="relevance",
        label_kind="number",
        outputs=("score", "rank"),
        loss="map",
        overall=("map", "mrr"),
        ranks_items=True,
    ),
)
TASKS = {task.name: task for task in _TASKS}
