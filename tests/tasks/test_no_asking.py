"""Only `pipeline/tasks/` may ask which task it is."""

import ast

import pytest
from boresight.pipeline.tasks import TASKS, Task
from projects import ROOT

CLASSES = {cls.__name__ for task in TASKS.values() for cls in type(task).__mro__} - {"Task", "object"}


def flags_of(task):
    return [name for name in dir(task) if isinstance(getattr(task, name), bool)]


def mentions_a_task(node):
    """By its name or its class, alone or in a collection."""
    match node:
        case ast.Constant(value=value):
            return value in TASKS
        case ast.Name(id=name) | ast.Attribute(value=ast.Name(id="tasks"), attr=name):
            return name in CLASSES
        case ast.Tuple(elts=items) | ast.List(elts=items) | ast.Set(elts=items):
            return any(map(mentions_a_task, items))
        case ast.Subscript(value=ast.Name(id="TASKS"), slice=key):
            return mentions_a_task(key)
    return False


def is_a_task(node):
    """`task`, `plan.task` or `run["task"]`; or the name of one."""
    match node:
        case (
            ast.Name(id="task") | ast.Attribute(attr="task") | ast.Subscript(slice=ast.Constant(value="task"))
        ):
            return True
        case ast.Attribute(attr="name", value=owner):
            return is_a_task(owner)
    return False


def asks(node):
    match node:
        case ast.Compare(left=left, comparators=others):
            in_a_constant = is_a_task(left) and isinstance(others[0], ast.Name) and others[0].id.isupper()
            return in_a_constant or any(map(mentions_a_task, [left, *others]))
        case ast.Call(func=ast.Name(id="isinstance" | "type" | "hasattr"), args=args):
            return is_a_task(args[0]) or any(map(mentions_a_task, args))
        case ast.Match(subject=subject):
            return is_a_task(subject)
    return False


def questions(source):
    return [node.lineno for node in ast.walk(ast.parse(source)) if asks(node)]


def test_no_code_outside_the_tasks_asks():
    paths = [path for top in ("pipeline", "checks", "sql") for path in (ROOT / top).rglob("*.py")]
    outside = [path for path in paths if not path.is_relative_to(ROOT / "pipeline" / "tasks")]
    assert outside
    assert not [f"{path}:{line}" for path in outside for line in questions(path.read_text(encoding="utf-8"))]


@pytest.mark.parametrize("name", TASKS)
def test_a_task_has_no_flags_to_branch_on(name):
    assert not flags_of(TASKS[name])


def test_a_flag_is_noticed():
    class Flagged(Task):
        is_graded = True
        schema = TASKS["binary"].schema

        @property
        def is_ranked(self):
            return False

    assert flags_of(Flagged()) == ["is_graded", "is_ranked"]


@pytest.mark.parametrize(
    "source",
    [
        'night.run["task"] == "binary"',
        'kind in ("regression", "retrieval")',
        "plan.task.name in RANKING",
        'plan.task is TASKS["retrieval"]',
        "isinstance(examples.task, cls)",
        "isinstance(thing, tasks.Classification)",
        "match config.task:\n    case _: pass",
    ],
)
def test_each_way_of_asking_is_noticed(source):
    assert questions(source) == [1]
