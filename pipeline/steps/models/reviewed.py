"""What the rows of `metrics` say of a measure that people reviewed."""

from collections.abc import Sequence

from ...measure.by_people import ByPeople
from ...measure.measures import OfMeasure
from ...measure.metric import Metric
from ...tally.slices import Slice

UNCORRECTED = "by the judge alone: people's values do not correct it"


def add_reviews(metrics: Sequence[Metric], rows: dict[Slice, list[dict[str, object]]]) -> None:
    """People's own mean counts only their reviews, and a percentile or a chance of tries says whose grades it is of."""
    reviewed = {m.name: m for m in metrics if isinstance(m, OfMeasure) and m.source.is_reviewed}
    for row in (row for own in rows.values() for row in own) if reviewed else ():
        metric = reviewed.get(str(row["metric"]))
        if not metric or metric.name in (metric.source.name, metric.source.of_judge):
            continue
        if isinstance(metric, ByPeople):
            row["n"] = row["support"]
        elif row["value"] is not None:
            row["reason"] = f"{row['reason']}; {UNCORRECTED}" if row["reason"] else UNCORRECTED
