"""`agreement`: the annotators, held against each other."""

from ..figures import PLAIN, counted, unit_of, whole
from ..ranking import annotators_by_error
from ..results import groups
from ..store.tables import AgreementRow
from . import options
from .cells import count, figure
from .formats import Format
from .night import open_night
from .table import table
from .terminal import heading, say


def agreement(
    dataset: options.Dataset = None,
    limit: options.Limit = 10,
    date: options.Date = None,
    form: options.Format = Format.table,
    config: options.ConfigPath = None,
    store: options.Store = None,
) -> None:
    """Do the annotators agree?

    Shows Krippendorff's alpha, the ties, and each annotator's error against the label that the others give,
    the largest first. CSV and JSON hold every annotator.

    Example: boresight agreement --dataset dev
    """
    why = 'The run has no annotators. Name their column under [columns], as in annotator = "rater", and run again.'
    with open_night(config, store, date) as night:
        found = night.rows(AgreementRow, why).only(dataset=dataset)
    if not found.needs_table(form):
        return
    say(
        "Alpha is 1 for full agreement, and 0 for chance. An error is against the other annotators' label.",
        "dim",
    )
    for name, rows in groups(found.dicts(), "dataset").items():
        heading(name)
        overall = {row["statistic"]: row for row in rows if row["annotator"] is None}
        alpha = overall["alpha"]
        if not alpha["n"]:
            say("No example has labels from several annotators.")
            continue
        value = (
            "undefined, since all labels are alike" if alpha["value"] is None else PLAIN.value(alpha["value"])
        )
        ties = f" Ties, left unlabelled: {whole(overall['ties']['value'])}." if "ties" in overall else ""
        say(f"Krippendorff's alpha, on {counted(alpha['n'], 'example')} with several labels: {value}.{ties}")
        _show_annotators(annotators_by_error(rows), limit)


def _show_annotators(annotators: list[list[AgreementRow]], limit: int) -> None:
    say()
    table(
        ["annotator", *(row["statistic"] for row in annotators[0]), "n"],
        [
            [
                own[0]["annotator"],
                *(figure(row["value"], unit_of(row["statistic"])) for row in own),
                count(own[0]["n"]),
            ]
            for own in annotators[:limit]
        ],
    )
    if len(annotators) > limit:
        say(f"--limit shows {len(annotators) - limit:,} more.", "dim")
