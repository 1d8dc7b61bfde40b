"""How well the annotators agree."""

from collections.abc import Iterator

from ..figures import PLAIN, counted, unit_of
from ..ranking import annotators_by_error
from ..results import groups
from ..store.tables import AgreementRow
from .page import Block, Table, count, figure, left_out, name, once, short
from .source import MOST_DATASETS, Source

MOST_ANNOTATORS = 8


def blocks(source: Source) -> Iterator[Block]:
    tables, notes = [], []
    found = groups(source.rows(AgreementRow), "dataset")
    for dataset, rows in list(found.items())[:MOST_DATASETS]:
        overall = {row["statistic"]: row for row in rows if row["annotator"] is None}
        if not overall["alpha"]["n"]:
            continue
        title = [short(dataset), f"alpha {PLAIN.value(overall['alpha']['value'])}"]
        if "ties" in overall:
            title.append(counted(int(overall["ties"]["value"] or 0), "tie"))
        annotators = annotators_by_error(rows)
        lines = [
            [
                name(own[0]["annotator"]),
                *(figure(row["value"], unit_of(row["statistic"])) for row in own),
                count(own[0]["n"]),
            ]
            for own in annotators[:MOST_ANNOTATORS]
        ]
        columns = ["annotator", *(row["statistic"] for row in annotators[0]), "n"]
        tables.append(Table(columns, lines, " · ".join(title)))
        notes += left_out(len(annotators), MOST_ANNOTATORS, "annotator", "agreement")
    notes += left_out(len(found), MOST_DATASETS, "dataset", "agreement")
    reading = (
        "Krippendorff's alpha is 1 for full agreement, and 0 for chance. Each annotator's error is against the "
        "label that the others give, the largest first."
    )
    yield Block("Annotators", reading, tables, notes=once(notes))
