"""The kinds of value that the config holds, and what its tables share."""

from typing import Annotated, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
)


def _as_text(value: object) -> object:
    """A name may be typed as a number or a boolean: `positive = 1`."""
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, int | float) else value


def as_list(value: object) -> object:
    return list(value) if isinstance(value, list | tuple) else [value]


Name = Annotated[str, BeforeValidator(_as_text), AfterValidator(str.strip), Field(min_length=1)]
Names = Annotated[list[Name], BeforeValidator(as_list)]
MetricName = Annotated[Name, AfterValidator(str.lower)]
Number = Annotated[float, Field(allow_inf_nan=False, strict=True)]
Amount = Annotated[Number, Field(ge=0)]
Share = Annotated[Number, Field(ge=0, le=1)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)


Overridden = TypeVar("Overridden", bound=Section)


def overridden(general: Overridden, own: Overridden) -> Overridden:
    """The general settings, but for those that `own` gives."""
    return general.model_copy(
        update=own.model_dump(include=set(type(general).model_fields), exclude_none=True)
    )
