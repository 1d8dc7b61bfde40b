"""What people call things, and the pattern that several names share."""

import os
import re
from collections.abc import Sequence


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


# Whole names, the likeliest first.
LABELS = _words(
    "label labels y_true truth ground_truth true_label actual actuals target gold gt true obs observed "
    "outcome y class"
)
TAGS = _words("tag tags")
MODELS = _words("model model_name model_id model_version classifier algorithm system")
FOLDS = _words("fold cv_fold fold_id kfold resample")
WEIGHTS = _words("weight weights importance")
GROUPS = _words("group user_id customer_id patient_id subject_id session_id series")
QUERIES = _words("query query_id qid topic topic_id question_id user user_id")
ITEMS = _words("item item_id doc doc_id docid docno document document_id passage_id pid product_id")
RELEVANCES = _words("relevance rel relevant judgment judgement grade label rating")
RANKS = _words("rank position")

# Words within names.
ID_WORDS = {"id", "uuid", "guid", "key", "idx", "index", "file", "filename", "path"}
LABEL_WORDS = {"label", "truth", "true", "actual", "target", "gold", "observed"}
PREDICTION_WORDS = set(_words("pred preds prediction predictions predicted ypred yhat hat forecast output"))
SCORE_WORDS = set(_words("score scores p prob probs proba probability confidence logit similarity"))
FILLER_WORDS = {"y", "label", "class", "value", "model", "positive"}
NOT_OUTPUT_WORDS = ID_WORDS | set(_words("time date at ms latency lower upper low high std count"))
CALENDAR_WORDS = {"year", "month", "week", "day", "date", "time", "timestamp"}
SEGMENT_WORDS = set(
    _words(
        "segment device platform country region language locale sex gender age channel source type category"
    )
)
ROLE_WORDS = {
    "train": ("train", "training"),
    "dev": ("dev", "val", "valid", "validation", "reference", "ref"),
    "test": ("test", "holdout"),
    "production": ("production", "prod", "live", "serving"),
}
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
