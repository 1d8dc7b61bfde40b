"""Every table of the store, declared once: as the type of its rows, with each column's meaning.

The Parquet schemas, the views and the docs' reference all come from here. Columns are only ever added. A new
one is declared `| None`, since it is null in the runs that were stored before it.
"""

import datetime as dt
from typing import Annotated, TypedDict

from .schema import RUN, TABLES, Stored, table

__all__ = ["RUN", "TABLES"]

_Dataset = Annotated[str, "the dataset's name in the config"]
_Reference = Annotated[str, "the dataset that it is compared with"]
_Model = Annotated[str, "the model"]
_Metric = Annotated[str, "the metric"]
_Input = Annotated[str, "`predictions`, `labels`, `tags`, `features`, `reviews` or `splits`"]
_Low = Annotated[float | None, "the lower end of the 95% interval"]
_High = Annotated[float | None, "its upper end"]
_Examples = Annotated[int, "the number of examples"]
_Weight = Annotated[float, "the sum of their weights"]
_PValue = Annotated[float | None, "the two-sided p-value"]
_PAdjusted = Annotated[float | None, "the p-value, after Holm's correction for making many tests"]
_Better = Annotated[str | None, "which values of the metric are better: `lower`, `higher`, or nearer `zero`"]
_Reason = Annotated[str | None, "why the value is null, or what it leaves out"]
_Segment = Annotated[str, "`all`, a column, crossed columns such as `device,country`, or `tag`"]
_Slice = Annotated[str, "`all`, a value, crossed values, a tag, `(missing)` or `(other)`"]
_SliceKeys = Annotated[str, "the slice's columns and values, as a JSON object"]
_Shown = Annotated[str | None, "the example's columns of `show`, as a JSON object of texts"]
_ModelA = Annotated[str, "the first model"]
_ModelB = Annotated[str, "the second model"]
_OfClass = TypedDict(
    "_OfClass", {"class": Annotated[str | None, "the class, on per-class rows; otherwise null"]}
)


class _OfModel(Stored):
    dataset: _Dataset
    model: _Model


class _OfSlice(TypedDict):
    segment: _Segment
    slice: _Slice
    slice_keys: _SliceKeys


class _OfTwoDatasets(Stored):
    reference: _Reference
    dataset: _Dataset


@table("runs", "A row for each run.")
class RunRow(Stored):
    verdict: Annotated[
        str | None, "`keep`, `fix_pipeline`, `change_metric`, `change_sets`, `change_both` or `inconclusive`"
    ]
    next_step: Annotated[str | None, "what to do about the verdict"]
    exit_status: Annotated[int, "0, or 1 where a finding failed the run"]
    task: Annotated[str, "the task"]
    primary_metric: Annotated[str, "the metric that ranks models"]
    primary_better: Annotated[
        str | None, "which of its values are better: `lower`, `higher`, or nearer `zero`"
    ]
    champion: Annotated[
        str | None, "the model in production: as the config names it, or the one that serves most"
    ]
    positive: Annotated[str | None, "the positive class of a binary task"]
    reference: Annotated[str | None, "the dataset that models are chosen on: dev, or else test"]
    config: Annotated[str | None, "the config, as JSON, with variables left unexpanded"]
    versions: Annotated[str | None, "the versions of boresight and its libraries, as JSON"]
    engine: Annotated[str | None, "`duckdb` or `spark`"]
    started_at: Annotated[dt.datetime | None, "when the run began, in UTC"]
    seconds: Annotated[float | None, "how long it took"]
    timings: Annotated[str | None, "the seconds of each step, as JSON"]
    decision: Annotated[str | None, "`promote`, `roll_back` or `stay`; null with one model"]
    decision_model: Annotated[str | None, "the model to promote, to roll back or to stay with"]
    decision_reason: Annotated[str | None, "the evidence for the decision, or the labels that it would take"]


