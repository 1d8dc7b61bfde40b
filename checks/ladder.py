"""What each step of the ladder from people to production stands for, and what to do about it."""

RUNGS = ("human", "train", "train_dev", "dev", "test", "production")
CAUSES = {
    "train": "avoidable bias",
    "train_dev": "variance",
    "dev": "mismatch",
    "test": "dev overfitted",
    "production": "shift in production",
}
"""By the rung that a step leads to."""
REMEDIES = {
    "train": "Fit the training set better: a larger model, better features, or longer training.",
    "train_dev": "Regularise the model, simplify it, or train on more data.",
    "dev": "Train on examples that are more like dev's.",
    "test": "Get a larger dev set, and do not tune on test.",
    "production": "See what differs with `boresight drift`.",
}
JOINER = " + "


def causes(above: str, below: str, sets_differ: bool = False) -> str:
    """All that may lie between two rungs. Where a rung between them is missing, its causes cannot be told apart."""
    found = [CAUSES[rung] for rung in RUNGS[RUNGS.index(above) + 1 : RUNGS.index(below) + 1]]
    if sets_differ and CAUSES["dev"] not in found:
        found.append(CAUSES["dev"])
    return JOINER.join(found)


def remedy(above: str, below: str, cause: str) -> str:
    if JOINER not in cause:
        return REMEDIES[below]
    if missing := RUNGS[RUNGS.index(above) + 1 : RUNGS.index(below)]:
        return f"Telling those apart takes the missing rungs: {', '.join(missing)}."
    return "Telling those apart takes two sets that are alike: `boresight split` makes them."
