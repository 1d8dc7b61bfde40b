"""Has Inspect write logs of its `mockllm` model, on small simulated tasks. It runs in the tools' Python.

python with_inspect.py FOLDER
"""

import json
import random
import sys
from pathlib import Path

from inspect_ai import Epochs, Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import Score, accuracy, includes, match, mean, scorer, stderr
from inspect_ai.solver import generate

RANDOM = random.Random(0)
VALUES = ["C", "I", "P", "N", "yes", "False", True, 0.25, "0.75", "c", "unsure", float("nan")]


def model(name, skill):
    def answer(messages, tools, tool_choice, config):
        if "fragile" in messages[-1].text and RANDOM.random() < 0.15:
            raise RuntimeError("a simulated failure")
        output = ModelOutput.from_content(
            name, RANDOM.choice(["4", "4 or so"]) if RANDOM.random() < skill else "5"
        )
        # With no usage, mockllm fetches a tokenizer.
        output.usage = ModelUsage(input_tokens=9, output_tokens=3, total_tokens=12)
        return output

    return get_model(f"mockllm/{name}", custom_outputs=answer, memoize=False)


@scorer(metrics=[accuracy(), stderr()])
def judge():
    async def score(state, target):
        return Score(value=RANDOM.choice(VALUES))

    return score


@scorer(metrics={"*": [mean()]})
def rubric():
    async def score(state, target):
        return Score(value={"clear": RANDOM.choice(["C", "I"]), "depth": RANDOM.randint(1, 5)})

    return score


def task(name, scorers, **options):
    samples = [
        Sample(f"A {name} question", target="4", id=at, metadata={"topic": ["sums", "facts"][at % 2]})
        for at in range(1, 9)
    ]
    return Task(samples, solver=generate(), scorer=scorers, name=name, **options)


def figures(log):
    for score in log.results.scores:
        name = score.name if score.name == score.scorer else f"{score.scorer}_{score.name}"
        metric = score.metrics.get("accuracy") or score.metrics["mean"]
        # The best of two tries is the chance that any of two passes.
        yield [log.eval.model, log.eval.task, name + ("@2" if score.reducer == "max" else ""), metric.value]


def main(folder: Path) -> None:
    for kind in ("eval", "json"):
        tasks = [
            task("sums", [match(), includes()], epochs=3),
            task("judged", [judge(), rubric()], epochs=2),
            task("fragile", match(), epochs=2, fail_on_error=False),
            task("best", match(), epochs=Epochs(2, "max")),
        ]
        options = {
            "log_dir": str(folder / kind),
            "log_format": kind,
            "display": "none",
            "log_realtime": False,
        }
        logs = eval(tasks, [model("small", 0.4), model("large", 0.8)], **options)
        logs += eval(task("sums", [match(), includes()], epochs=2), model("small", 0.6), **options)  # a rerun
        [stopped] = eval(task("fragile", match(), epochs=6), model("large", 0.8), **options)
        assert stopped.status == "error"
        printed = {(log.eval.model, log.eval.task): list(figures(log)) for log in logs}
        (folder / f"{kind}.printed").write_text(
            json.dumps([row for rows in printed.values() for row in rows])
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