@table("datasets", "A row for each dataset.")
class DatasetRow(Stored):
    dataset: _Dataset
    role: Annotated[str, "`train`, `train_dev`, `dev`, `test` or `production`"]
    version: Annotated[str | None, "a fingerprint of its inputs"]
    window_start: Annotated[dt.date | None, "the first day that metrics cover"]
    window_end: Annotated[dt.date | None, "the last day that they cover"]
    n: _Examples
    n_labelled: Annotated[int | None, "how many of them have a label"]
    n_newest: Annotated[
        int | None, "the busiest model's predictions on the run's own date, where there is a window"
    ]
    column_names: Annotated[str | None, "the columns of each input, as JSON"]
    classes: Annotated[str | None, "the classes seen in it, as a JSON list"]
    models: Annotated[str | None, "the models seen in it, as a JSON list"]
    tags: Annotated[str | None, "the examples with each tag, as a JSON object"]
    version_method: Annotated[
        int | None,
        "the method that made `version`, null in older runs. Versions compare only under one method",
    ]


@table("row_counts", "What became of every input row.")
class CountRow(Stored):
    dataset: _Dataset
    input: _Input
    outcome: Annotated[
        str,
        "`used`, `unlabelled`, `unmatched`, `duplicate`, `superseded`, `outside_window`, `excluded` or `quarantined`",
    ]
    n: Annotated[int, "the number of rows"]


@table("quarantine", "Rows that were set aside. The table is capped; `row_counts` is exact.")
class QuarantineRow(Stored):
    dataset: _Dataset
    input: _Input
    file: Annotated[str | None, "the file"]
    row: Annotated[int | None, "the row, counted from 1 after the header"]
    column_name: Annotated[str | None, "the column at fault"]
    value: Annotated[str | None, "the value as the file has it"]
    reason: Annotated[str | None, "what is wrong with it"]


@table("metrics", "Every metric of every model on every slice.")
class MetricRow(_OfModel, _OfSlice, _OfClass):
    metric: _Metric
    value: Annotated[float | None, "the weighted value; null where undefined"]
    low: _Low
    high: _High
    unweighted: Annotated[
        float | None, "the value without tags' and examples' weights; `sample_weight` still counts"
    ]
    n: Annotated[int | None, "the labelled examples of weight above 0"]
    weight: _Weight
    label_coverage: Annotated[float | None, "the share of the model's predictions that have a label"]
    reason: _Reason
    heaviest: Annotated[float | None, "the largest weight of one example"]
    support: Annotated[
        int | None, "the examples in the metric's own denominator, such as the positives of recall"
    ]
    comparable: Annotated[
        float | None,
        "what models are ranked by where they scored different examples: the value of the model that scored most, "
        "plus this model's difference from it on like examples. Null where `value` serves",
    ]
    missing: Annotated[int | None, "for a measure, the examples that lack a value in any try"]
    better: _Better


@table(
    "confusion",
    "Confusion matrices, a row for each cell. With more than 20 classes, empty cells are left out.",
)
class ConfusionRow(_OfModel, _OfSlice):
    actual: Annotated[str, "the true class"]
    predicted: Annotated[str, "the predicted class"]
    n: _Examples
    weight: _Weight


@table("curves", "ROC and precision-recall curves, thinned to at most 200 points each.")
class CurveRow(_OfModel, _OfSlice, _OfClass):
    threshold: Annotated[float | None, "a score at or above it is positive; null where nothing is"]
    tpr: Annotated[float | None, "the true positive rate, or recall"]
    fpr: Annotated[float | None, "the false positive rate"]
    precision: Annotated[float | None, "the precision"]
    cost: Annotated[float | None, "the mean cost"]


@table(
    "score_tallies",
    "The weight of positives and negatives at each score, or bin of scores. `threshold` chooses from it.",
)
class ScoreTallyRow(_OfModel, _OfSlice, _OfClass):
    score: Annotated[float, "the score, or the lowest score of a bin"]
    positive: Annotated[float, "the weight of positives"]
    negative: Annotated[float, "the weight of negatives"]
    positive_w2: Annotated[
        float | None, "the sum of the positives' squared weights; null where examples have a `group`"
    ]
    negative_w2: Annotated[float | None, "the same of the negatives"]


