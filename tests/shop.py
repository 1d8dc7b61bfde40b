"""A hand-made store with something in every table that a command reads. The figures are invented."""

import json

from stores import ALL, add_run, metric

PROPOSAL = "[metric]\nweights = { explicit = 10, " + ", ".join(f"tag_{i} = 2" for i in range(12)) + " }"
PAIR = {"dataset": "dev", "metric": "error", "model_a": "A", "model_b": "B", "paired": True, "n": 100}
DRIFT = {"reference": "dev", "dataset": "production"}
CONFIG = {"metric": {"costs": [{"actual": "Other", "predicted": "CAT", "cost": 5}]}, "alarms": {"min_n": 20}}


def device(name):
    return {"segment": "device", "slice": name, "slice_keys": json.dumps({"device": name})}


def datasets(dev_version, day):
    return [
        {"dataset": "dev", "role": "dev", "version": dev_version, "n": 100, "n_labelled": 100},
        {"dataset": "production", "role": "production", "version": day, "n": 400, "n_labelled": 100},
    ]


def tallies(dataset, rows):
    return [
        {"dataset": dataset, "model": "A", **ALL, "score": s, "positive": p, "negative": n}
        | {"positive_w2": p, "negative_w2": n}
        for s, p, n in rows
    ]


def finding(check, severity, message, **columns):
    return {"check_name": check, "severity": severity, "message": message, "muted": False} | columns


def build(store):
    """The definition changes on the 2nd, and dev itself on the 3rd."""
    for day, definition, version, live in [
        (1, "d0", "v1", 0.04),
        (2, "d1", "v1", 0.05),
        (3, "d1", "v2", 0.06),
    ]:
        add_run(
            store,
            f"2024-03-0{day}",
            definition=definition,
            datasets=datasets(version, str(day)),
            metrics=[
                metric(0.03, low=0.01, high=0.08),
                metric(live, dataset="production", low=0.02, high=0.1),
            ],
            findings=[finding("drift", "warn", "width moved.")],
        )
    add_run(store, "2024-03-10", datasets=datasets("v2", "10"), run=RUN, **NEWEST)
    return store


RUN = {
    "verdict": "change_metric",
    "next_step": "Paste the proposal, and run again.",
    "champion": "B",
    "positive": "cat",
    "config": json.dumps(CONFIG),
}
NEWEST = {
    "metrics": [
        metric(0.9123456789012, metric="auc", low=0.85, high=0.95),
        metric(None, metric="auc", model="B", reason="no scores"),
        metric(0.93, metric="auc", model="C"),
        metric(0.03, low=0.01, high=0.08, unweighted=0.02),
        metric(0.05, model="B", low=0.02, high=0.11, unweighted=0.05),
        metric(0.89, metric="average_precision", dataset="test"),
        metric(0.12, dataset="production", low=0.07, high=0.2),
        metric(0.01, **device("laptop"), n=70),
        metric(0.2, **device("phone"), n=25),
        metric(0.6, **device("watch"), n=5),
        metric(0.06, **device("laptop"), model="B", n=70),
        metric(0.04, **device("phone"), model="B", n=25),
        metric(0.0, segment="fold", slice="1", dataset="folds"),
        metric(0.9, segment="fold", slice="2", dataset="folds"),
    ],
    "comparisons": [
        PAIR | ALL | {"difference": -0.02, "low": -0.03, "high": -0.01, "p_adjusted": 0.001},
        PAIR | device("laptop") | {"difference": -0.05, "p_adjusted": 0.01},
        PAIR | device("phone") | {"difference": 0.16, "low": 0.05, "high": 0.27, "p_adjusted": 0.02},
        PAIR | device("watch") | {"difference": 0.5, "p_adjusted": 0.4},
        PAIR | ALL | {"metric": "auc", "model_b": "C", "difference": -0.018, "p_adjusted": 0.01},
    ],
    "confusion": [
        {"dataset": "dev", "model": "A", **ALL, "actual": actual, "predicted": predicted, "n": n, "weight": w}
        for actual, predicted, n, w in [
            ("cat", "cat", 38, 38),
            ("cat", "other", 2, 20.5),
            ("other", "cat", 0, 0),
            ("other", "other", 60, 60),
        ]
    ],
    "score_tallies": tallies("dev", [(0.9, 3, 0), (0.7123456, 1, 1), (0.4, 1, 2), (0.1, 0, 2)])
    + tallies("test", [(0.8, 3, 1), (0.7, 1, 0), (0.2, 0, 5)]),
    "cv": [
        {"dataset": "folds", "model": "A", "metric": "error", "mean": 0.45, "sd": 0.64, "pooled": 0.75}
        | {"folds": 2, "segment": "fold", "best": True}
    ],
    "mistakes": [
        {"dataset": "dev", "model": "A", "id": name, "actual": "cat", "predicted": "other", "loss": loss}
        for name, loss in [("007", 1), ("=cmd()", 10), ("-1", 5)]
    ],
    "weak_slices": [
        {"dataset": "dev", "model": "A", "rule": "device = 'phone' and width < 200", "metric": "error"}
        | {"n": 40, "value": 0.3, "rest": 0.05, "p_adjusted": 1e-6}
    ],
    "drift": [
        DRIFT | ALL | {"column_name": "country", "method": "chi2", "distance": 0.01, "drifted": False},
        DRIFT | ALL | {"column_name": "width", "method": "ks", "distance": 0.35, "psi": 0.8, "drifted": True},
    ],
    "estimates": [
        DRIFT | {"model": "A", "metric": "error", "method": "reweighted", "value": 0.11, "measured": 0.12}
    ],
    "gaps": [DRIFT | device("phone") | {"model": "A", "metric": "error", "share": 0.6, "mix": 0.07}],
    "quarantine": [{"dataset": "dev", "input": "labels", "reason": "not a class", "value": v} for v in "xy"],
    "findings": [
        finding("drift", "warn", "width moved."),
        finding(
            "gate", "fail", "recall is under 0.9.", action="Retrain.", metric="recall", value=0.8, bound=0.9
        ),
        finding(
            "break_even", "info", "B beats A once explicit weighs more than 3; you use 1.", dataset="dev"
        ),
        finding("preference", "warn", "Users prefer B.", evidence_for="change_metric", proposal=PROPOSAL),
        finding("leak", "info", "There is no train set.", evidence_for="unchecked"),
        finding("volume", "warn", "Half the rows.", muted=True, mute_reason="holiday"),
    ],
}
