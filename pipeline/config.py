"""What `boresight.toml` may hold. The descriptions here are the config reference."""

import datetime as dt
import re
import zoneinfo
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    PrivateAttr,
    ValidationInfo,
    field_validator,
    model_validator,
)

from .urls import shown

Role = Literal["train", "dev", "test", "production"]
ROLES: tuple[Role, ...] = ("train", "dev", "test", "production")
INPUTS = ("predictions", "labels", "tags", "features")
RESERVED_SEGMENTS = ("all", "tag")


def _as_text(value: object) -> object:
    """A name may be typed as a number or a boolean: `positive = 1`."""
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, int | float) else value


def _as_list(value: object) -> object:
    return list(value) if isinstance(value, list | tuple) else [value]


def _as_source(value: object) -> object:
    if isinstance(value, Mapping | Input):
        return Input.model_validate(value)
    return _as_path(value)


def _dotted(value: object) -> object:
    """TOML reads the bare key `features.age` as a table within a table."""
    if not isinstance(value, Mapping):
        return value
    flat: dict[str, object] = {}
    for key, inner in value.items():
        below = _dotted(inner)
        flat |= {f"{key}.{k}": v for k, v in below.items()} if isinstance(below, dict) else {key: inner}
    return flat


def _as_path(value: object) -> object:
    if isinstance(value, str | Path):
        return str(value)
    if type(value).__module__.partition(".")[0] in ("polars", "pandas") or hasattr(
        value, "__arrow_c_stream__"
    ):
        return value
    raise ValueError("expected a path, a glob, an s3:// URL or a list of them")


def _as_url(value: object) -> object:
    """Refuses what pydantic's own error would quote."""
    if not isinstance(value, str):
        raise ValueError("expected a database's URL, as text")
    return value


Url = Annotated[str, BeforeValidator(_as_url), PlainSerializer(shown)]
Name = Annotated[str, BeforeValidator(_as_text), AfterValidator(str.strip), Field(min_length=1)]
Names = Annotated[list[Name], BeforeValidator(_as_list)]
MetricName = Annotated[Name, AfterValidator(str.lower)]
Number = Annotated[float, Field(allow_inf_nan=False, strict=True)]
Amount = Annotated[Number, Field(ge=0)]
Share = Annotated[Number, Field(ge=0, le=1)]
Sources = Annotated[
    list[Annotated[Any, AfterValidator(_as_source)]], BeforeValidator(_as_list), Field(min_length=1)
]
Paths = Annotated[
    list[Annotated[Any, AfterValidator(_as_path)]], BeforeValidator(_as_list), Field(min_length=1)
]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)


Overridden = TypeVar("Overridden", bound=Section)


def overridden(general: Overridden, own: Overridden) -> Overridden:
    """The general settings, but for those that `own` gives."""
    return general.model_copy(
        update=own.model_dump(include=set(type(general).model_fields), exclude_none=True)
    )


class Columns(Section):
    """Where the files use other names than boresight's own."""

    id: Names | None = None
    """What identifies an example; a list for a composite key. May be absent when one file holds everything."""
    label: Name | None = None
    """The truth."""
    prediction: Name | None = None
    """The predicted class or number. With `{model}` in the name, there is a column for each model."""
    score: Name | None = None
    """Binary: higher means positive. Retrieval: higher ranks first. Takes `{model}`."""
    probability: Name | None = None
    """Multiclass: a column for each class, named with `{class}`, and optionally `{model}`."""
    confidence: Name | None = None
    """Binary: the probability of whichever class was predicted, in place of `score`. Takes `{model}`."""
    model: Name | None = None
    """The model that made the row, where models share a file and a column."""
    tag: Name | None = None
    """The example's tags: one, a list, or several in a cell."""
    query: Name | None = None
    """Retrieval: the query."""
    item: Name | None = None
    """Retrieval: the item that was retrieved or judged."""
    relevance: Name | None = None
    """Retrieval: the judgment. Above 0 is relevant, unless `min_relevance` is set. It is the gain of `ndcg`."""
    rank: Name | None = None
    """Retrieval: the position, lowest first. Used where there is no score."""
    weight: Name | None = None
    """The harm of getting this example wrong. Used only when named."""
    sample_weight: Name | None = None
    """One over the chance that the example was labelled. Used only when named."""
    time: Name | None = None
    """When the prediction was made. It sets the window, and the latest row of an id wins. Used only when named."""
    label_time: Name | None = None
    """When the label was given. The latest label of an id wins. Used only when named."""
    annotator: Name | None = None
    """Who gave the label, where an example has several. The majority or the mean counts. Used only when named."""
    fold: Name | None = None
    """The cross-validation fold. Used only when named."""
    trial: Name | None = None
    """Scores: what tells apart one model's repeated tries of one example. Used only when named."""
    group: Name | None = None
    """What makes examples dependent, such as a user. Intervals and tests allow for it. Used only when named."""