@table("calibration", "Predicted probability against what happened, in ten bins of equal width.")
class CalibrationRow(_OfModel, _OfSlice):
    bin: Annotated[int, "0 to 9"]
    predicted: Annotated[float, "the mean probability: of the positive class, or of the predicted one"]
    observed: Annotated[float, "the share that was positive, or right"]
    n: _Examples
    weight: _Weight


@table(
    "residuals",
    "Regression: prediction minus label, in up to 20 bins of the prediction, from a bounded sample.",
)
class ResidualRow(_OfModel):
    bin: Annotated[int, "from 0, lowest predictions first"]
    predicted: Annotated[float, "the mean prediction"]
    mean: Annotated[float | None, "the mean residual"]
    p10: Annotated[float | None, "the residuals' 10th percentile"]
    p50: Annotated[float | None, "their median"]
    p90: Annotated[float | None, "their 90th percentile"]
    n: _Examples


@table("comparisons", "Differences between models.")
class ComparisonRow(Stored):
    dataset: _Dataset
    segment: _Segment
    slice: _Slice
    slice_keys: _SliceKeys
    metric: _Metric
    model_a: _ModelA
    model_b: _ModelB
    difference: Annotated[float | None, "a minus b"]
    low: _Low
    high: _High
    p_value: _PValue
    p_adjusted: _PAdjusted
    paired: Annotated[bool | None, "whether it is on the examples that both scored"]
    n: _Examples
    reason: Annotated[str | None, "for the arms of a test, which differences in their traffic it allows for"]
    better: _Better
    n_needed: Annotated[
        int | None,
        "the examples needed to find `difference_sought` four times in five; null if `n` are enough",
    ]
    difference_sought: Annotated[
        float | None,
        "for the primary metric overall: the larger of the difference seen and the tolerance",
    ]


@table("cv", "Cross-validation. Each fold is a slice in `metrics`, under the fold column's name.")
class CvRow(_OfModel):
    metric: _Metric
    mean: Annotated[float | None, "the mean over folds"]
    sd: Annotated[float | None, "the standard deviation over folds"]
    pooled: Annotated[float | None, "the value on all folds together"]
    folds: Annotated[int | None, "the folds with a value"]
    segment: Annotated[str, "the segment of `metrics` that holds the folds"]
    best: Annotated[bool | None, "whether it has the best mean among the models scored on every fold"]
    p_value: Annotated[float | None, "the p-value against the best, by the corrected t-test"]
    p_adjusted: _PAdjusted
    better: _Better


@table("agreement", "How well the annotators agree. Every example counts alike, whatever its weight.")
class AgreementRow(Stored):
    dataset: _Dataset
    annotator: Annotated[str | None, "the annotator; null for `alpha` and `ties`"]
    statistic: Annotated[
        str,
        "Krippendorff's `alpha`; the number of `ties`; or an annotator's `error` against the others' majority, "
        "or `mse`, `rmse` and `mae` against their mean",
    ]
    value: Annotated[float | None, "its value; null where there is nothing to compare"]
    n: Annotated[int, "the examples, or judged items, that it rests on"]


@table(
    "suspects", "The labels that the models together doubt most. It is capped, and some of them are right."
)
class SuspectRow(Stored):
    dataset: _Dataset
    place: Annotated[int, "its place in the list, from 1"]
    id: Annotated[str, "the example"]
    label: Annotated[str, "its label"]
    suggested: Annotated[str, "what the models would put in its place"]
    score: Annotated[
        float, "1 less the models' mean probability of the label; or a number's distance from `suggested`"
    ]
    shown: _Shown


@table(
    "label_turns", "Whether correcting the labels in `suspects` could reverse two neighbours in the ranking."
)
class LabelTurnRow(Stored):
    dataset: _Dataset
    metric: _Metric
    place: Annotated[int, "the place of `model_a` in the ranking"]
    model_a: Annotated[str, "the model that is ahead"]
    model_b: Annotated[str, "the next one"]
    lead: Annotated[float, "by how much `model_a` is better"]
    turns_at: Annotated[
        int | None, "how many of the top suspects would have to be wrong; null if even all would not do"
    ]


