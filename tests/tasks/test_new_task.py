"""A task that has no label needs only a class of its own."""

import polars as pl
import pytest
from boresight.checks.valid_rows import EVERY_TASK, Expect
from boresight.pipeline import load_config, run
from boresight.pipeline.measure.means import Mean
from boresight.pipeline.tasks import TASKS, Task
from boresight.sql import Snippet
from projects import DATE, outcomes, value

GRADE = Mean(
    name="grade", about="", formula="", tasks=("graded",), better="higher", needs="ranking", term="score{m}"
)


class Graded(Task):
    name = "graded"
    schema = EVERY_TASK | {"score": Expect("probability", "from each model")}
    label = None
    measurable = Snippet("true")
    primary = loss = "grade"
    overall = ("grade",)

    def metrics(self, cutoffs=()):
        return [GRADE]

    def metric(self, name):
        return GRADE if name == "grade" else None


def test_a_task_without_a_label_is_validated_weighted_and_measured(tmp_path, monkeypatch):
    monkeypatch.setitem(TASKS, "graded", Graded())
    rows = pl.DataFrame(
        {"id": [1, 2, 3, 1, 2], "model": [*"AAABB"], "score": [1, 0.5, 7, 0, 1], "harm": [3, 1, 1, 3, 1]},
        strict=False,
    )
    settings = {
        "task": "regression",
        "columns": {"weight": "harm"},
        "datasets": {"dev": {"predictions": rows}},
    }
    result = run(load_config(settings).model_copy(update={"task": "graded"}), date=DATE, store=tmp_path)
    assert outcomes(result) == {"used": 4, "quarantined": 1}
    assert value(result, "grade", model="A") == pytest.approx((3 * 1 + 0.5) / 4)
    assert value(result, "grade", model="B") == pytest.approx(1 / 4)