class Formats(Section):
    """Settles what a file leaves ambiguous. Nothing here is needed until a message asks for it."""

    decimal: Literal[".", ","] | None = None
    """The decimal mark, for numbers such as `1,234`."""
    date_order: Literal["dmy", "mdy"] | None = None
    """The order of day and month, for dates such as `01/02/2024`."""
    separator: Annotated[str, Field(min_length=1, max_length=1)] | None = None
    """What separates the fields of a text file."""
    quote: Literal['"', "'", ""] | None = None
    """What encloses a field of a text file; `""` for nothing, as in plain TSV."""
    encoding: Name | None = None
    """The encoding of text files, by its Python name."""
    header_row: Annotated[int, Field(ge=1)] | None = None
    """The line or spreadsheet row that holds the column names, counted from 1."""
    sheet: Name | None = None
    """The worksheet to read, where a workbook has data on several."""


class Input(Formats):
    """A table of settings in place of a path. It takes the keys of `[formats]` too, and overrides them."""

    path: Paths | None = None
    """A path, a glob, an `s3://` URL or a list of them."""
    url: Url | None = Field(default=None, repr=False)
    """In place of `path`: a database's URL, such as `${DATABASE_URL}`."""
    query: Name | None = None
    """What to select from it. `:start` is the window's first day, and `:end` the day after its last."""
    rename: Annotated[dict[Name, Name], BeforeValidator(_dotted)] = {}
    """The input's name for a column, and the name that the config knows it by."""
    header: Annotated[Names, Field(min_length=1)] | None = None
    """The column names of a file that has none. With `header_row`, they replace that row's."""
    match: Literal["id", "line"] = "id"
    """With `line`, the dataset's rows are matched by their place. Its files must be equally long."""

    @model_validator(mode="after")
    def _says_where(self) -> Self:
        if (self.path is None) == (self.url is None) or (self.url is None) != (self.query is None):
            raise ValueError('a table of settings needs path = "...", or else url = "..." and query = "..."')
        if self.query and self.match == "line" and not re.search(r"(?i)\border\s+by\b", self.query):
            raise ValueError('match = "line" needs a query with `order by`, or its rows come in any order')
        return self


def as_input(entry: object) -> Input:
    """An entry of a dataset's input as a table of settings, which a bare path is short for."""
    return entry if isinstance(entry, Input) else Input(path=[entry])


class Dataset(Section):
    """A set of examples. `train`, `dev`, `test` and `production` have the role of their name."""

    predictions: Sources
    """A path, a glob, an `s3://` URL, a table of settings or a list of them. Paths take `{model}` and `{date}`."""
    labels: Sources | None = None
    """The labels, unless they sit in the predictions or features."""
    tags: Sources | None = None
    """Ids with their tags."""
    features: Sources | None = None
    """Ids with further columns, for segments and drift."""
    role: Role | None = None
    """Needed by a dataset with any other name."""
    where: Name | None = None
    """A SQL condition that examples must meet."""
    window_days: Annotated[int, Field(ge=1, le=3660)] | None = None
    """The days up to the run's date that count, by `{date}` or the `time` column. One, where paths hold `{date}`."""
    label_delay_days: Annotated[int, Field(ge=0, le=3660)] = 0
    """Metrics use the window that ended this many days ago. Drift uses the fresh one."""
    min_labels: Annotated[int, Field(ge=0)] | None = None
    """The verdict is `inconclusive` until this many examples have a label. `resample` writes it."""
    default_label: Name | None = None
    """The label of an example that has none, where only chargebacks, clicks or the like are recorded."""
    columns: Columns = Columns()
    """Overrides `[columns]` for this dataset."""
    formats: Formats = Formats()
    """Overrides `[formats]` for this dataset."""


