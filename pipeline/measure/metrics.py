"""Every metric, declared once. The commands, gates, report, docs and common tests learn of a metric from here.

A term is SQL over one example: `actual`, and the model's columns of `sql/tasks/`, whose names
end in `{m}`.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...checks.figures import PLAIN, SHARE, Unit
from .confusion import OfMatrix, Share
from .matrix import Margins, total
from .means import SQUARED_ERROR, Calibration, Explained, Mean, Signed
from .metric import Metric
from .ranking import OfRanks, area_under_roc, average_precision
from .tallies import Floats

CLASSIFICATION = ("binary", "multiclass")
REGRESSION = ("regression",)
UNBOUNDED = (0.0, math.inf)
EPSILON = "2.220446049250313e-16"
WRONG = "cast(predicted{m} <> actual as double)"


def _correlation(m: Margins) -> tuple[Floats, Floats]:
    guessed = total(m.predicted)
    spreads = total(m.actual * m.others) * total(m.predicted * (guessed - m.predicted))
    return total(m.tp) * m.whole - total(m.actual * m.predicted), np.sqrt(spreads)


def _macro(metric: Share | OfMatrix) -> OfMatrix:
    return OfMatrix(
        name=f"macro_{metric.name}",
        about=f"the plain mean of {metric.name} over the classes that have one",
        formula=f"mean of {metric.name}",
        tasks=("multiclass",),
        better="higher",
        unit=metric.unit,
        parts=metric.parts,
        macro=True,
    )


def _retrieval(name: str, about: str, formula: str, column: str, unit: Unit = PLAIN) -> Mean:
    return Mean(
        name=name,
        about=about,
        formula=formula,
        tasks=("retrieval",),
        better="higher",
        unit=unit,
        needs="ranking",
        term=column + "{m}",
    )


# fmt: off
_PRECISION = Share(
    name="precision", about="the share of predicted positives that are positive", formula="TP / (TP + FP)",
    tasks=CLASSIFICATION, better="higher", per_class=True, parts=lambda m: (m.tp, m.predicted),
    undefined="nothing was predicted to be of the class", of_predicted=True,
)
_RECALL = Share(
    name="recall", about="the share of positives that were found", formula="TP / (TP + FN)",
    tasks=CLASSIFICATION, better="higher", per_class=True, parts=lambda m: (m.tp, m.actual),
    undefined="no example is of the class",
)
_F1 = OfMatrix(
    name="f1", about="the harmonic mean of precision and recall", formula="2 TP / (2 TP + FP + FN)",
    tasks=CLASSIFICATION, better="higher", per_class=True, parts=lambda m: (2 * m.tp, m.actual + m.predicted),
    undefined="no example is of the class, or predicted to be",
)
_AUC = OfRanks(
    name="auc", about="the area under the ROC curve", formula="P(a positive outscores a negative) + P(tie) / 2",
    tasks=CLASSIFICATION, better="higher", per_class=True, needs="score", of=area_under_roc,
    undefined="it needs examples both of the class and not of it", is_symmetric=True,
)
_MSE = Mean(
    name="mse", about="the mean squared error", formula="Σ w (ŷ - y)² / Σ w",
    tasks=REGRESSION, better="lower", bounds=UNBOUNDED, term=SQUARED_ERROR,
)

_DECLARED: tuple[Metric, ...] = (
    Share(
        name="error", about="the share of wrong predictions", formula="Σ w [ŷ ≠ y] / Σ w",
        tasks=CLASSIFICATION, better="lower", parts=lambda m: (total(m.fn), m.whole), row_loss=WRONG,
    ),
    Share(
        name="accuracy", about="the share of right predictions", formula="1 - error",
        tasks=CLASSIFICATION, better="higher", parts=lambda m: (total(m.tp), m.whole),
        row_loss=f"1e0 - {WRONG}",
    ),
    OfMatrix(
        name="balanced_accuracy", about="the mean recall of the classes that have examples",
        formula="mean of recall", tasks=CLASSIFICATION, better="higher", parts=_RECALL.parts, macro=True,
        fewest_classes=2, undefined="every example is of one class", unit=SHARE,
    ),
    OfMatrix(
        name="cost", about="the mean cost of a prediction", formula="Σ w cost(y, ŷ) / Σ w",
        tasks=CLASSIFICATION, better="lower", bounds=UNBOUNDED, parts=lambda m: (total(m.cost), m.whole),
        row_loss="cost{m}", priced=True,
    ),
    _PRECISION,
    _RECALL,
    _F1,
    Share(
        name="fpr", about="the share of negatives that were taken for positives", formula="FP / (FP + TN)",
        tasks=CLASSIFICATION, better="lower", per_class=True, parts=lambda m: (m.fp, m.others),
        undefined="every example is of the class",
    ),
    Share(
        name="specificity", about="the share of negatives that were predicted negative", formula="TN / (FP + TN)",
        tasks=CLASSIFICATION, better="higher", per_class=True, parts=lambda m: (m.others - m.fp, m.others),
        undefined="every example is of the class",
    ),
    OfMatrix(
        name="mcc", about="Matthews' correlation of predictions with labels",
        formula="cov(y, ŷ) / √(var(y) var(ŷ)), on one-hot classes", tasks=CLASSIFICATION, better="higher",
        bounds=(-1.0, 1.0), parts=_correlation, undefined="the labels, or the predictions, are all of one class",
    ),
    _AUC,
    OfRanks(
        name="average_precision", about="the mean precision at the score of each positive",
        formula="Σ (recallᵢ - recallᵢ₋₁) precisionᵢ", tasks=CLASSIFICATION, better="higher", per_class=True,
        needs="score", of=average_precision, undefined=_RECALL.undefined,
    ),
    Mean(
        name="log_loss", about="the mean negative log probability of the true class",
        formula="-Σ w ln p(y) / Σ w, with p clipped to [ε, 1 - ε]", tasks=CLASSIFICATION, better="lower",
        bounds=UNBOUNDED, needs="probability",
        term=f"-ln(least(greatest(p_true{{m}}, {EPSILON}), 1e0 - {EPSILON}))",
    ),
    Mean(
        name="brier", about="the mean squared error of the probabilities",
        formula="Σ w (p - y)² / Σ w; multiclass sums over classes", tasks=CLASSIFICATION, better="lower",
        bounds=(0.0, 2.0), bounds_by_task=(("binary", (0.0, 1.0)),), needs="probability",
        term="(1e0 - p_true{m}) * (1e0 - p_true{m}) + p_others2{m}",
    ),
    Calibration(
        name="ece", about="the expected calibration error, of the positive or else the predicted class",
        formula="Σ over ten bins of abs(Σ w (hit - p)) / Σ w", tasks=CLASSIFICATION, better="lower",
        needs="confidence",
    ),
    _macro(_PRECISION),
    _macro(_RECALL),
    _macro(_F1),
    replace(
        _AUC, name="macro_auc", about="the plain mean of auc over the classes that have one",
        formula="mean of auc", tasks=("multiclass",), per_class=False, undefined="every example is of one class",
    ),
    _MSE,
    replace(_MSE, name="rmse", about="the root of the mean squared error", formula="√mse", root=True),
    Mean(
        name="mae", about="the mean absolute error", formula="Σ w abs(ŷ - y) / Σ w",
        tasks=REGRESSION, better="lower", bounds=UNBOUNDED, term="abs(predicted{m} - actual)",
    ),
    Signed(
        name="bias", about="how far predictions lie above labels, on average", formula="Σ w (ŷ - y) / Σ w",
        tasks=REGRESSION, better="zero", bounds=(-math.inf, math.inf), term="predicted{m} - actual", size="mae",
    ),
    Explained(
        name="r2", about="the share of the labels' variance that is explained",
        formula="1 - Σ w (ŷ - y)² / Σ w (y - ȳ)²", tasks=REGRESSION, better="higher", bounds=(-math.inf, 1.0),
    ),
    Mean(
        name="mape", about="the mean absolute error relative to the label, as a fraction",
        formula="Σ w abs((ŷ - y) / y) / Σ w", tasks=REGRESSION, better="lower", bounds=UNBOUNDED,
        term="case when abs(actual) > 1e-100 then abs((predicted{m} - actual) / actual) end",
        undefined="a label is 0", unit=SHARE,
    ),
    _retrieval("precision", "the share of retrieved items that are relevant", "found / retrieved", "precision", SHARE),
    _retrieval("recall", "the share of relevant items that were retrieved", "found / relevant", "recall", SHARE),
    _retrieval("precision@K", "precision in the first K", "found in the first K / K", "precision_at_K", SHARE),
    _retrieval("recall@K", "recall in the first K", "found in the first K / relevant", "recall_at_K", SHARE),
    _retrieval(
        "ndcg@K", "normalised discounted gain in the first K",
        "Σ relevance / log₂(1 + position), over the best possible", "ndcg_at_K",
    ),
    _retrieval("map", "mean average precision", "Σ precision at each relevant item / relevant", "ap"),
    _retrieval("mrr", "mean reciprocal rank", "1 / position of the first relevant item", "rr"),
)
# fmt: on


def declared() -> tuple[Metric, ...]:
    """The declarations, with `K` standing for any cut-off."""
    return _DECLARED


def for_task(task: str | None, cutoffs: Sequence[int] = ()) -> list[Metric]:
    """The metrics of a task, or with None of every task. One that takes a cut-off comes at each of `cutoffs`."""
    metrics: list[Metric] = []
    for metric in _DECLARED:
        if task not in (None, *metric.tasks):
            continue
        if "@" in metric.name:
            metrics += [_at(metric, cutoff) for cutoff in sorted(set(cutoffs))]
        else:
            metrics.append(replace(metric, bounds=dict(metric.bounds_by_task).get(task or "", metric.bounds)))
    return metrics


def lookup(name: str, task: str | None = None) -> Metric | None:
    """A metric by its name in any case. `precision` and `recall` differ by task, but not in direction."""
    cutoffs = [int(digits) for digits in re.findall(r"@([1-9]\d*)$", name)]
    return next((metric for metric in for_task(task, cutoffs) if metric.name == name.lower()), None)


def _at(metric: Metric, cutoff: int) -> Metric:
    assert isinstance(metric, Mean)
    name, about, term = (text.replace("K", str(cutoff)) for text in (metric.name, metric.about, metric.term))
    return replace(metric, name=name, about=about, term=term, cutoff=cutoff)
