"""Retrieval: an example is a query. Models rank items for it, and judgments grade those items."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from ... import sql
from ...checks import meanings, valid_rows
from ...checks.findings import Finding
from ..engines import Engine
from ..inputs.spec import OutputColumn
from .base import Joining, Table, Task
from .model import Model, StagedModel

ASKED_OF_ALL = 0.5
"""Production's traffic is split among its models when less than this share of its queries has results of them all."""


class Retrieval(Task):
    name = "retrieval"
    schema = valid_rows.RETRIEVAL
    id_key = "query"
    row_keys = ("item",)
    label = "relevance"
    label_part = "grade"
    settings = ("metric.min_relevance",)
    primary = "map"
    loss = "map"
    overall = ("map", "mrr")

    def where_sifts_rows(self, keys: Collection[str]) -> bool:
        """A condition on the query alone drops the query, which would otherwise score 0 for having no results."""
        return any(key in keys for key in ("item", "score", "rank", "model"))

    def carried_outputs(self, model: StagedModel) -> Sequence[OutputColumn]:
        return ()

    def settled_by(self, outputs: Sequence[OutputColumn]) -> Sequence[OutputColumn]:
        """An item that is retrieved twice keeps its better place, unless the row holds several models' places."""
        return outputs if len({column.owner for column in outputs}) == 1 else ()

    def labels_add_examples(self, has_window: bool) -> bool:
        """A judged query with no results scores 0; but not in a window, where it may just not have been asked."""
        return not has_window

    def join(self, joined: Table, inputs: Mapping[str, str], joining: Joining) -> str:
        queries = joined.sql
        if _may_be_split(joining):
            results = {model.number: model.rows_in(inputs["predictions"]) for model in joining.models}
            queries = sql.subquery("tasks/asked", joined=queries, results=results)
        if not joining.labels_from:
            return queries
        cutoffs = sorted({metric.cutoff for metric in joining.metrics if metric.cutoff})
        found = {}
        for model in joining.models:
            aliases = {column.kind: column.alias for column in model.outputs}
            found[model.number] = sql.subquery(
                "tasks/found",
                results=model.rows_in(inputs["predictions"]),
                judged="judged",  # a step of queries.sql
                score=aliases.get("score"),
                place=aliases.get("place"),
                cutoffs=cutoffs,
            )
        return sql.subquery(
            "tasks/queries",
            joined=queries,
            judgments=inputs[joining.labels_from],
            found=found,
            min_relevance=joining.config.metric.min_relevance,
            cutoffs=cutoffs,
        )

    def added_in_join(self, model: StagedModel, joining: Joining) -> list[str]:
        """Each metric's term is a column."""
        if not joining.labels_from:
            return []
        terms = [term for metric in joining.metrics for term in metric.terms.values()]
        return [term.format(m=f"_{model.number}") for term in (*terms, "answered{m}")]

    def traffic_marks(self, engine: Engine, joined: str, joining: Joining) -> dict[int, str]:
        """A query that went to another arm was never put to the model, so it does not score 0."""
        if not _may_be_split(joining):
            return {}
        asked = {model.number: f"asked_{model.number}" for model in joining.models}
        counts = engine.collect("tasks/asked_of_all", joined=joined, asked=list(asked.values()))
        return asked if counts["of_all"].item() < ASKED_OF_ALL * counts["of_some"].item() else {}

    def doubts(
        self, engine: Engine, dataset: str, examples: str, models: Sequence[Model], classes: Sequence[str]
    ) -> Iterator[Finding]:
        if not engine.collect("tasks/unanswered", examples=examples, models=[])["judged"].item():
            return  # without judgments, the examples do not say who answered
        row = engine.collect("tasks/unanswered", examples=examples, models=[model.number for model in models])
        for model in models:
            unanswered = row[model.column("unanswered")].item()
            yield from meanings.unanswered_queries(dataset, model.name, unanswered, row["judged"].item())


def _may_be_split(joining: Joining) -> bool:
    """Models that have a column each share their rows, so each was asked every query."""
    return joining.is_production and len({model.code for model in joining.models}) > 1
