"""A table's rows, narrowed by the user's filters, with the reason when none is left."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Generic, Self, cast

from ..errors import listing, suggestion
from ..results import AnyRow, slice_name
from .formats import Format, dump
from .options import EVERY
from .terminal import note

if TYPE_CHECKING:
    import polars as pl

Names = Sequence[str] | None


@dataclass(frozen=True)
class Rows(Generic[AnyRow]):
    frame: "pl.DataFrame"
    why_empty: str

    def dicts(self) -> list[AnyRow]:
        return cast(list[AnyRow], self.frame.to_dicts())

    def where(self, **wanted: Sequence[str]) -> list[AnyRow]:
        """The rows that have one of the wanted values, exactly, in each of these columns."""
        tests = (self.frame[column].is_in(values) for column, values in wanted.items())
        return replace(self, frame=self.frame.filter(*tests)).dicts()

    def values(self, column: str) -> list[Any]:
        return self.frame[column].drop_nulls().unique(maintain_order=True).to_list()

    def only(self, **filters: Names) -> Self:
        """The rows with the given names. A name matches exactly or, failing that, in any case and spacing."""
        rows = self
        for key, wanted in filters.items():
            if wanted and rows.frame.height:
                rows = rows._named(key.removesuffix("_"), wanted)
        return rows

    def sliced(self, segment: Names, slice_: Names) -> Self:
        """The overall rows, unless a segment or a slice is asked for."""
        return self.only(segment=segment or (None if slice_ else ["all"]), slice=slice_)

    def keep(self, test: Callable[[AnyRow], object], why_empty: str) -> Self:
        return self.with_rows([row for row in self.dicts() if test(row)], why_empty)

    def with_rows(self, rows: list[AnyRow], why_empty: str = "") -> Self:
        """Other rows of the same columns. If there were none already, the reason for that is kept."""
        frame = type(self.frame)(rows, schema=self.frame.schema)
        return replace(self, frame=frame, why_empty=why_empty if self.frame.height else self.why_empty)

    def needs_table(self, form: Format) -> bool:
        """Prints CSV or JSON, and why a result is empty. True where a table is still to be drawn."""
        if form is not Format.table:
            dump(self.frame.columns, self.frame.iter_rows(), form)
        if not self.frame.height:
            note(self.why_empty)
        return form is Format.table and bool(self.frame.height)

    def _named(self, column: str, wanted: Sequence[str]) -> Self:
        known = self.values(column)
        kept: list[str] = []
        missing = []
        for name in wanted:
            alike = [value for value in known if name == EVERY or _loose(value) == _loose(name)]
            kept += [name] if name in known else alike
            if not alike:
                missing.append(f"No rows have the {column} {name!r}.{suggestion(name, known)}")
        why = " ".join([*missing, f"To choose from: {listing(known)}."])
        if column == "segment" and any(not suggestion(name, known) for name in wanted if name not in known):
            why += " To slice by another column, list it under `segments` or [bins], and run again."
        if kept and missing:
            note(why)
        return replace(self, frame=self.frame.filter(self.frame[column].is_in(kept)), why_empty=why)


def title(row: Mapping[str, Any], *columns: str) -> str:
    """What a group of rows has in common, as a heading."""
    names = dict(row)
    if "slice" in columns:
        names["slice"] = slice_name(row)
    if row.get("class") is not None:
        names["class"] = f"class {row['class']}"
    return " · ".join(str(names[column]) for column in columns if names[column])


def _loose(name: str) -> str:
    return ",".join(part.strip() for part in name.casefold().split(","))
