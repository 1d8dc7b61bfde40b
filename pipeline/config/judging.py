"""The config's tables that say what to measure, and how to judge it."""

import datetime as dt
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    model_validator,
)

from .values import Amount, MetricName, Name, Names, Number, Section, Share, as_list

Tries = Annotated[
    list[Annotated[int, Field(ge=1, strict=True)]],
    BeforeValidator(as_list),
    AfterValidator(lambda numbers: sorted(set(numbers))),
    Field(max_length=20),
]


class Measure(Section):
    """A number for each model and example, such as a grade, a latency or a cost. Its mean is a metric."""

    value: Name | None = None
    """A column, or a SQL expression over the label, the features and the model's outputs. Takes `{model}`. By
    default, the column of the measure's name."""
    better: Literal["lower", "higher"]
    """Which values are better: `higher` or `lower`."""
    human: Name | None = None
    """The column of people's grades, on a sample of the same outputs. It corrects the mean, and adds the metrics
    `NAME_judge` and `NAME_human`. Takes `{model}`."""
    any_of: Tries = []
    """`[5]` adds the metric `NAME@5`: the chance that at least one of 5 tries passes."""
    all_of: Tries = []
    """`[5]` adds the metric `NAME^5`: the chance that all of 5 tries pass."""
    percentiles: Annotated[
        list[Annotated[Number, Field(gt=0, lt=100)]],
        BeforeValidator(as_list),
        AfterValidator(lambda numbers: sorted(set(numbers))),
        Field(max_length=20),
    ] = []
    """`[50, 95]` adds the metrics `NAME_p50` and `NAME_p95`."""


class Cost(Section):
    """The cost of one kind of mistake. Any other mistake costs 1."""

    actual: Name
    """The true class."""
    predicted: Name
    """The predicted class."""
    cost: Amount
    """What it costs."""


class Target(Section):
    """What models are ranked by, and how much each mistake counts."""

    primary: MetricName | None = None
    """The metric that ranks models: by default `error`; `mse` for regression; `map` for retrieval; the first
    measure for scores."""
    weights: dict[Name, Amount] = {}
    """The weight of each tag. An example takes the largest among its listed tags, or 1."""
    costs: list[Cost] = []
    """Prices for the `cost` metric, as in `[{ actual = "fraud", predicted = "ok", cost = 5 }]`. Any other
    mistake costs 1."""
    human_level: Number | None = None
    """The primary metric that people reach, for `ladder`. By default, that of the annotators, if there are any."""
    k: Annotated[list[Annotated[int, Field(ge=1)]], BeforeValidator(as_list)] = [5, 10]
    """Retrieval: the cut-offs of `precision@K`, `recall@K` and `ndcg@K`."""
    min_relevance: Annotated[Number, Field(gt=0)] | None = None
    """Retrieval: the lowest judgment that is relevant; by default, any above 0. `ndcg` keeps its gains."""


class Gate(Section):
    """A limit that a metric must keep."""

    metric: MetricName
    """The metric."""
    min: Number | None = None
    """The lowest value that passes."""
    max: Number | None = None
    """The highest value that passes."""
    max_worsening: Amount | None = None
    """How much worse than the champion a model may be, in the metric's own units. A miss only warns, so
    stopping a challenger in CI takes `--fail-on warn`."""
    segment: Annotated[
        Name, BeforeValidator(lambda v: ",".join(map(str, v)) if isinstance(v, list) else v)
    ] = "all"
    """Judge every slice of this segment: a column, a list of crossed columns, or `tag` for the tags."""
    slice: Name | None = None
    """Judge this slice alone. With no `segment`, it is looked for in every segment."""
    dataset: Name | None = None
    """Judge this dataset alone. By default, every labelled one but train and train_dev."""
    model: Name | None = None
    """Judge this model alone."""
    class_: Name | None = Field(None, alias="class")
    """Multiclass: judge this class alone."""
    severity: Literal["warn", "fail"] = "fail"
    """Whether a miss fails the run, or only warns. With a champion, other models' misses only warn."""
    confident: bool = False
    """Fail only when the whole 95% interval is past the limit."""

    @model_validator(mode="after")
    def _has_a_limit(self) -> Self:
        if self.min is None and self.max is None and self.max_worsening is None:
            raise ValueError("a gate needs one of min, max and max_worsening")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("min is above max, so nothing could pass")
        return self


class Preference(Section):
    """What users, reviewers or an A/B test said."""

    better: Name
    """The model that they prefer."""
    worse: Name
    """The model that they prefer it to."""

    @model_validator(mode="after")
    def _names_two(self) -> Self:
        if self.better == self.worse:
            raise ValueError("better and worse must be two different models")
        return self


class Drift(Section):
    """The columns to compare, beside segments, tags, outputs, labels and the features file's columns."""

    columns: Names = []
    """More columns, by name or by a pattern such as `*`."""
    ignore: Names = []
    """Columns to leave out, by name or pattern."""


class Alarms(Section):
    """The limits of the built-in checks."""

    alpha: Annotated[Number, Field(gt=0, lt=1)] = 0.05
    """The significance level of tests. Intervals are always 95%."""
    min_n: Annotated[int, Field(ge=1)] = 30
    """A slice or dataset with fewer examples is too small to judge."""
    min_drift: Amount = 0.1
    """A significant shift counts as drift once its distance or its PSI is this large."""
    tolerance: Amount = 0.1
    """How far the metric may move from dev's, as a share of dev's distance from perfect. At 0.1, an error
    of 3% may move by 0.3 points."""
    max_uncovered: Share = 0.05
    """The share of production that may be of kinds that dev lacks, such as a new country."""
    max_quarantined: Share = 0.01
    """The share of an input's rows that may be quarantined before the run fails."""


class Check(Section):
    """A check of your own. Each row that its query returns is a finding."""

    name: Name
    """The `check_name` of its findings, which `[[mute]]` takes."""
    severity: Literal["info", "warn", "fail"] = "fail"
    """The severity of its findings: `fail`, `warn` or `info`."""
    sql: Name
    """One read-only query, in which `latest.TABLE` is this run and `TABLE` has the earlier dates too."""


class Mute(Section):
    """Silences a known finding for a while. It is stored, but counts for neither verdict nor exit status."""

    check_name: Name
    """The check."""
    reason: Name
    """Why, for whoever reads the finding."""
    until: dt.date
    """The last run date on which it is muted."""
    column: Name | None = None
    """Mute it for this column alone."""
    slice: Name | None = None
    """Mute it for this slice alone."""
    dataset: Name | None = None
    """Mute it for this dataset alone."""
    model: Name | None = None
    """Mute it for this model alone."""
