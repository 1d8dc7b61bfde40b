"""What people call things, and the pattern that several names share."""

import os
import re
from collections.abc import Sequence


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


# Whole names, the likeliest first.
LABELS = _words(
    "y_true ytrue truth ground_truth groundtruth true_label y_test y_val y_actual actual actuals gold "
    "label labels target gt true obs observed outcome y class"
)
TAGS = _words("tag tags")
MODELS = _words("model model_name model_id model_version classifier algorithm system")
GRADED_MODELS = (*MODELS, *_words("llm agent checkpoint candidate variant"))
ARMS = _words(
    "arm variant ab ab_group ab_variant ab_test test_group experiment_group experiment_arm treatment_group"
)
METRICS = _words("metric metric_name measure scorer evaluator")
FOLDS = _words("fold cv_fold fold_id kfold resample")
SPLITS = _words("split set subset partition dataset data_split data_type phase stage")
WEIGHTS = _words("weight weights importance")
GROUPS = _words("group user_id customer_id patient_id subject_id session_id series")
QUERIES = _words("query query_id qid topic topic_id question_id user user_id")
ITEMS = _words("item item_id doc doc_id docid docno document document_id passage_id pid product_id")
RELEVANCES = _words("relevance rel relevant judgment judgement grade label rating")
RANKS = _words("rank position")

# Words within names.
ID_WORDS = {"id", "uuid", "guid", "key", "idx", "index", "row", "file", "filename", "path"}
TRUTH_WORDS = {"truth", "groundtruth", "true", "actual", "gold"}
LABEL_WORDS = TRUTH_WORDS | {"label", "labels", "target", "observed"}
SURE_PREDICTION_WORDS = set(_words("pred preds predict prediction predictions predicted ypred yhat"))
PREDICTION_WORDS = SURE_PREDICTION_WORDS | {"hat", "forecast", "fitted", "output"}
SCORE_WORDS = set(
    _words("score scores p prob probs proba probability probabilities confidence logit similarity")
)
FILLER_WORDS = {"y", "label", "class", "value", "model", "positive", "point"}
FLAG_WORDS = {"is", "has", "was", "did", "will"}
BOUND_WORDS = {"lower", "upper", "lwr", "upr", "lo", "hi"}
ASIDE_WORDS = BOUND_WORDS | set(
    _words(
        "low high time date at ms latency std count type size indices mode encoding correct error resid residual"
    )
)
"""Of a column that only says something about an output or a label."""
NOT_OUTPUT_WORDS = ID_WORDS | ASIDE_WORDS
NEGATIVE_WORDS = set(_words("no non not neg negative absent normal benign healthy ham legit legitimate"))
CALENDAR_WORDS = {"year", "month", "week", "day", "date", "time", "timestamp"}
SEGMENT_WORDS = set(
    _words(
        "segment device platform country region language locale sex gender age channel source type category"
    )
)
KIND_WORDS = SEGMENT_WORDS | set(
    _words("subject topic domain difficulty level aspect criterion subset split")
)
EXAMPLE_WORDS = set(_words("example problem prompt question item doc case instance query qid idx"))
TRIAL_WORDS = set(_words("trial sample epoch attempt try repeat repetition rep seed run rollout"))
SETTING_WORDS = set(
    _words("task set dataset benchmark suite temperature temp shot shots fewshot fold version")
)
ANSWER_WORDS = set(
    _words("answer response completion output generation prediction result explanation reason")
)
GRADE_WORDS = set(
    _words("pass passed correct success solved resolved grade rating reward win match acc accuracy em")
)
DURATION_WORDS = set(_words("latency duration elapsed runtime time seconds ms ttft"))
LOWER_WORDS = DURATION_WORDS | set(
    _words(
        "cost price usd tokens error errors err loss wer cer toxicity toxic hallucination hallucinations hallucinated "
        "failed failure failures refused refusal wrong incorrect unsafe harmful violation violations jailbroken "
        "timeout crashed perplexity"
    )
)
"""Of a measure of which less is better."""
DENIAL_WORDS = set(_words("no non not without free"))
"""They turn a measure around: `error_free`, `not_solved`."""
MEASURE_WORDS = GRADE_WORDS | LOWER_WORDS | {"score"}
SIZE_WORDS = set(_words("words length len chars characters count n"))
PART_WORDS = set(_words("input output prompt completion total cached reasoning start end p50 p95 p99"))
"""Of the parts of one measure, which are no models: `input_tokens` and `output_tokens`."""
ROLE_WORDS = {
    "train": ("train", "training"),
    "dev": ("dev", "val", "valid", "validation", "reference", "ref"),
    "test": ("test", "holdout"),
    "production": ("production", "prod", "live", "serving"),
}

# Words within the names of files.
OUTPUT_FILE_WORDS = PREDICTION_WORDS | set(
    _words("forecasts fcst score scores outputs out submission submissions submit")
)
TRUTH_FILE_WORDS = LABEL_WORDS | set(_words("actuals targets solution solutions answer answers gt y"))

OUTPUT_WORDS = PREDICTION_WORDS | SCORE_WORDS
PLAIN_OUTPUT_WORDS = OUTPUT_WORDS | FILLER_WORDS
SEPARATORS = "_-./: "


def words(name: str) -> list[str]:
    """`trueLabel`, `true_label` and `True label` are the same two words."""
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def shared_start(texts: Sequence[str], separators: str = SEPARATORS) -> str:
    """What all the texts start with, up to a separator."""
    start = os.path.commonprefix(texts)  # noqa: RUF071 - these are not all paths
    return start[: max(map(start.rfind, separators)) + 1]


def template(names: Sequence[str], placeholder: str) -> tuple[str, list[str]]:
    """`pred_A` and `pred_B` give `pred_{model}`, with A and B."""
    start = shared_start(names)
    rest = [name.removeprefix(start) for name in names]
    end = shared_start([name[::-1] for name in rest])[::-1]
    return start + placeholder + end, [name.removesuffix(end) for name in rest]