@table("mistakes", "The costliest examples of each model, capped.")
class MistakeRow(_OfModel):
    id: Annotated[str, "the example"]
    actual: Annotated[str | None, "the label"]
    predicted: Annotated[str | None, "the prediction"]
    loss: Annotated[float | None, "the example's loss times its weight"]
    weight: Annotated[float | None, "its weight"]
    score: Annotated[float | None, "the model's score or confidence"]
    value: Annotated[float | None, "where the loss is of a measure, the example's value"]
    shown: _Shown


@table("losses", "Where each model's loss is: by slice, and by the `(category)` of a sample of its mistakes.")
class LossRow(_OfModel, _OfSlice):
    n: Annotated[int, "the slice's labelled examples, or the category's drawn mistakes"]
    share: Annotated[float, "its share of all the weighted loss"]
    low: Annotated[float | None, "for a category, the lower end of the share's 95% interval"]
    high: _High
    metric: Annotated[str, "the primary metric; or the mean loss, for one such as `auc`"]
    value: Annotated[float, "the metric on all examples"]
    mended: Annotated[float | None, "the metric if this slice or category had no mistakes"]
    drawn: Annotated[int | None, "for a category, the mistakes in the sample; otherwise null"]
    reason: Annotated[str | None, "why the share may be off"]


@table(
    "ladder", "The primary metric for people, train, train_dev, dev, test and production, and why it changes."
)
class LadderRow(Stored):
    model: _Model
    metric: _Metric
    rung: Annotated[str, "`human`, or a dataset's role"]
    dataset: Annotated[str | None, "the dataset; null for a human level that the config gives"]
    value: Annotated[float | None, "the metric; null where the rung is left out"]
    low: _Low
    high: _High
    n: Annotated[int | None, "the labelled examples"]
    gap: Annotated[float | None, "the value minus that of the nearest rung above"]
    gap_low: _Low
    gap_high: _High
    cause: Annotated[
        str | None, "what the gap stands for; causes that cannot be told apart are joined by ` + `"
    ]
    reason: _Reason


@table(
    "weak_slices",
    "Rules for examples on which a model does much worse, found on half the examples and confirmed on the rest.",
)
class WeakSliceRow(_OfModel):
    rule: Annotated[str, "a condition that can be pasted under `[tags]`"]
    metric: _Metric
    n: _Examples
    value: Annotated[float | None, "the metric on the examples that meet the rule"]
    rest: Annotated[float | None, "the metric on all others"]
    p_adjusted: _PAdjusted


@table("break_even", "The weights of a tag at which two models change places, a row for each crossing.")
class BreakEvenRow(Stored):
    dataset: _Dataset
    tag: Annotated[str, "the tag"]
    model_a: _ModelA
    model_b: _ModelB
    metric: _Metric
    weight: Annotated[float, "the weight at which they tie"]
    low: _Low
    high: _High
    current_weight: Annotated[float | None, "the weight in the config"]
    better_above: Annotated[str, "the model that is ahead just above that weight"]


@table("weight_gaps", "The difference between two models as a tag's weight grows.")
class WeightGapRow(Stored):
    dataset: _Dataset
    tag: Annotated[str, "the tag"]
    model_a: _ModelA
    model_b: _ModelB
    metric: _Metric
    weight: Annotated[float, "the tag's weight"]
    difference: Annotated[float | None, "a minus b at that weight"]
    low: _Low
    high: _High
    better: _Better


