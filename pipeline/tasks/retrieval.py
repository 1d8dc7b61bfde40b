"""Retrieval: an example is a query. Models rank items for it, and judgments grade those items."""

from .base import Task


class Retrieval(Task):
    name = "retrieval"
    primary = "map"
    loss = "map"
    overall = ("map", "mrr")
    label = "relevance"
    outputs = ("score", "rank")
    ranks_items = True
