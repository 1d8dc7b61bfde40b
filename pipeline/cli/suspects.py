"""`suspects`: the labels to check."""

from typing import Annotated

import typer

from ..figures import counted, unit_of
from ..results import groups
from ..store.tables import LabelTurnRow, MetricRow, SuspectRow
from . import options
from .cells import answers, figure
from .formats import Format
from .night import Night, open_night
from .shown import say_shown, spread
from .table import table
from .terminal import heading, note, say

MOST = 5000


def suspects(
    dataset: options.Dataset = None,
    limit: Annotated[
        int, typer.Option("--limit", min=1, max=MOST, metavar="N", help="The most examples of each dataset.")
    ] = 20,
    date: options.Date = None,
    form: options.Format = Format.table,
    config: options.ConfigPath = None,
    store: options.Store = None,
) -> None:
    """Which labels are most likely to be wrong?

    Lists the labels that all the models together doubt most, with what they suggest, and says whether the
    ranking of models could turn on those labels. It changes no label, and does not say how many are wrong.

    Example: boresight suspects --limit 500 --format csv
    """
    from ..tasks import TASKS

    why = (
        "The run has no suspects. It takes labels that are classes or numbers, and a model that predicts something "
        "else. Scores outside [0, 1] predict nothing until `threshold` is set."
    )
    with open_night(config, store, date) as night:
        found = night.rows(SuspectRow, why).only(dataset=dataset)
        listed = [row for row in found.dicts() if row["place"] <= limit]
        by_dataset = groups(sorted(listed, key=lambda row: row["place"]), "dataset")
        on_ranking = {name: _on_ranking(night, name, len(rows)) for name, rows in by_dataset.items()}
        task = TASKS[night.run["task"]]
    if not spread(found.with_rows([row for rows in by_dataset.values() for row in rows])).needs_table(form):
        for name, sentences in on_ranking.items():
            note(f"{name}: {sentences}")
        return

    say("The labels that the models doubt most. Hard examples are among them: only a person can tell.", "dim")
    for name, rows in by_dataset.items():
        heading(name)
        table(
            ["id", "label", "suggested", "score"],
            [
                [
                    row["id"],
                    *answers([task.read_shown(row["label"]), task.read_shown(row["suggested"])]),
                    figure(row["score"]),
                ]
                for row in rows
            ],
        )
        say_shown(rows)
        say()
        say(on_ranking[name])


def _on_ranking(night: Night, dataset: str, listed: int) -> str:
    """Whether the ranking could turn on the first suspects of a dataset."""
    pairs = sorted(night.rows(LabelTurnRow).where(dataset=[dataset]), key=lambda row: row["place"])
    if not pairs:
        return "With fewer than two models to compare, there is no ranking to turn."
    metric, primary = pairs[0]["metric"], night.run["primary_metric"]
    labels = "this label" if listed == 1 else f"these {listed:,} labels"
    turning = [row for row in pairs if row["turns_at"]]
    within = [row for row in turning if (row["turns_at"] or 0) <= listed]
    if within:
        sentences = [f"The ranking by {metric} could turn on {labels}.", *map(_how, within)]
    else:
        sentences = [f"The ranking by {metric} cannot turn on {labels} alone."]
        if turning:
            sentences.append(_how(min(turning, key=lambda row: row["turns_at"] or 0)))
    ranked = night.rows(MetricRow).where(dataset=[dataset], metric=[metric], segment=["all"])
    if len({row["model"] for row in ranked if row["value"] is not None}) > len(pairs) + 1:
        sentences.append(f"Only the order of the best {len(pairs) + 1} models was tried.")
    if metric != primary:
        sentences.append(f"The ranking by {primary} was not tried, and may turn sooner.")
    return " ".join(sentences)


def _how(row: LabelTurnRow) -> str:
    return (
        f"{row['model_b']} is {unit_of(row['metric']).difference(row['lead'])} behind {row['model_a']}, and "
        f"would pass it if the top {counted(row['turns_at'] or 0, 'suspect')} went its way."
    )
