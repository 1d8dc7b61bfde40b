"""What a run imports."""

import subprocess
import sys

CONFIG = 'task = "binary"\n[datasets.dev]\npredictions = "log.csv"\n'
SCRIPT = """
import sys
from boresight.pipeline.cli import main
main(["run"])
print("imported:", *(name for name in ("pandera", "pandas", "pyspark", "chardet") if name in sys.modules))
"""


def test_a_run_validates_without_importing_pandas(tmp_path):
    (tmp_path / "boresight.toml").write_text(CONFIG)
    (tmp_path / "log.csv").write_text("id,label,score\na,1,0.9\nb,0,0.2\nc,1,inf\n")
    done = subprocess.run([sys.executable, "-c", SCRIPT], cwd=tmp_path, capture_output=True, text=True)
    assert "is infinite" in done.stdout
    assert done.stdout.endswith("imported: pandera\n")
