"""Has lm-evaluation-harness write logs of its `dummy` model, on small simulated tasks. It runs in the tools' Python.

python with_lm_eval.py FOLDER
"""

import json
import sys
from pathlib import Path

from lm_eval import simple_evaluate
from lm_eval.loggers import EvaluationTracker
from lm_eval.tasks import TaskManager

CHOICE = {"output_type": "multiple_choice", "doc_to_choice": "choices", "doc_to_target": "gold"}
FILTERS = [
    {"name": "strict", "filter": [{"function": "take_first"}]},
    {"name": "loud", "filter": [{"function": "uppercase"}, {"function": "take_first"}]},
]
TASKS = {
    "quiz": CHOICE | {"metric_list": [{"metric": "acc"}, {"metric": "acc_norm"}]},
    "quiz_two": CHOICE | {"metric_list": [{"metric": "acc"}, {"metric": "f1"}]},
    "echo": {"filter_list": FILTERS, "metric_list": [{"metric": "exact_match"}]},
    "translate": {"metric_list": [{"metric": "bleu"}, {"metric": "exact_match"}]},
    "cloze": {"output_type": "loglikelihood", "metric_list": [{"metric": "perplexity"}, {"metric": "acc"}]},
    "prose": {
        "output_type": "loglikelihood_rolling",
        "metric_list": [{"metric": "word_perplexity"}, {"metric": "bits_per_byte"}],
    },
}
RUNS = [("org/small", TASKS), ("org/large", TASKS), ("org/small", ["quiz"])]
"""The last is a rerun of one task, with another seed."""


def figures(model, task, results):
    for key, value in results.items():
        metric, _, filter = key.partition(",")
        if filter and not metric.endswith("_stderr"):
            yield [model, f"{task},{filter}", metric, value]


def main(folder: Path) -> None:
    tasks = folder / "tasks"
    tasks.mkdir(parents=True)
    for number, (name, own) in enumerate(TASKS.items()):
        documents = [
            {
                "question": f"Question {at}?",
                "choices": ["a", "a longer one"],
                "gold": at % 2,
                "answer": ["lol", "LOL", "lol", "no", "no way"][at % 5],
            }
            for at in range(40 + 3 * number)
        ]
        data = tasks / f"{name}.jsonl"
        data.write_text("\n".join(map(json.dumps, documents)))
        task = {
            "task": name,
            "dataset_path": "json",
            "dataset_kwargs": {"data_files": {"test": str(data)}},
            "test_split": "test",
            "output_type": "generate_until",
            "doc_to_text": "question",
            "doc_to_target": "answer",
        }
        (tasks / f"{name}.yaml").write_text(json.dumps(task | own))
    manager = TaskManager(include_path=str(tasks), include_defaults=False)
    printed = {}
    for seed, (model, names) in enumerate(RUNS):
        # As `lm_eval --log_samples` does, but with a short bootstrap, for which the command has no flag.
        tracker = EvaluationTracker(output_path=str(folder / "logs"))
        results = simple_evaluate(
            "dummy",
            {"pretrained": model},
            list(names),
            task_manager=manager,
            evaluation_tracker=tracker,
            random_seed=seed,
            bootstrap_iters=2,
        )
        samples = results.pop("samples")
        tracker.save_results_aggregated(results, samples)
        for name in names:
            tracker.save_results_samples(name, samples[name])
        printed |= {(model, name): list(figures(model, name, results["results"][name])) for name in names}
    (folder / "logs.printed").write_text(json.dumps([row for rows in printed.values() for row in rows]))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
