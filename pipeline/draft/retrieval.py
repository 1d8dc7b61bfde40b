"""The reading of a run of ranked results, and its judgments."""

import itertools
from collections.abc import Iterator

from . import names
from .guess import Doubt, Guess, unclear
from .joins import overlap, same_examples
from .outputs import named
from .request import Request
from .sample import called


def readings(request: Request) -> Iterator[Guess]:
    run, choices = request.predictions, request.choices
    query = called(run, names.QUERIES)
    item = called(run, names.ITEMS)
    if len(choices.id) == 2 and run.has(choices.id):
        query, item = map(run.column, choices.id)
    ranks = any(called(sample, [*names.RANKS, *names.RELEVANCES[:5]]) for sample in request.samples)
    if not choices.task and not (ranks and query and item):
        return
    if not query or not item:
        raise unclear([run], "which columns hold the query and the item", "Pass --id QUERY --id ITEM")
    judged = [
        (sample, column)
        for sample in [*request.others, run]
        if (
            column := next((c for c in sample if c.part == "label"), None) or called(sample, names.RELEVANCES)
        )
    ]
    if not judged:
        fix = "Name it with --label, pass the file of judgments too"
        raise unclear(request.samples, "which column holds the judgments", fix)
    holder, relevance = min(judged, key=lambda found: found[1].part != "label")
    score = next(itertools.chain(*reversed(named(run))), None)
    rank = called(run, names.RANKS)
    if not score and not rank:
        raise unclear([run], "which column holds the order of the results", "Name it with --score")
    model = called(run, [*names.MODELS, "run"])
    found = {
        "query": query,
        "item": item,
        "relevance": relevance,
        "score": score,
        "rank": rank,
        "model": model,
    }
    guess = Guess(
        "retrieval", {"predictions": [run]}, {key: column.name for key, column in found.items() if column}
    )
    guess.file_per_model = not model and same_examples([run], [query.name])
    of_queries = [
        sample
        for sample in request.others
        if sample is holder or (sample.has([query.name]) and not sample.has([item.name]))
    ]
    guess.add(of_queries, relevance.name)
    pair = [query.name, item.name]
    if not holder.has(pair):
        guess.doubt = Doubt(f"{holder.name} lacks {query.name!r} or {item.name!r}")
    elif run.is_whole and holder.is_whole and not overlap(run.key(pair), holder.key(pair)):
        guess.doubt = Doubt("no result has a judgment, so every metric is 0", may_be_right=True)
    yield guess
