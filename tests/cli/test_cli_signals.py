"""A signal ends work that would otherwise go on for hours."""

import signal
import subprocess
import sys

import pytest

SCRIPT = """
import os, sys, threading
from pathlib import Path
from boresight.pipeline import interrupts
from boresight.pipeline.cli import failure
from boresight.pipeline.engines import Settings

ENDLESS = "select sum(hash(a.range + b.range)) from range(10000000) as a, range(10000000) as b"

def read(_):
    while True:
        interrupts.check()

try:
    with failure.stoppable(), Settings().open(Path(sys.argv[1])) as engine:
        threading.Timer(0.3, os.kill, [os.getpid(), int(sys.argv[2])]).start()
        if sys.argv[3] == "main":
            engine._collect(ENDLESS)
        else:
            list(engine.map(lambda work: work(ENDLESS), [engine._collect, engine._collect, read]))
except BaseException as error:
    print(failure.explain(error))
"""


@pytest.mark.parametrize(("stop", "thread"), [(signal.SIGTERM, "main"), (signal.SIGINT, "others")])
def test_an_endless_query_is_interrupted_and_its_folder_removed(tmp_path, stop, thread):
    ended = subprocess.run(
        [sys.executable, "-c", SCRIPT, tmp_path, str(stop.value), thread],
        capture_output=True,
        text=True,
        timeout=120,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    )
    assert ended.stdout == f"Stopped by {stop.name}.\n", ended.stderr
    assert not list(tmp_path.iterdir())
