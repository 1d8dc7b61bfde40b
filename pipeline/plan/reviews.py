"""Where a dataset holds people's values of its measures: in files of reviews, or beside the models' outputs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ...checks.valid_rows import Expect
from ..errors import BoresightError
from ..inputs.read import Kind, Layout, fold
from ..inputs.rules import FileColumn, Rule, Value
from ..inputs.spec import Field, Reading
from ..measure.measures import Measure
from .catalog import Catalog, has
from .review_files import MODEL, fits


@dataclass(frozen=True)
class Reviewed(FileColumn):
    """A column of the files of reviews. Another input may have one of the same name."""


def humans_of(catalog: Catalog, measures: Sequence[Measure]) -> Iterator[tuple[Measure, str]]:
    """The measures that have `human`, each with that."""
    for measure in measures:
        if human := catalog.config.measures[measure.name].human:
            yield measure, human


def weighs_reviews(catalog: Catalog, measures: Sequence[Measure], input: str) -> bool:
    """Whether a `sample_weight` in this input speaks of reviews, since the input has those."""
    names = [*catalog.names(input), *(catalog.config.derive if input == "predictions" else ())]
    return any(fits(human, name) for _, human in humans_of(catalog, measures) for name in names)


def values_of_people(
    catalog: Catalog, measures: Sequence[Measure], model: str, has_rivals: bool, weighs: bool
) -> dict[str, Value]:
    """One model's human values and their weights, by the column that each becomes.

    `weighs` says whether the `sample_weight` outside the files of reviews is theirs.
    """
    values, weight = {}, catalog.columns.sample_weight
    for measure, human in humans_of(catalog, measures):
        name = human.replace(MODEL, model)
        reviewed, beside = _in_reviews(catalog, name, "grade"), catalog.value(name, "grade")
        if reviewed and beside and not catalog.owner(beside, ["predictions"]):
            beside = None
        if has_rivals and MODEL not in human:
            _refuse_one_for_all(catalog, measure, human, reviewed, beside)
        if not (value := _either(reviewed, beside)):
            continue
        values[measure.human] = value
        if weight and (
            stands_for := _either(
                _in_reviews(catalog, weight, "number"), catalog.value(weight, "number") if weighs else None
            )
        ):
            values[measure.stands_for] = stands_for
    return values


def _in_reviews(catalog: Catalog, name: str, kind: Kind) -> Value | None:
    found = (column for layout in catalog.reviews for column in layout.columns if fold(column) == fold(name))
    return next((Reviewed(column, kind) for column in found), None)


def _either(first: Value | None, second: Value | None) -> Value | None:
    if first and second:
        return Rule(first.name, "coalesce(a, b)", (("a", first), ("b", second)), "number")
    return first or second


def _refuse_one_for_all(
    catalog: Catalog, measure: Measure, human: str, reviewed: Value | None, beside: Value | None
) -> None:
    """People judged one model's output, and their value must not be taken for every model's."""
    places = [
        layout.source.name
        for layout in catalog.reviews
        if reviewed and has(layout, reviewed) and _model_of(catalog, layout) is None
    ]
    by_row = all(_model_of(catalog, layout) for layout in catalog.layouts["predictions"])
    if beside and not (by_row and catalog.owner(beside, ["predictions"])):
        places.append(f"dataset {catalog.name!r}")
    if places:
        raise BoresightError(
            f"measures.{measure.name}.human: nothing says which model's output {human!r} is of, in {places[0]}. "
            f"Name a file with the column {catalog.named('model') or 'model'!r} under `reviews`, or give each model "
            f'a column, as in human = "{human}_{{model}}".'
        )


def _model_of(catalog: Catalog, layout: Layout) -> Value | str | None:
    name = catalog.named("model") or ""
    column = catalog.value(name, "text") or FileColumn(name, "text")
    return layout.source.model or (column if has(layout, column) else None)


def staged_reviews(
    catalog: Catalog, aliases: dict[FileColumn, str], ids: tuple[Value, ...], names_models: bool
) -> tuple[dict[str, Field], list[Reading]]:
    """The fields and readings of the input `reviews`. `aliases` are those of the columns that measures read."""
    values: dict[str, Value] = {alias: FileColumn(c.name, c.kind) for c, alias in aliases.items()}
    fields = {
        alias: Field(c.name, c.kind, "grade", Expect("number" if c.kind == "grade" else "weight"), True)
        for c, alias in aliases.items()
    }
    for key in ("trial", "annotator"):  # several reviews of one output, which are averaged
        if (name := catalog.named(key)) and _in_reviews(catalog, name, "id"):
            values[key], fields[key] = FileColumn(name, "id"), Field(name, "id", "key")
    readings = []
    for layout in catalog.reviews:
        if not any(c.kind == "grade" and has(layout, c) for c in aliases):
            raise _no_human(catalog, layout)
        for root in (root for value in ids for root in value.roots()) if ids else [FileColumn("id", "id")]:
            if not ids or not has(layout, root):
                fix = "Give the predictions and the reviews an id, and name it with id under [columns]."
                raise catalog.missing(root.name, "tells which example a review is of", fix, layout)
        own = {alias: value for alias, value in values.items() if has(layout, value)}
        readings.append(Reading(layout, ids, own, _model_of(catalog, layout) if names_models else None))
    if len({reading.model is None for reading in readings}) > 1:
        raise BoresightError(
            f"Some files of reviews of dataset {catalog.name!r} name the model, and some do not. Lay them out alike."
        )
    return fields, readings


def _no_human(catalog: Catalog, layout: Layout) -> BoresightError:
    for name, measure in catalog.config.measures.items():
        if measure.human:
            fix = (
                "Where a column names the model, leave {model} out."
                if MODEL in measure.human
                else "Mend either."
            )
            return catalog.missing(measure.human, f"measures.{name}.human names", fix, layout)
    return BoresightError(
        f'datasets.{catalog.name} has `reviews`, but no measure reads them. Add human = "COLUMN" to one.'
    )


def refuse_absent_humans(catalogs: Sequence[Catalog], measures: Sequence[Measure], found: set[str]) -> None:
    """`found` are the columns that `values_of_people` gave in any dataset. A file of reviews may yet be filled."""
    if any(catalog.dataset.reviews and not catalog.reviews for catalog in catalogs):
        return
    for measure, human in humans_of(catalogs[0], measures):
        if measure.human not in found:
            fix = (
                "Mend the name, or name the file that has it with `reviews`, beside `predictions`. If nobody has "
                "reviewed anything yet, leave `human` out until then."
            )
            raise catalogs[0].missing_value(human, f"measures.{measure.name}.human names", fix)
