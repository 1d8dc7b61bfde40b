"""Simulated logs, in the shapes that the real harnesses write, as `benchmarks/harnesses` shows."""

import json
import sys
from pathlib import Path

if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile


def lm_eval(
    model,
    tasks,
    *,
    day=1,
    folder="logs",
    arguments=None,
    limit=None,
    shots=0,
    printed=None,
    aggregations=None,
):
    """`tasks` has, by task, by filter and by metric, each document's value. The figures are means unless `printed`."""
    place, time = Path(folder, model.replace("/", "__")), f"2026-03-{day:02}T10-00-00.123456"
    place.mkdir(parents=True, exist_ok=True)
    results = {}
    for task, filters in tasks.items():
        lines, results[task] = [], {"alias": task, "sample_len": 4}
        for filter, metrics in filters.items():
            for number, values in enumerate(zip(*metrics.values(), strict=True)):
                line = {
                    "doc_id": number,
                    "doc": {"question": f"Question {number}?", "subject": ["law", "art"][number % 2]},
                    "target": "1",
                    "arguments": {"gen_args_0": {"arg_0": f"Question {number}?", "arg_1": " a"}},
                    "resps": [[["-0.5", "False"]]],
                    "filtered_resps": [["-0.5", "False"]],
                    "filter": filter,
                    "metrics": list(metrics),
                    "doc_hash": "a1",
                    "prompt_hash": "b2",
                    "target_hash": "c3",
                }
                lines.append(json.dumps(line | dict(zip(metrics, values, strict=True))) + "\n")
            for metric, values in metrics.items():
                figure = (printed or {}).get(metric) or sum(values) / len(values)
                results[task] |= {f"{metric},{filter}": figure, f"{metric}_stderr,{filter}": 0.1}
        (place / f"samples_{task}_{time}.jsonl").write_text("".join(lines))
    declared = [{"metric": metric, "aggregation": name} for metric, name in (aggregations or {}).items()]
    summary = {
        "results": results,
        "configs": {task: {"task": task, "metric_list": declared} for task in tasks},
        "n-shot": dict.fromkeys(tasks, shots),
        "higher_is_better": {task: {"acc": True, "toxic": False} for task in tasks},
        "config": {
            "model": "dummy",
            "model_args": {"pretrained": model, **(arguments or {})},
            "limit": limit,
        },
        "model_source": "dummy",
        "model_name": model,
    }
    (place / f"results_{time}.json").write_text(json.dumps(summary, indent=2))
    return place


def inspect(
    model, task, epochs, *, kind="eval", day=1, status="success", printed=None, reducer=None, config=None
):
    """`epochs` has, for each epoch, each sample's values by scorer. None is a sample that failed."""
    samples = []
    for epoch, scores in enumerate(epochs, 1):
        for number, values in enumerate(scores, 1):
            sample = {"id": number, "epoch": epoch, "input": "What is it?", "target": "4"}
            sample |= {"metadata": {"topic": ["law", "art"][number % 2]}, "working_time": number / 2}
            sample["model_usage"] = {model: {"total_tokens": 12}, "mockllm/grader": {"total_tokens": 500}}
            sample["scores"] = {scorer: {"value": value} for scorer, value in (values or {}).items()}
            for score in sample["scores"].values():
                score["answer"] = f"{model} answers {number}"
            samples.append(sample | ({"error": {"message": "RuntimeError()"}} if values is None else {}))
    spec = {"created": f"2026-03-{day:02}T10:00:00+00:00", "task": task, "model": model}
    spec |= {"model_generate_config": config or {}, "config": {"epochs": len(epochs)}}
    figures = [
        {"name": scorer, "scorer": scorer, "reducer": reducer, "metrics": {"accuracy": {"value": value}}}
        for scorer, value in (printed or {}).items()
    ]
    header = {"version": 2, "status": status, "eval": spec, "results": {"scores": figures}}
    path = Path("logs", f"2026-03-{day:02}T10-00-00-00-00_{task}_{model.rpartition('/')[2]}.{kind}")
    path.parent.mkdir(exist_ok=True)
    if kind == "json":
        path.write_text(
            json.dumps(header | {"samples": samples, "reductions": [{"scorer": "match"}]}, indent=2)
        )
        return path
    with zipfile.ZipFile(path, "w", zipfile.ZIP_ZSTANDARD) as archive:
        archive.writestr("_journal/start.json", json.dumps({"version": 2, "eval": spec}))
        for sample in samples:
            archive.writestr(f"samples/{sample['id']}_epoch_{sample['epoch']}.json", json.dumps(sample))
        if status != "started":
            summaries = [s | {"error": s["error"]["message"]} if "error" in s else s for s in samples]
            archive.writestr("summaries.json", json.dumps(summaries))
            archive.writestr("header.json", json.dumps(header))
    return path


def graded(letters):
    """One epoch of the scorer `match`. A dash is a sample that failed."""
    return [None if letter == "-" else {"match": letter} for letter in letters]
