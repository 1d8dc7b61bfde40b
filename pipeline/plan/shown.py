"""Which input supplies each column of `show`."""

from dataclasses import replace

from ..errors import BoresightError
from .catalog import Catalog, has
from .dataset import DatasetPlan


def add_shown(catalog: Catalog, dataset: DatasetPlan) -> None:
    """Has the dataset's readings set aside those of the shown columns that their files have."""
    for name in catalog.config.show if dataset.inputs else ():
        if not (value := catalog.value(name, "text")):
            continue
        if not (owner := catalog.owner(value)):
            raise BoresightError(
                f"show: {name!r} is derived from columns of several inputs. Show those columns themselves."
            )
        input, alias = dataset.inputs[owner], f"shown_{len(dataset.shown)}"
        input.shown[name] = alias
        input.readings = [
            replace(reading, shown=reading.shown | {alias: value}) if has(reading.layout, value) else reading
            for reading in input.readings
        ]