Tries = Annotated[
    list[Annotated[int, Field(ge=1, strict=True)]],
    BeforeValidator(_as_list),
    AfterValidator(lambda numbers: sorted(set(numbers))),
    Field(max_length=20),
]


class Measure(Section):
    """A number for each model and example, such as a grade, a latency or a cost. Its mean is a metric."""

    value: Name | None = None
    """A column, or a SQL expression over the label, the features and the model's outputs. Takes `{model}`. By
    default, the column of the measure's name."""
    better: Literal["lower", "higher"]
    """Which values are better."""
    any_of: Tries = []
    """For each K, the metric `NAME@K`: the chance that at least one of K tries passes."""
    all_of: Tries = []
    """For each K, the metric `NAME^K`: the chance that all of K tries pass."""
    percentiles: Annotated[
        list[Annotated[Number, Field(gt=0, lt=100)]],
        BeforeValidator(_as_list),
        AfterValidator(lambda numbers: sorted(set(numbers))),
        Field(max_length=20),
    ] = []
    """For each P, between 0 and 100, the metric `NAME_pP`."""


class Cost(Section):
    """The cost of one kind of mistake. Any other mistake costs 1."""

    actual: Name
    """The true class."""
    predicted: Name
    """The predicted class."""
    cost: Amount
    """What it costs."""


class Target(Section):
    """The target, defined apart from any model."""

    primary: MetricName | None = None
    """The metric that ranks models: by default `error`; `mse` for regression; `map` for retrieval; the first
    measure for scores."""
    weights: dict[Name, Amount] = {}
    """The weight of each tag. An example takes the largest among its listed tags, or 1."""
    costs: list[Cost] = []
    """The cost matrix of the `cost` metric."""
    k: Annotated[list[Annotated[int, Field(ge=1)]], BeforeValidator(_as_list)] = [5, 10]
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
    """How much worse than the champion a model may be, in the metric's own units."""
    segment: Annotated[
        Name, BeforeValidator(lambda v: ",".join(map(str, v)) if isinstance(v, list) else v)
    ] = "all"
    """Judge every slice of this segment; `tag` for the tags."""
    slice: Name | None = None
    """Judge this slice alone."""
    dataset: Name | None = None
    """Judge this dataset alone. By default, every labelled one but train."""
    model: Name | None = None
    """Judge this model alone."""
    class_: Name | None = Field(None, alias="class")
    """Multiclass: judge this class alone."""
    severity: Literal["warn", "fail"] = "fail"
    """What missing the limit is."""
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
    """The distance or PSI from which a significant shift is flagged."""
    tolerance: Amount = 0.1
    """How far the metric may move, as a share of its scale: as a rule, dev's distance from perfect."""
    max_uncovered: Share = 0.05
    """The share of production that may have no counterpart in dev."""
    max_quarantined: Share = 0.01
    """The share of an input's rows that may be quarantined before the run fails."""


class Check(Section):
    """A check of your own. Each row that its query returns is a finding."""

    name: Name
    """The `check_name` of its findings, which `[[mute]]` takes."""
    severity: Literal["info", "warn", "fail"] = "fail"
    """What a row is."""
    sql: Name
    """One read-only query, in which `latest.TABLE` is this run and `TABLE` has the earlier dates too."""


class Mute(Section):
    """Silences a known finding for a while. It is still stored."""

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


def _as_spelled(metric: str, info: ValidationInfo) -> str:
    """A metric's name in lower case, as `[measures]` spells it if it is a measure's."""
    for name in sorted(info.data.get("measures", ()), key=len, reverse=True):
        if found := re.fullmatch(rf"{re.escape(name.lower())}([@^]\d+|_p[\d.]+)?", metric):
            return f"{name}{found[1] or ''}"
    return metric


