"""Writes the tables of a config that define the metric, as TOML."""

from ..config import Config
from ..toml_text import toml_key, toml_text


def replacement(old: Config, new: Config) -> tuple[str, str]:
    """The tables that differ, each of them whole, and where in the old config they go."""
    target, lines = new.metric, ["[metric]"]
    if target.primary:
        lines.append(f"primary = {toml_text(target.primary)}")
    if target.weights:
        weights = (f"{toml_key(tag)} = {_number(weight)}" for tag, weight in target.weights.items())
        lines.append(f"weights = {{ {', '.join(weights)} }}")
    if target.costs:
        costs = (
            f"    {{ actual = {toml_text(c.actual)}, predicted = {toml_text(c.predicted)}, cost = {_number(c.cost)} }},"
            for c in target.costs
        )
        lines += ["costs = [", *costs, "]"]
    if "k" in target.model_fields_set:
        lines.append(f"k = {target.k}")
    if target.min_relevance:
        lines.append(f"min_relevance = {_number(target.min_relevance)}")
    tables = ["metric"]
    if new.tags != old.tags:
        lines = [
            "[tags]",
            *(f"{toml_key(tag)} = {toml_text(rule)}" for tag, rule in new.tags.items()),
            "",
            *lines,
        ]
        tables.insert(0, "tags")
    replaced = [f"[{table}]" for table in tables if table in old.model_fields_set]
    where = "Paste this at the end of the config."
    if replaced:
        where = (
            f"Take {' and '.join(replaced)}, with any sub-tables, out of the config, and paste this at its end. "
            "It keeps your other settings."
        )
    return "\n".join(lines) + "\n", where


def _number(value: float) -> str:
    return repr(float(value)).removesuffix(".0")
