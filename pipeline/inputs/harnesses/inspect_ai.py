"""Inspect's logs: `.eval`, a zip archive of JSON files, and `.json`, one object that holds the same."""

import json
import math
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from io import BufferedIOBase
from typing import Any

import polars as pl

from ...errors import BoresightError, listing
from ..cells import LONGEST_TO_REVIEW
from ..columnar import Columnar
from ..files import open_bytes
from ..source import Source
from .log import Figure, Log, Run, Tool, within

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, zipfile

COSTS = ("working_time", "total_tokens", "total_cost")
TOOL = Tool(
    "Inspect",
    "id",
    ("*.eval", "*_*_*.json", "*.json"),
    trial="epoch",
    costs=COSTS,
    described_by="metadata.",
    texts=("input", "target", "answer"),
)
HEADERS = ("header.json", "_journal/start.json")
"""A run that was killed has only the second."""
GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
SPREADS = re.compile(r"stderr|std|var$")
LONGEST_TEXT = 200
LARGEST_JSON = 1 << 29
LARGEST_SUMMARIES = 200 << 20
"""Inspect writes a longer member in several frames, of which `zipfile` reads only the first."""

Json = dict[str, Any]


def from_archive(source: Source, file: BufferedIOBase) -> Log | None:
    """None for another zip archive, such as a workbook."""
    if not source.location.endswith(".eval") and not zipfile.is_zipfile(file):
        return None
    with _well_formed(source), zipfile.ZipFile(file) as archive:
        sizes = {member.filename: member.file_size for member in archive.infolist()}
        if not (header := next(filter(sizes.__contains__, HEADERS), None)):
            return None
        if sizes.get("summaries.json", math.inf) < LARGEST_SUMMARIES:
            samples = json.loads(archive.read("summaries.json"))
        else:
            members = (name for name in sizes if re.fullmatch(r"(?s)samples/.+\.json", name))
            samples = (json.loads(archive.read(name)) for name in members)
        return _log(source, json.loads(archive.read(header)), samples)


def is_json_log(source: Source, head: str) -> bool:
    """Inspect keeps its keys in order, so a log's start tells it."""
    start = r'\{(\s*"(version|status)":\s*("\w+"|\d+),){2}\s*"eval":\s*\{'
    return bool(re.match(start, head)) and not re.search(r"\.(jsonl|ndjson)\b", source.name)


def from_json(source: Source) -> Log:
    with open_bytes(source.location) as file:
        content = file.read(LARGEST_JSON + 1)
    if len(content) > LARGEST_JSON:
        raise BoresightError(
            f"{source.name} is an Inspect log of over {LARGEST_JSON >> 20} MB, which is the limit in JSON. "
            "Convert it with `inspect log convert --to eval`."
        )
    with _well_formed(source):
        log = json.loads(content)
        return _log(source, log, log.get("samples") or ())


@contextmanager
def _well_formed(source: Source) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, ZstdError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise BoresightError(
            f"{source.name} is not a whole log of Inspect's ({type(error).__name__}: {str(error)[:100]}). "
            "Copy it again, or wait until its run ends."
        ) from None


def _log(source: Source, header: Json, samples: Iterable[Json]) -> Log:
    spec, status = header["eval"], header.get("status", "started")
    # A sample that was run again is recorded again.
    by_key = {(str(sample["id"]), sample["epoch"]): _row(sample, spec["model"]) for sample in samples}
    rows = list(by_key.values())
    if not rows and status == "success":
        raise BoresightError(f"{source.name} holds no samples. Run Inspect without --no-log-samples.")
    names = dict.fromkeys(["id", "epoch", *(name for row in rows for name in row)])
    columns, grades = [], {}
    remarks = [] if status == "success" else [f"is of a run that did not finish: its status is {status!r}"]
    for name in names:
        cells = [row.get(name) for row in rows]
        if name.startswith("scores.") and any(_number(cell) is not None for cell in cells):
            grades[name] = True
            columns.append(_grades(name, cells))
            if odd := Counter(_text(cell) for cell in cells if cell is not None and _number(cell) is None):
                remarks.append(
                    f"has values of {name!r} that count as 0, as in Inspect: {listing(map(str, odd))}"
                )
        else:
            columns.append(pl.Series(name, list(map(_text, cells)), pl.String))
    if failed := sum(row["error"] is not None for row in rows):
        remarks.append(
            f"has an error in {failed} of its {len(rows)} samples. One with no score is a missing value"
        )
    config = within(spec, "config")
    run = Run(
        TOOL,
        model=spec["model"],
        task=spec["task"],
        started=spec.get("created", ""),
        grades=grades,
        figures=list(_figures(header, grades)),
        model_settings=within(spec, "model_args")
        | within(spec, "model_generate_config")
        | {"solver": spec.get("solver")}
        | within(spec, "solver_args"),
        task_settings=within(spec, "task_args") | {"task_version": spec.get("task_version")},
        is_finished=status == "success",
        is_whole=not config.get("limit") and not config.get("sample_id"),
        remarks=remarks,
    )
    return Log(Columnar.inspect(replace(source, frame=pl.DataFrame(columns))), tuple(names), run)


