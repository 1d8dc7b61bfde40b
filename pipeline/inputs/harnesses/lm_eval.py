"""lm-evaluation-harness: `samples_TASK_TIME.jsonl`, and the `results_TIME.json` of the same run beside it."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from ...errors import BoresightError
from .. import files
from ..json_records import JsonRecords
from ..source import MOST_ROWS, Source
from .log import Figure, Log, Run, Tool, within

QUESTIONS = ("doc.question", "doc.problem", "doc.prompt", "doc.input", "doc.query")
TOOL = Tool(
    "lm-evaluation-harness",
    "doc_id",
    ("samples_*.jsonl",),
    filter="filter",
    described_by="doc.",
    texts=(*QUESTIONS, "target", "filtered_resps"),
)
SAMPLES = re.compile(r"(?i)samples_(?P<task>.+?)(?:_(?P<time>\d{4}-\d\d-\d\dT[\d.-]*\d))?\.jsonl(?:\.gz)?")
OWN_KEYS = (
    "doc_id", "doc", "target", "arguments", "resps", "filtered_resps", "filter", "metrics",
    "doc_hash", "prompt_hash", "target_hash",
)  # fmt: skip
MEANS = ("mean", "nanmean")
NO_MEANS_BY_DEFAULT = (
    "perplexity", "word_perplexity", "byte_perplexity", "bits_per_byte", "bleu", "chrf", "chrf++", "ter",
    "f1", "mcc", "brier_score", "bypass",
)  # fmt: skip
MODEL_SETTINGS = ("model_source", "system_instruction_sha", "chat_template_sha")
NO_RESULTS = (
    "has no results file beside it, so the model is named after its folder, and nothing shows that "
    "the tool's figures are means of the rows"
)


def is_results(source: Source, head: str) -> bool:
    """Whether a file is the summary of a run, which has no rows."""
    if not re.match(r'\{\s*"results"\s*:\s*\{', head):
        return False
    try:
        return _json(source.location).keys() >= {"config", "configs"}
    except ValueError:
        return False


def as_log(records: JsonRecords) -> Log | None:
    """None for other JSON. A metric that is no mean of its rows loses its name: its column is `NAME_parts`."""
    source, names = records.text.source, records.names
    folder, _, file = source.location.rpartition("/")
    named = SAMPLES.fullmatch(file)
    if not named or "doc_id" not in names or not {"filter", "filtered_resps"} & set(names):
        return None
    task, time = named["task"], named["time"] or ""
    results = _results_beside(source, time)
    printed = {
        (key.rpartition(",")[0] or key, key.rpartition(",")[2] if "," in key else "none"): float(value)
        for key, value in within(results, "results", task).items()
        if isinstance(value, int | float) and ("," in key or key in names) and "_stderr" not in key
    }
    metrics = [path[0] for path in records.paths if path[0] not in OWN_KEYS]
    metrics = [metric for metric in dict.fromkeys(metrics) if not printed or metric in dict(printed.keys())]
    means = list(_means_of_rows(records, metrics, within(results, "configs", task), printed))
    directions = within(results, "higher_is_better", task)
    config = within(results, "config")
    run = Run(
        TOOL,
        model=str(results.get("model_name") or folder.rpartition("/")[2]),
        task=task,
        started=time,
        grades={metric: directions.get(metric) is not False for metric in means},
        figures=[
            Figure(metric, value, metric if metric in means else None, filter)
            for (metric, filter), value in printed.items()
        ],
        model_settings={key: results.get(key) for key in MODEL_SETTINGS}
        | _arguments(config.get("model_args"))
        | _arguments(config.get("gen_kwargs")),
        task_settings={"num_fewshot": within(results, "n-shot").get(task)},
        is_whole=not config.get("limit"),
        remarks=[] if results else [NO_RESULTS],
    )
    others = set(metrics) - set(means)
    return Log(records, tuple(f"{name}_parts" if name in others else name for name in names), run)


def _means_of_rows(
    records: JsonRecords, metrics: list[str], config: Mapping[str, Any], printed: dict[tuple[str, str], float]
) -> Iterator[str]:
    """The metrics that the task aggregates by a mean. A function of its own is one if it gave the mean."""
    declared = {entry.get("metric"): entry.get("aggregation") for entry in config.get("metric_list") or ()}
    for metric in filter(records.names.__contains__, metrics):
        aggregation = declared.get(metric)
        if aggregation is None:
            is_mean = metric not in NO_MEANS_BY_DEFAULT
        elif str(aggregation).isidentifier():
            is_mean = aggregation in MEANS
        else:
            is_mean = all(
                Figure(metric, printed[metric, filter], metric).equals(mean)
                for filter, mean in _means_by_filter(records, metric)
                if (metric, filter) in printed
            )
        if is_mean:
            yield metric


def _means_by_filter(records: JsonRecords, metric: str) -> list[tuple[str, float | None]]:
    names = records.names
    places = [names.index(name) for name in (metric, "filter") if name in names]
    value = pl.col(str(places[0])).replace({"true": "1", "false": "0"}).cast(pl.Float64, strict=False)
    filter = pl.col(str(places[1])) if "filter" in names else pl.lit("none")
    rows = pl.concat(chunk.select(filter=filter, value=value) for chunk in records.chunks(places, MOST_ROWS))
    return rows.group_by("filter").mean().rows()


def _results_beside(source: Source, time: str) -> dict[str, Any]:
    """Those of the same time. With `--output_path NAME.json`, they are in `NAME_TIME.json`."""
    folder = source.location.rpartition("/")[0] + "/"
    names = files.names_in(folder)
    found = [name for name in names if time and name.endswith(f"_{time}.json")]
    found = found or [name for name in names if re.fullmatch(r"results.*\.json", name)]
    if len(found) != 1:
        return {}
    try:
        return _json(folder + found[0])
    except ValueError as error:
        raise BoresightError(
            f"{found[0]}, which names the model of {source.name}, is not valid JSON: {error}. Copy it again."
        ) from None


def _json(location: str) -> dict[str, Any]:
    with files.open_bytes(location) as file:
        return within(json.load(file))


def _arguments(value: object) -> dict[str, object]:
    """Older releases keep them as they were typed: `a=1,b=2`."""
    if isinstance(value, str):
        return {key: text for key, _, text in (pair.partition("=") for pair in value.split(",") if pair)}
    return within(value)
