"""The config's tables that say where the data is, and how to read it."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainSerializer,
    model_validator,
)

from ..urls import shown
from .values import Name, Names, Section, as_list

Role = Literal["train", "train_dev", "dev", "test", "production"]
ROLES: tuple[Role, ...] = ("train", "train_dev", "dev", "test", "production")
TRAINING: tuple[Role, ...] = ("train", "train_dev")
"""The roles of the training distribution, on which no model is judged."""
INPUTS = ("predictions", "labels", "tags", "features", "reviews", "splits")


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
Sources = Annotated[
    list[Annotated[Any, AfterValidator(_as_source)]], BeforeValidator(as_list), Field(min_length=1)
]
Paths = Annotated[
    list[Annotated[Any, AfterValidator(_as_path)]], BeforeValidator(as_list), Field(min_length=1)
]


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
    """The probability of whichever class was predicted, in place of `score` or `probability`. Takes `{model}`."""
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
    """How many examples a labelled one stands for: 50, if one in 50 was labelled.
    Used only when named, or in a file of `sample`."""
    time: Name | None = None
    """When the prediction was made. It sets the window, and the latest row of an id wins. Used only when named."""
    label_time: Name | None = None
    """When the label was given. The latest label of an id wins. Used only when named."""
    annotator: Name | None = None
    """Who gave the label, where an example has several. The majority or the mean counts. Used only when named."""
    fold: Name | None = None
    """The cross-validation fold. Used only when named."""
    trial: Name | None = None
    """Scores: which try a row is, where a model answers one example several times.
    Used only when named."""
    group: Name | None = None
    """What related examples share, such as a user. Intervals and tests allow for it. Used only when named."""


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
    """Renames this input's columns, as in `{ PassengerId = "id" }`."""
    header: Annotated[Names, Field(min_length=1)] | None = None
    """The column names of a file that has none. With `header_row`, they replace that row's."""
    match: Literal["id", "line"] = "id"
    """With `line`, the dataset's rows are matched by line number, not by id. Its files must be equally long."""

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
    """A set of examples. `train`, `train_dev`, `dev`, `test` and `production` have the role of their name."""

    predictions: Sources
    """A path, a glob, an `s3://` URL, a table of settings or a list of them. Paths take `{model}` and `{date}`."""
    labels: Sources | None = None
    """The labels, unless they sit in the predictions or features."""
    tags: Sources | None = None
    """Ids with their tags."""
    features: Sources | None = None
    """Ids with further columns, for segments and drift."""
    reviews: Sources | None = None
    """People's grades of some outputs: the id, the model, and the column that a measure's `human` names."""
    splits: Sources | None = None
    """A file of `boresight split`. The dataset keeps the ids whose `split` is its name. A file of folds
    gives each id its `fold` instead."""
    role: Role | None = None
    """The role of a dataset that has none of those names."""
    where: Name | None = None
    """A SQL condition that examples must meet."""
    window_days: Annotated[int, Field(ge=1, le=3660)] | None = None
    """How many days count, up to the run's date. A row's day comes from the `time` column or its path's
    `{date}`. Where paths hold `{date}`, the default is 1."""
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
