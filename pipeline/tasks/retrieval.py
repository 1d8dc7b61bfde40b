"""Retrieval: an example is a query. Models rank items for it, and judgments grade those items."""

from collections.abc import Collection, Mapping, Sequence

from ... import sql
from ...checks import valid_rows
from ..inputs.spec import OutputColumn
from .base import Joining, Table, Task
from .model import StagedModel


class Retrieval(Task):
    name = "retrieval"
    schema = valid_rows.RETRIEVAL
    id_key = "query"
    row_keys = ("item",)
    label = "relevance"
    label_part = "grade"
    primary = "map"
    loss = "map"
    overall = ("map", "mrr")

    def where_sifts_rows(self, keys: Collection[str]) -> bool:
        """A condition on the query alone drops the query, which would otherwise score 0 for having no results."""
        return any(key in keys for key in ("item", "score", "rank", "model"))

    def carried_outputs(self, model: StagedModel) -> Sequence[OutputColumn]:
        return ()

    def labels_add_examples(self, has_window: bool) -> bool:
        """A judged query with no results scores 0; but not in a window, where it may just not have been asked."""
        return not has_window

    def join(self, joined: Table, inputs: Mapping[str, str], joining: Joining) -> str:
        if not joining.labels_from:
            return joined.sql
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
            joined=joined.sql,
            judgments=inputs[joining.labels_from],
            found=found,
            cutoffs=cutoffs,
        )

    def added_in_join(self, model: StagedModel, joining: Joining) -> list[str]:
        """Each metric's term is a column."""
        if not joining.labels_from:
            return []
        return [
            term.format(m=f"_{model.number}") for metric in joining.metrics for term in metric.terms.values()
        ]
