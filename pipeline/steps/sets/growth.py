"""Which values of a drifted column have moved, so that its finding can name them."""

from collections.abc import Mapping, Sequence
from typing import Any

from ....checks.drift import ColumnDrift, Growth
from ....checks.figures import PLAIN, between
from ...measure.distances import REST
from ...tally.slices import ALL, MISSING

Bin = Mapping[str, Any]


def growth_of(histograms: Sequence[Bin], row: ColumnDrift) -> Growth | None:
    """The bin, or the bins on one side of a value, whose share has changed most. Slices have no histograms."""
    bins = [bin for bin in histograms if bin["column_name"] == row.column_name and row.segment == ALL.segment]
    missing = [bin for bin in bins[-1:] if bin["label"] == MISSING and "lower" not in bin]
    if row.method == "nulls":
        return _of("missing", missing) if missing else None
    bins = bins[: len(bins) - len(missing)]
    unit = PLAIN.apart(*(bin["upper"] for bin in bins))
    found = []
    for at, bin in enumerate(bins, 1):
        if bin["upper"] is None:
            found.append(
                _of("one of its rarer values" if bin["label"] == REST else repr(bin["label"][:60]), [bin])
            )
            continue
        if bin["lower"] == bin["upper"]:
            found.append(_of(unit.cell(bin["upper"]), [bin]))
        if at < len(bins):
            found.append(_of(f"at most {unit.cell(bin['upper'])}", bins[:at]))
            found.append(_of(f"above {unit.cell(bin['upper'])}", bins[at:]))
        if bin["lower"] != bin["upper"]:
            found.append(_of(f"from {between(bin['lower'], bin['upper'], unit)}", [bin]))
    return max(
        found, key=lambda own: (round(abs(own.after - own.before), 9), own.after > own.before), default=None
    )


def _of(values: str, bins: Sequence[Bin]) -> Growth:
    return Growth(values, sum(bin["reference_share"] for bin in bins), sum(bin["share"] for bin in bins))
