"""Every table and column of the store, declared once. Columns are only ever added."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

Type = Literal["VARCHAR", "BIGINT", "DOUBLE", "BOOLEAN", "DATE", "TIMESTAMP"]


class TableColumn(NamedTuple):
    name: str
    type: Type
    about: str


@dataclass(frozen=True)
class Table:
    name: str
    about: str
    own: tuple[TableColumn, ...]

    @property
    def columns(self) -> tuple[TableColumn, ...]:
        return (*RUN, *self.own)


def _text(name: str, about: str) -> TableColumn:
    return TableColumn(name, "VARCHAR", about)


def _count(name: str, about: str) -> TableColumn:
    return TableColumn(name, "BIGINT", about)


def _number(name: str, about: str) -> TableColumn:
    return TableColumn(name, "DOUBLE", about)


def _flag(name: str, about: str) -> TableColumn:
    return TableColumn(name, "BOOLEAN", about)


def _table(name: str, about: str, *columns: TableColumn) -> Table:
    return Table(name, about, columns)


RUN = (
    _text("run_id", "the run"),
    TableColumn("run_date", "DATE", "the date that the run is for"),
    _text("definition", "a hash of what defines the metric; values compare only under the same one"),
)
SLICE = (
    _text("segment", "`all`, a column, crossed columns such as `device,country`, or `tag`"),
    _text("slice", "`all`, a value, crossed values, a tag, `(missing)` or `(other)`"),
    _text("slice_keys", "the slice exactly, as a JSON object"),
)
DATASET = _text("dataset", "the dataset's name in the config")
REFERENCE = _text("reference", "the dataset that it is compared with")
MODEL = _text("model", "the model")
PAIR = (_text("model_a", "the first model"), _text("model_b", "the second model"))
METRIC = _text("metric", "the metric")
CLASS = _text("class", "the class, on per-class rows; otherwise null")
INPUT = _text("input", "`predictions`, `labels`, `tags` or `features`")
INTERVAL = (_number("low", "the lower end of the 95% interval"), _number("high", "its upper end"))
N = _count("n", "the number of examples")
WEIGHT = _number("weight", "the sum of their weights")
P_VALUES = (_number("p_value", "the two-sided p-value"), _number("p_adjusted", "after Holm's correction"))
REASON = _text("reason", "why the value is null, or what it leaves out")

_TABLES = (
    _table(
        "runs",
        "A row for each run.",
        _text("verdict", "`keep`, `change_metric`, `change_sets`, `change_both` or `inconclusive`"),
        _text("next_step", "what to do about the verdict"),
        _count("exit_status", "0, or 1 where a finding failed the run"),
        _text("task", "the task"),
        _text("primary_metric", "the metric that ranks models"),
        _text("primary_better", "which of its values are better: `lower`, `higher`, or nearer `zero`"),
        _text("champion", "the model in production"),
        _text("positive", "the positive class of a binary task"),
        _text("reference", "the dataset that stands for dev in the verdict"),
        _text("config", "the config, as JSON, with variables left unexpanded"),
        _text("versions", "the versions of boresight and its libraries, as JSON"),
        _text("engine", "`duckdb` or `spark`"),
        TableColumn("started_at", "TIMESTAMP", "when the run began, in UTC"),
        _number("seconds", "how long it took"),
        _text("timings", "the seconds of each step, as JSON"),
    ),
    _table(
        "datasets",
        "A row for each dataset.",
        DATASET,
        _text("role", "`train`, `dev`, `test` or `production`"),
        _text("version", "a fingerprint of its inputs"),
        TableColumn("window_start", "DATE", "the first day that metrics cover"),
        TableColumn("window_end", "DATE", "the last"),
        N,
        _count("n_labelled", "how many of them have a label"),
        _count("n_newest", "the busiest model's predictions on the run's own date, where there is a window"),
        _text("column_names", "the columns of each input, as JSON"),
        _text("classes", "the classes seen in it, as a JSON list"),
        _text("models", "the models seen in it, as a JSON list"),
        _text("tags", "the examples with each tag, as a JSON object"),
    ),
    _table(
        "row_counts",
        "What became of every input row.",
        DATASET,
        INPUT,
        _text(
            "outcome",
            "`used`, `unlabelled`, `unmatched`, `duplicate`, `superseded`, `outside_window`, `excluded` "
            "or `quarantined`",
        ),
        _count("n", "the number of rows"),
    ),
    _table(
        "quarantine",
        "Rows that were set aside. The table is capped; `row_counts` is exact.",
        DATASET,
        INPUT,
        _text("file", "the file"),
        _count("row", "the row, counted from 1 after the header"),
        _text("column_name", "the column at fault"),
        _text("value", "the value as the file has it"),
        _text("reason", "what is wrong with it"),
    ),
    _table(
        "metrics",
        "Every metric of every model on every slice.",
        DATASET,
        MODEL,
        *SLICE,
        CLASS,
        METRIC,
        _number("value", "the weighted value; null where undefined"),
        *INTERVAL,
        _number("unweighted", "the value under `sample_weight` alone"),
        _count("n", "the labelled examples of weight above 0"),
        WEIGHT,
        _number("label_coverage", "the share of the model's predictions that have a label"),
        REASON,
        _number("heaviest", "the largest weight of one example"),
    ),
    _table(
        "confusion",
        "Confusion matrices, a row for each cell. With more than 20 classes, empty cells are left out.",
        DATASET,
        MODEL,
        *SLICE,
        _text("actual", "the true class"),
        _text("predicted", "the predicted class"),
        N,
        WEIGHT,
    ),
    _table(
        "curves",
        "ROC and precision-recall curves, thinned to at most 200 points each.",
        DATASET,
        MODEL,
        *SLICE,
        CLASS,
        _number("threshold", "a score at or above it is positive; null where nothing is"),
        _number("tpr", "the true positive rate, or recall"),
        _number("fpr", "the false positive rate"),
        _number("precision", "the precision"),
        _number("cost", "the mean cost"),
    ),
    _table(
        "score_tallies",
        "The weight of positives and negatives at each score, or bin of scores. `threshold` chooses from it.",
        DATASET,
        MODEL,
        *SLICE,
        CLASS,
        _number("score", "the score, or the lowest score of a bin"),
        _number("positive", "the weight of positives"),
        _number("negative", "the weight of negatives"),
        _number(
            "positive_w2", "the sum of the positives' squared weights; null where examples have a `group`"
        ),
        _number("negative_w2", "the same of the negatives"),
    ),
    _table(
        "calibration",
        "Predicted probability against what happened, in ten bins of equal width.",
        DATASET,
        MODEL,
        *SLICE,
        _count("bin", "0 to 9"),
        _number("predicted", "the mean probability: of the positive class, or of the predicted one"),
        _number("observed", "the share that was positive, or right"),
        N,
        WEIGHT,
    ),
    _table(
        "residuals",
        "Regression: prediction minus label, in up to 20 bins of the prediction, from a bounded sample.",
        DATASET,
        MODEL,
        _count("bin", "from 0, lowest predictions first"),
        _number("predicted", "the mean prediction"),
        _number("mean", "the mean residual"),
        _number("p10", "the residuals' 10th percentile"),
        _number("p50", "their median"),
        _number("p90", "their 90th percentile"),
        N,
    ),
    _table(
        "comparisons",
        "Differences between models.",
        DATASET,
        *SLICE,
        METRIC,
        *PAIR,
        _number("difference", "a minus b"),
        *INTERVAL,
        *P_VALUES,
        _flag("paired", "whether it is on the examples that both scored"),
        N,
    ),
    _table(
        "cv",
        "Cross-validation. Each fold is a slice in `metrics`, under the fold column's name.",
        DATASET,
        MODEL,
        METRIC,
        _number("mean", "the mean over folds"),
        _number("sd", "the standard deviation over folds"),
        _number("pooled", "the value on all folds together"),
        _count("folds", "the folds with a value"),
        _text("segment", "the segment of `metrics` that holds the folds"),
        _flag("best", "whether it has the best mean among the models scored on every fold"),
        _number("p_value", "against the best, by the corrected t-test"),
        P_VALUES[1],
    ),
    _table(
        "mistakes",
        "The costliest examples of each model, capped.",
        DATASET,
        MODEL,
        _text("id", "the example"),
        _text("actual", "the label"),
        _text("predicted", "the prediction"),
        _number("loss", "the example's loss times its weight"),
        _number("weight", "its weight"),
        _number("score", "the model's score or confidence"),
    ),
    _table(
        "weak_slices",
        "Pockets where a model does much worse, found on half the examples and confirmed on the rest.",
        DATASET,
        MODEL,
        _text("rule", "a condition that can be pasted under `[tags]`"),
        METRIC,
        N,
        _number("value", "the metric inside the pocket"),
        _number("rest", "the metric outside it"),
        P_VALUES[1],
    ),
    _table(
        "break_even",
        "The weights of a tag at which two models change places, a row for each crossing.",
        DATASET,
        _text("tag", "the tag"),
        *PAIR,
        METRIC,
        _number("weight", "the weight at which they tie"),
        *INTERVAL,
        _number("current_weight", "the weight in the config"),
        _text("better_above", "the model that is ahead just above that weight"),
    ),
    _table(
        "weight_gaps",
        "The difference between two models as a tag's weight grows.",
        DATASET,
        _text("tag", "the tag"),
        *PAIR,
        METRIC,
        _number("weight", "the tag's weight"),
        _number("difference", "a minus b at that weight"),
        *INTERVAL,
    ),
    _table(
        "drift",
        "How far each column has moved between two datasets.",
        REFERENCE,
        DATASET,
        *SLICE,
        _text(
            "column_name",
            "a feature, `tag:NAME`, `label`, `score` or `prediction` with any `:MODEL`, or `(together)`",
        ),
        _text(
            "method",
            "`ks` for numbers, `chi2` for categories, `nulls`, or `classifier` for all columns together",
        ),
        _number("distance", "the KS statistic, or the total variation"),
        _number("psi", "the population stability index"),
        _number("js_distance", "the Jensen-Shannon distance, base 2"),
        *P_VALUES,
        _flag("drifted", "whether the shift is both significant and large; null with too little data"),
        _count("n_reference", "the reference's examples in the slice"),
        N,
        _number("reference_share", "the slice's share of the reference"),
        _number("share", "its share of the dataset"),
        REASON,
    ),
    _table(
        "histograms",
        "The distributions behind `drift`, on all examples.",
        REFERENCE,
        DATASET,
        _text("column_name", "the column"),
        _count("bin", "the bin's position, from 0"),
        _text("label", "the category, or the range in words"),
        _number("lower", "where a numeric bin begins"),
        _number("upper", "where it ends"),
        _number("reference_share", "the bin's share of the reference"),
        _number("share", "its share of the dataset"),
    ),
    _table(
        "estimates",
        "The primary metric as production would see it.",
        REFERENCE,
        DATASET,
        MODEL,
        METRIC,
        _text("method", "`loss_model` or `reweighted`"),
        _number("value", "the estimate, made without production's labels"),
        *INTERVAL,
        _number("uncovered", "the share of production with no counterpart in the reference"),
        _number("reference_value", "the metric on the reference"),
        _number("measured", "the metric on production's labels, where there are any"),
        REASON,
    ),
    _table(
        "gaps",
        "The gap between the reference and production, split slice by slice.",
        REFERENCE,
        DATASET,
        MODEL,
        METRIC,
        *SLICE,
        _number("reference_share", "the slice's share of the reference"),
        _number("share", "its share of production"),
        _number("mix", "the part of the gap that the change of share explains"),
        _number("unexplained", "the part that it does not; null without production labels"),
    ),
    _table(
        "findings",
        "What the checks found.",
        _text("check_name", "the check"),
        _text("severity", "`info`, `warn` or `fail`"),
        DATASET,
        MODEL,
        *SLICE,
        _text("message", "what was found"),
        _text("action", "what to do"),
        _text("column_name", "the column that it is about"),
        METRIC,
        _number("value", "the value that was judged"),
        _number("bound", "the limit that it was held to"),
        _text("evidence_for", "`change_metric`, `change_sets`, `inconclusive`, `unchecked` or null"),
        _text("proposal", "TOML to paste into the config"),
        _flag("muted", "whether a `[[mute]]` keeps it out of the verdict and the exit status"),
        _text("mute_reason", "the mute's reason"),
    ),
)
TABLES = {table.name: table for table in _TABLES}
