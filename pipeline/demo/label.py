"""A simulated labeller: `python label.py FOLDER` fills in the sets that `boresight resample` wrote there.

It copies the label and the tag of each photo that needs them from answers.csv, which the simulation wrote and no
config names. In a real project, people do this.
"""

import csv
import sys
from pathlib import Path


def label(folder: Path, answers: Path) -> int:
    with answers.open(newline="", encoding="utf-8") as file:
        known = {row["image_id"]: row for row in csv.DictReader(file)}
    labelled = 0
    for sheet in (folder / "dev.csv", folder / "test.csv"):
        with sheet.open(newline="", encoding="utf-8") as file:
            rows = list(csv.DictReader(file))
        for row in rows:
            if row["needs_label"] == "true":
                row["label"], row["tag"] = known[row["id"]]["label"], known[row["id"]]["tag"]
                labelled += 1
        with sheet.open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows)
    return labelled


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    print(f"Labelled {label(Path(sys.argv[1]), Path(__file__).with_name('answers.csv')):,} photos.")
