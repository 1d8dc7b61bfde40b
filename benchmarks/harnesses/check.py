"""Has the real harnesses write logs with their mock models, and holds `init` and `run` to the figures that they give.

python -m venv /tmp/tools && /tmp/tools/bin/pip install lm-eval inspect-ai
python benchmarks/harnesses/check.py /tmp/tools/bin/python [FOLDER]      FOLDER keeps the logs

It needs no network. It fails if a mean differs, or if there is a number under the name of a figure that is no mean.
"""

import json
import math
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from boresight.pipeline import query
from boresight.pipeline.cli import main as boresight

NO_MEANS = ("perplexity", "word_perplexity", "bits_per_byte", "bleu", "f1")
OFFLINE = ("HF_HUB_OFFLINE", "HF_DATASETS_OFFLINE", "HF_EVALUATE_OFFLINE", "HF_HUB_DISABLE_TELEMETRY")
HOMES = ("HF_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME")


def check(logs: Path) -> tuple[str, bool]:
    """A line on how these logs fared, and whether all is well."""
    config, store = logs.with_suffix(".toml"), logs.with_suffix(".store")
    assert boresight(["init", str(logs), "--config", str(config), "--store", str(store)]) == 0
    config.write_text(config.read_text().replace("[measures.match]", "[measures.match]\nany_of = [2]"))
    assert boresight(["run", "--config", str(config)]) == 0
    rows = query(store, "select model, slice, metric, value from latest.metrics where segment like 'task%'")
    ours = {(model, slice, metric): value for model, slice, metric, value in rows.rows()}
    equal, refused, wrong = 0, 0, []
    for model, task, metric, printed in json.loads(logs.with_suffix(".printed").read_text()):
        value = ours.get((model, task, metric))
        if metric in NO_MEANS and not any(metric in name for _, _, name in ours):
            refused += 1
        elif value is not None and math.isclose(value, printed, abs_tol=1e-9):
            equal += 1
        else:
            wrong.append(f"\n  {model} {task} {metric}: {value}, where the tool gave {printed}")
    line = f"{logs.parent.name}/{logs.name}: {equal} figures equal, {refused} not given, {len(wrong)} wrong"
    return line + "".join(wrong), equal > 0 and not wrong


def main(python: str, folder: Path) -> int:
    environment = os.environ | dict.fromkeys(OFFLINE, "1") | dict.fromkeys(HOMES, str(folder / "home"))
    for tool in ("lm_eval", "inspect"):
        script = Path(__file__).resolve().with_name(f"with_{tool}.py")
        subprocess.run([python, script, folder / tool], env=environment, check=True)
    outcomes = [check(folder / logs) for logs in ("lm_eval/logs", "inspect/eval", "inspect/json")]
    print("", *(line for line, _ in outcomes), sep="\n")
    return 0 if all(is_well for _, is_well in outcomes) else 1


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(sys.argv[1], Path(sys.argv[2] if len(sys.argv) > 2 else scratch).resolve()))