class Config(Section):
    """A project: its task, its data and its target."""

    task: Literal["binary", "multiclass", "regression", "retrieval", "scores"]
    """What the models do."""
    positive: Name | None = None
    """Binary: the positive class. May be left out for 0/1, true/false and yes/no labels."""
    classes: list[Name] | None = None
    """The classes. Any other label or prediction is then quarantined."""
    class_names: dict[Name, Name] = {}
    """From a name as the files have it to the class's name, for labels, predictions and probability columns."""
    missing_labels: Names = []
    """Labels, such as -1, that mean no label."""
    threshold: Number | dict[Name, Number] | None = None
    """Binary, with no prediction column: a score at or above it is positive. One number, or one for each
    model. 0.5 by default for scores in [0, 1]; other scores get only ranking metrics without it."""
    models: Names | None = None
    """Evaluate these models alone. Needed where a column's name is a bare `{model}`."""
    champion: Name | None = None
    """The model in production. By default, the one that serves most of it, unless several score it all."""
    segments: list[Names] = []
    """The columns to slice by. An inner list crosses its columns. Every tag is a slice too."""
    show: Annotated[Names, Field(max_length=20)] = []
    """Columns that go with an example wherever a person must look at it, cut to 500 characters. Never features."""
    store: Name = "results"
    """The folder of the tables."""
    timezone: Name = "UTC"
    """Where a day begins, and the zone of times that give none."""
    columns: Columns = Columns()
    formats: Formats = Formats()
    derive: dict[Name, Name] = {}
    """New columns, each by a SQL expression."""
    bins: dict[Name, Annotated[list[Number], Field(min_length=1)]] = {}
    """Numeric columns as segments. Each edge opens the next bin."""
    tags: dict[Name, Name] = {}
    """Tags by rule, each a SQL condition, never on a model's output."""
    datasets: Annotated[dict[Name, Dataset], Field(min_length=1)]
    measures: Annotated[dict[Name, Measure], Field(max_length=50)] = {}
    metric: Target = Target()
    gates: list[Gate] = []
    preferences: list[Preference] = []
    drift: Drift = Drift()
    alarms: Alarms = Alarms()
    checks: list[Check] = []
    mute: list[Mute] = []

    _folder: Path = PrivateAttr(default_factory=Path.cwd)
    _path: Path | None = PrivateAttr(default=None)

    @property
    def path(self) -> Path | None:
        """The file that it was read from, if any."""
        return self._path

    @property
    def folder(self) -> Path:
        """What relative paths start from."""
        return self._folder

    @property
    def all_columns(self) -> list[Columns]:
        """`[columns]`, and each dataset's own."""
        return [self.columns, *(dataset.columns for dataset in self.datasets.values())]

    @property
    def main_production(self) -> str | None:
        """The dataset that new sets are drawn from: the one named for the role, or else the first that has it."""
        names = [name for name in self.datasets if self.role(name) == "production"]
        return "production" if "production" in names else next(iter(names), None)

    def role(self, dataset: str) -> Role:
        return self.datasets[dataset].role or ROLES[ROLES.index(dataset)]

    @field_validator("metric")
    @classmethod
    def _primary_as_spelled(cls, target: Target, info: ValidationInfo) -> Target:
        if not target.primary:
            return target
        return target.model_copy(update={"primary": _as_spelled(target.primary, info)})

    @field_validator("gates")
    @classmethod
    def _gates_as_spelled(cls, gates: list[Gate], info: ValidationInfo) -> list[Gate]:
        return [gate.model_copy(update={"metric": _as_spelled(gate.metric, info)}) for gate in gates]

    @field_validator("timezone")
    @classmethod
    def _is_a_zone(cls, name: str) -> str:
        if name != "UTC" and name not in zoneinfo.available_timezones():
            raise ValueError(f"{name!r} is not a time zone; use an IANA name such as 'Europe/Berlin'")
        return name

    @field_validator("bins")
    @classmethod
    def _edges_rise(cls, bins: dict[str, list[float]]) -> dict[str, list[float]]:
        for column, edges in bins.items():
            if edges != sorted(set(edges)):
                raise ValueError(f"the edges of {column!r} must rise, as in {sorted(set(edges))}")
        return bins

    @field_validator("segments")
    @classmethod
    def _not_reserved(cls, segments: list[list[str]]) -> list[list[str]]:
        for columns in segments:
            if not columns:
                raise ValueError("a crossed segment needs columns; remove the empty list")
            if len(columns) == 1 and columns[0].casefold() in RESERVED_SEGMENTS:
                raise ValueError(f"{columns[0]!r} is reserved; give the column another name under [derive]")
        return segments

    @field_validator("datasets")
    @classmethod
    def _have_roles(cls, datasets: dict[str, Dataset]) -> dict[str, Dataset]:
        for name, dataset in datasets.items():
            if dataset.role is None and name not in ROLES:
                raise ValueError(f'{name!r} needs role = "...", one of {", ".join(ROLES)}')
        return datasets