@table("drift", "How far each column has moved between two datasets.")
class DriftRow(_OfTwoDatasets, _OfSlice):
    column_name: Annotated[
        str, "a feature, `tag:NAME`, `label`, `score` or `prediction` with any `:MODEL`, or `(together)`"
    ]
    method: Annotated[
        str, "`ks` for numbers, `chi2` for categories, `nulls`, or `classifier` for all columns together"
    ]
    distance: Annotated[float | None, "the KS statistic, or the total variation"]
    psi: Annotated[float | None, "the population stability index"]
    js_distance: Annotated[float | None, "the Jensen-Shannon distance, base 2"]
    p_value: _PValue
    p_adjusted: _PAdjusted
    drifted: Annotated[
        bool | None, "whether the shift is both significant and large; null with too little data"
    ]
    n_reference: Annotated[int | None, "the reference's examples in the slice"]
    n: _Examples
    reference_share: Annotated[float | None, "the slice's share of the reference"]
    share: Annotated[float | None, "its share of the dataset"]
    reason: _Reason


@table(
    "histograms", "The distributions behind `drift` and its PSI: the reference's deciles, or up to 20 values."
)
class HistogramRow(_OfTwoDatasets):
    column_name: Annotated[str, "the column"]
    bin: Annotated[int, "the bin's position, from 0"]
    label: Annotated[str | None, "the category, or the range in words"]
    lower: Annotated[float | None, "where a numeric bin begins"]
    upper: Annotated[float | None, "where it ends"]
    reference_share: Annotated[float | None, "the bin's share of the reference"]
    share: Annotated[float | None, "its share of the dataset"]


@table("estimates", "The primary metric as production would see it.")
class EstimateRow(_OfTwoDatasets):
    model: _Model
    metric: _Metric
    method: Annotated[str, "`loss_model`, `reweighted` or, with classes, `prior_shift`"]
    value: Annotated[float | None, "the estimate, made without production's labels"]
    low: _Low
    high: _High
    uncovered: Annotated[float | None, "the share of production that is of kinds that the reference lacks"]
    reference_value: Annotated[float | None, "the metric on the reference"]
    measured: Annotated[float | None, "the metric on production's labels, where there are any"]
    reason: _Reason


@table("gaps", "The gap between the reference and production, split slice by slice.")
class GapRow(_OfTwoDatasets):
    model: _Model
    metric: _Metric
    segment: _Segment
    slice: _Slice
    slice_keys: _SliceKeys
    reference_share: Annotated[float | None, "the slice's share of the reference"]
    share: Annotated[float | None, "its share of production"]
    mix: Annotated[float | None, "the part of the gap that comes from the slice's being more or less common"]
    unexplained: Annotated[
        float | None, "the part from a change within the slice; null without production labels"
    ]


@table("findings", "What the checks found.")
class FindingRow(Stored):
    check_name: Annotated[str, "the check"]
    severity: Annotated[str, "`info`, `warn` or `fail`"]
    dataset: _Dataset | None
    model: _Model | None
    segment: _Segment | None
    slice: _Slice | None
    slice_keys: _SliceKeys | None
    message: Annotated[str, "what was found"]
    action: Annotated[str | None, "what to do"]
    column_name: Annotated[str | None, "the column that it is about"]
    metric: _Metric | None
    value: Annotated[float | None, "the value that was judged"]
    bound: Annotated[float | None, "the limit that it was held to"]
    evidence_for: Annotated[
        str | None, "the verdict that it speaks for; `unchecked` where data was lacking; or null"
    ]
    proposal: Annotated[str | None, "TOML to paste into the config"]
    muted: Annotated[bool | None, "whether a `[[mute]]` keeps it out of the verdict and the exit status"]
    mute_reason: Annotated[str | None, "the mute's reason"]
    subject: Annotated[str | None, "what else it is about, such as a gate's limit and class, or an input"]
    cause: Annotated[str | None, "a name that findings with one cause share; they are shown as one"]
    first_seen: Annotated[
        dt.date | None, "the date since which it has been found at this severity; `run_date` if it is new"
    ]
    worsened_from: Annotated[
        float | None, "its `value` on the date before, where that is a share and has since doubled"
    ]


@table(
    "past_findings", "The earlier warnings and failures that the run did not find, as they were last seen."
)
class PastFindingRow(FindingRow):
    last_seen: Annotated[dt.date, "the last date on which it was found"]
    status: Annotated[
        str, "`resolved`; or `not_rechecked`, where the run lacked the data that it takes to find it"
    ]