def _row(sample: Json, model: str) -> Json:
    """From a sample or its summary. One that failed has no cost, so that failing is no way to be quick."""
    error = sample.get("error")
    row = {"id": sample["id"], "epoch": sample["epoch"]}
    for scorer, score in within(sample, "scores").items():
        value = within(score).get("value")
        if isinstance(value, dict):
            row |= {f"scores.{scorer}.{key}": inner for key, inner in value.items()}
        elif value == value:  # NaN says that the sample was left unscored
            row[f"scores.{scorer}"] = value
    if not error:
        usage = within(sample, "model_usage", model)
        row |= {key: sample[key] for key in ("total_time", "working_time") if key in sample}
        row |= {key: usage[key] for key in ("input_tokens", "output_tokens", *COSTS) if key in usage}
    read = {"input": _question(sample.get("input")), "target": sample.get("target")}
    if answer := _answer(sample):
        read["answer"] = answer
    row |= {key: _cut(_text(value)) for key, value in read.items()}
    texts = {f"metadata.{key}": value for key, value in within(sample, "metadata").items()}
    texts["error"] = error.get("message", "") if isinstance(error, dict) else error
    return row | {
        key: text and text[:LONGEST_TEXT] for key, value in texts.items() for text in [_text(value)]
    }


def _question(input: object) -> object:
    """Of a list of messages, the text of each after its role."""
    if not isinstance(input, list):
        return input
    lines = []
    for message in map(within, input):
        content = message.get("content", "")
        parts = [within(part).get("text", "") for part in content] if isinstance(content, list) else [content]
        lines.append(f"{message.get('role', 'user')}: {' '.join(map(str, parts))}")
    return "\n".join(lines)


def _answer(sample: Json) -> object:
    """A summary has no completion, only what each scorer recorded of it."""
    recorded = [str(within(score).get("answer") or "") for score in within(sample, "scores").values()]
    return within(sample, "output").get("completion") or max(recorded, key=len, default=None)


def _cut(text: str | None) -> str | None:
    return f"{text[:LONGEST_TO_REVIEW]}…" if text and len(text) > LONGEST_TO_REVIEW else text


def _number(value: object) -> float | None:
    """As Inspect's `value_to_float` has it, but None where that warns and gives 0."""
    if isinstance(value, int | float):
        return float(value)
    if not isinstance(value, str):
        return None
    try:
        number = float(value)
    except ValueError:
        return GRADES.get(value, WORDS.get(value.lower()))
    return number if math.isfinite(number) else None


def _grades(name: str, cells: list[object]) -> pl.Series:
    numbers = [None if cell is None else _number(cell) or 0.0 for cell in cells]
    return pl.Series(name, numbers, pl.Float64).fill_nan(None)


def _text(value: object) -> str | None:
    if value is None:
        return None
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text.encode(errors="replace").decode()


def _figures(header: Json, grades: Iterable[str]) -> Iterator[Figure]:
    for score in header.get("results", {}).get("scores", ()) if header.get("results") else ():
        scorer = score.get("scorer", score["name"])
        columns = (f"scores.{scorer}.{score['name']}", f"scores.{scorer}")
        column = next((name for name in columns if name in grades), None)
        reducer = (
            f" under the reducer {score['reducer']}" if score.get("reducer") not in (None, "mean") else ""
        )
        for name, metric in score.get("metrics", {}).items():
            if not SPREADS.search(name) and metric.get("value") is not None:
                yield Figure(f"{name} of {score['name']}{reducer}", float(metric["value"]), column)
