"""The whole loop with real models: a verdict, new sets, labels, and `keep`.

    python examples/digits.py NEW_FOLDER

Two scikit-learn models learn from sharp scans of handwritten digits, and are chosen on sharp ones. Production is
simulated by blurring most of the other scans, and labelling by looking up their true digit. The scans are those
that scikit-learn bundles, from Alpaydin and Kaynak's Optical Recognition of Handwritten Digits (UCI).
"""

import contextlib
import sys
from pathlib import Path

import numpy as np
import polars as pl
from boresight.pipeline import cli
from scipy.ndimage import gaussian_filter
from sklearn.datasets import load_digits
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

BLURRED = 0.7
CONFIG = """\
task = "multiclass"
champion = "forest"

[columns]
probability = "p_{class}"

[datasets.dev]
predictions = "dev/pred_{model}.csv"
labels = "dev/labels.csv"
features = "dev/scans.parquet"

[datasets.test]
predictions = "test/pred_{model}.csv"
labels = "test/labels.csv"
features = "test/scans.parquet"

[datasets.production]
predictions = "production/pred_{model}.csv"
features = "production/scans.parquet"
"""


def write_project(folder: Path) -> pl.DataFrame:
    """Gives the true label of every scan."""
    digits, rng = load_digits(), np.random.default_rng(0)
    images, truth = digits.images / 16, pl.DataFrame({"label": digits.target}).with_row_index("id")
    train, dev, test, production = np.split(rng.permutation(len(images)), [300, 600, 900])
    blurred = production[rng.random(len(production)) < BLURRED]
    images[blurred] = gaussian_filter(images[blurred], sigma=(0, 1.2, 1.2))
    pixels = images.reshape(len(images), -1)
    models = {"forest": RandomForestClassifier(random_state=0), "logistic": LogisticRegression(max_iter=1000)}
    for model in models.values():
        model.fit(pixels[train], digits.target[train])

    for name, ids in {"dev": dev, "test": test, "production": production}.items():
        (folder / name).mkdir()
        sharpness = np.abs(np.diff(images[ids])).mean(axis=(1, 2))
        scans = pl.DataFrame({"id": ids, "ink": pixels[ids].mean(axis=1), "sharpness": sharpness})
        scans.write_parquet(folder / name / "scans.parquet")
        for model_name, model in models.items():
            outputs = pl.DataFrame(
                model.predict_proba(pixels[ids]), [f"p_{digit}" for digit in model.classes_]
            )
            outputs.with_columns(id=ids).write_csv(folder / name / f"pred_{model_name}.csv")
        if name != "production":
            truth[ids].write_csv(folder / name / "labels.csv")
    (folder / "boresight.toml").write_text(CONFIG)
    return truth


def label(sheet: Path, truth: pl.DataFrame) -> None:
    rows = pl.read_csv(sheet)
    answers = truth["label"].gather(rows["id"])
    rows.with_columns(label=pl.when("needs_label").then(answers).otherwise("label")).write_csv(sheet)


def boresight(folder: Path, command: str) -> None:
    print(f"\n$ boresight {command}", flush=True)
    with contextlib.chdir(folder):
        if status := cli.main(command.split()):
            sys.exit(status)


def main(folder: Path) -> None:
    folder.mkdir(parents=True)
    truth = write_project(folder)
    boresight(folder, "run")
    boresight(folder, "resample --size 400 --out resampled")
    for name in ("dev", "test"):
        label(folder / "resampled" / f"{name}.csv", truth)
    boresight(folder, "run --config resampled/boresight.toml")


if __name__ == "__main__":
    if len(sys.argv) != 2 or Path(sys.argv[1]).exists():
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
