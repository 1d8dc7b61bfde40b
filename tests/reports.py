"""Hand-made stores that fill every table the report reads, and a reader for the page that it writes."""

import datetime as dt
import itertools
import json
from html.parser import HTMLParser

from stores import ALL, add_run, metric

DATE = dt.date(2024, 3, 31)
SECRET = "raw-value-4711"


def spread(value, **columns):
    return metric(value, low=value * 0.8, high=value * 1.2, unweighted=value * 0.9, **columns)


def add_full_run(store, name, *, models=2, slices=3, classes=3, columns=2, findings=1, date=DATE):
    """`name(kind, number)` gives each text that a user chooses. Later models and slices are worse."""
    dev, live, tag = name("dev", 0), name("live", 0), name("tag", 0)
    who, labels = [name("model", n) for n in range(models)], [name("class", n) for n in range(classes)]
    features = [name("column", n) for n in range(columns)]
    parts = [
        {"segment": name("segment", n % 50), "slice": name("slice", n), "slice_keys": json.dumps({"n": n})}
        for n in range(slices)
    ]
    scored = [{"dataset": dataset, "model": model} for dataset in (dev, live) for model in who]
    drawn = [whose for whose in scored if whose["model"] in who[:4]]
    across = {"reference": dev, "dataset": live}
    pair = {"dataset": dev, "model_a": who[0], "model_b": who[1], "metric": "error"}
    shares = {"reference_share": 0.2, "share": 0.4}
    evidence = ("change_metric", "change_sets", "inconclusive", "unchecked", None)
    run = {"verdict": "change_both", "next_step": f"Look at {tag}.", "task": "multiclass", "reference": dev}
    add_run(
        store,
        str(date),
        run=run | {"champion": who[1], "positive": labels[0]},
        datasets=[
            {"dataset": dev, "role": "dev", "n": 100},
            {"dataset": live, "role": "production", "n": 100},
        ],
        metrics=[
            *(spread(0.1 + who.index(whose["model"]) / 200, **whose, **{"class": None}) for whose in scored),
            *(
                spread(0.2 + n / 2 / slices, **whose, **part, n=50)
                for whose in drawn
                for n, part in enumerate(parts)
            ),
            *(
                spread(0.5, **whose, metric=measure, **{"class": label})
                for whose, label, measure in itertools.product(drawn, labels, ("recall", "precision", "auc"))
            ),
        ],
        comparisons=[
            pair
            | ALL
            | {"model_b": model, "difference": -0.02, "low": -0.03, "high": -0.01, "p_adjusted": 0.01}
            for model in who[1:]
        ],
        confusion=[
            whose | ALL | {"actual": label, "predicted": labels[(n + step) % classes], "n": 90 - 80 * step}
            for whose, (n, label), step in itertools.product(drawn, enumerate(labels), (0, 1))
        ],
        curves=[
            whose | ALL | {"class": label, "fpr": (n / 199) ** 3, "tpr": n / 199, "precision": 1 - n / 400}
            for whose, label, n in itertools.product(drawn, labels[:20], range(200))
        ],
        calibration=[
            whose | ALL | {"bin": n, "predicted": n / 10, "observed": n / 11, "n": 50}
            for whose in drawn
            for n in range(10)
        ],
        residuals=[
            whose | {"bin": n, "predicted": n, "p10": -1, "p50": 0.1, "p90": 1}
            for whose in drawn
            for n in range(20)
        ],
        cv=[
            whose | {"metric": "error", "mean": 0.1, "sd": 0.01, "segment": name("fold", 0)}
            for whose in scored
        ],
        mistakes=[
            whose | {"id": name("id", 0), "actual": labels[0], "predicted": labels[1], "loss": 1}
            for whose in scored
        ],
        weak_slices=[
            whose | {"rule": name("rule", 0), "metric": "error", "value": 0.5, "n": 40} for whose in scored
        ],
        break_even=[pair | {"tag": tag, "weight": 3, "low": 2, "current_weight": 10, "better_above": who[1]}],
        weight_gaps=[
            pair
            | {
                "tag": tag,
                "model_b": model,
                "weight": n,
                "difference": (n - 3) / 100,
                "low": -0.1,
                "high": 0.5,
            }
            for model in who[1:]
            for n in range(1, 40)
        ],
        drift=[
            across | ALL | {"column_name": column, "method": "ks", "distance": n / columns, "drifted": True}
            for n, column in enumerate(features)
        ],
        histograms=[
            across | shares | {"column_name": column, "bin": n, "label": label}
            for column in features[-10:]
            for n, label in enumerate(labels[:50])
        ],
        estimates=[
            across
            | {
                "model": model,
                "metric": "error",
                "method": "reweighted",
                "value": 0.2,
                "low": 0.1,
                "high": 0.3,
            }
            | {"reference_value": 0.1, "measured": 0.3}
            for model in who
        ],
        gaps=[across | part | shares | {"model": who[0], "metric": "error", "mix": 0.01} for part in parts],
        row_counts=[
            {"dataset": dev, "input": "labels", "outcome": outcome, "n": n}
            for outcome, n in {"used": 100, "quarantined": 7, "duplicate": 18}.items()
        ],
        quarantine=[
            {
                "dataset": dev,
                "input": "labels",
                "column_name": column,
                "value": SECRET,
                "reason": f"not {SECRET}",
            }
            for column in features
        ],
        findings=[
            {
                "check_name": "gate",
                "severity": severity,
                "message": f"About {name('finding', n)}",
                "action": f"Mend {name('action', n)}",
                "proposal": f"[metric]\n{name('proposal', n)}",
                "evidence_for": kind,
                "muted": muted,
                "mute_reason": name("mute", n),
            }
            for n, kind, severity, muted in itertools.product(
                range(findings), evidence, ("info", "warn", "fail"), (False, True)
            )
        ],
    )


def add_earlier_run(store, name, days, **columns):
    """A night that gives `add_full_run`'s models a history."""
    rows = [
        spread(0.1 + days % 7 / 100, dataset=name(kind, 0), model=name("model", n))
        for kind in ("dev", "live")
        for n in range(4)
    ]
    add_run(store, str(DATE - dt.timedelta(days)), metrics=rows, **columns)


class Page(HTMLParser):
    """A page's elements, its words, and its tables' cells under each heading."""

    def __init__(self, html):
        super().__init__()
        self.elements, self.texts, self.tables = [], [], {}
        self._open, self._heading, self._row, self._in_code = None, "", [], False
        self.feed(html)
        self.words = " ".join("".join(self.texts).split())

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))
        self._in_code |= tag == "code"
        if tag in ("style", "h3", "td"):
            self._open, self._start = tag, len(self.texts)
        elif tag == "tbody":
            self.tables.setdefault(self._heading, []).append([])

    def handle_endtag(self, tag):
        if tag == self._open:
            text = " ".join("".join(self.texts[self._start :]).split())
            if tag == "h3":
                self._heading = text
            elif tag == "td":
                self._row.append(text)
            self._open = None
        self._in_code &= tag != "code"
        if tag == "tr" and self._row:
            self.tables[self._heading][-1].append([cell for cell in self._row if cell])
            self._row = []
        if tag not in ("code", "b") and not (tag == "span" and self._in_code):
            self.texts.append(" ")

    def handle_data(self, data):
        if self._open != "style":
            self.texts.append(data)
