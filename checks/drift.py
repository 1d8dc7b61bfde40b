"""What the `drift` table says, as findings. Drift alone is a warning: only its effect on the metric is a verdict."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import polars as pl

from .findings import Finding

RESAMPLE = "Run `boresight resample --size N --out DIR` for dev and test sets that match production."
POOL = "Pool the sets and split them again, with `boresight split`."
MOST_SLICE_FINDINGS = 5
_DISTANCES = {"ks": "KS distance", "chi2": "total variation"}


def drifted(rows: pl.DataFrame, action: str) -> Iterator[Finding]:
    """Of one pair's rows: each column that drifted, then the slices in which another did, the furthest first."""
    flagged = rows.filter("drifted").sort(-pl.col("distance").round(9), maintain_order=True)
    overall = flagged.filter(segment="all").unique("column_name", keep="first", maintain_order=True)
    within = flagged.join(overall, "column_name", "anti", maintain_order="left").head(MOST_SLICE_FINDINGS)
    for row in pl.concat([overall, within]).to_dicts():
        sliced = {} if row["segment"] == "all" else {k: row[k] for k in ("segment", "slice", "slice_keys")}
        yield Finding(
            "drift",
            "warn",
            _described(row),
            action,
            row["dataset"],
            column_name=row["column_name"],
            value=row["distance"],
            **sliced,
        )


def _described(row: Mapping[str, Any]) -> str:
    where = "" if row["segment"] == "all" else f" where {row['segment']} is {row['slice']}"
    between = f"between {row['reference']} and {row['dataset']}{where}"
    if row["method"] == "nulls":
        return f"The share of nulls in {row['column_name']!r} differs by {row['distance']:.1%} {between}."
    return (
        f"{row['column_name']!r} differs {between}: {_DISTANCES[row['method']]} {row['distance']:.3f}, "
        f"PSI {row['psi']:.3f}."
    )


def jointly(reference: str, dataset: str, distance: float, columns: Sequence[str], action: str) -> Finding:
    return Finding(
        "joint_drift",
        "warn",
        f"A classifier tells {dataset} from {reference} (KS distance of its scores {distance:.3f}), mostly by "
        f"{', '.join(map(repr, columns))}.",
        action,
        dataset,
        column_name=columns[0],
        value=distance,
    )


def separating(reference: str, dataset: str, column: str, part: str, share: float) -> Finding:
    return Finding(
        "separating_column",
        "warn",
        f"{column!r} alone tells {dataset} from {reference}: in {share:.0%} of {dataset}, {part}. It is left out "
        "of the joint check and the estimates, so what it does to the metric is unknown.",
        f"If it only dates or numbers the examples, as a year does, put it under drift.ignore. If it matters to "
        f"the model, {reference} needs examples from {dataset}.",
        dataset,
        column_name=column,
        value=share,
        evidence_for="unchecked",
    )


def uncovered(
    reference: str, dataset: str, column: str | None, part: str, share: float, most: float
) -> Finding:
    return Finding(
        "uncovered",
        "warn",
        f"{share:.0%} of {dataset} has no counterpart in {reference} (the limit is {most:.0%}): the examples "
        f"where {part}.",
        f"{RESAMPLE} If a column only dates or numbers the examples, put it under drift.ignore.",
        dataset,
        column_name=column,
        value=share,
        bound=most,
        evidence_for="change_sets",
    )
