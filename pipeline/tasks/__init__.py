"""What differs between tasks, a module for each. Other code calls a Task, and never asks which one it is."""

from .base import Task
from .classification import Binary, Multiclass
from .model import LONE_MODEL, Model
from .regression import Regression
from .retrieval import Retrieval

__all__ = ["LONE_MODEL", "TASKS", "Model", "Task"]

TASKS: dict[str, Task] = {task.name: task for task in (Binary(), Multiclass(), Regression(), Retrieval())}
