"""What differs between tasks, a module for each. Other code calls a Task, and never asks which one it is."""

from .base import Joining, Table, Task, WrittenOutput
from .binary import Binary
from .model import LONE_MODEL, JoinedModel, Model, StagedModel
from .multiclass import Multiclass
from .regression import Regression
from .retrieval import Retrieval
from .scores import Scores

__all__ = [
    "LONE_MODEL",
    "TASKS",
    "JoinedModel",
    "Joining",
    "Model",
    "StagedModel",
    "Table",
    "Task",
    "WrittenOutput",
]

TASKS: dict[str, Task] = {
    task.name: task for task in (Binary(), Multiclass(), Regression(), Retrieval(), Scores())
}
