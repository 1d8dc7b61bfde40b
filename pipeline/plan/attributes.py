"""What describes an example: segments, tags by rule, and features. Aliases are the same in every dataset."""

import fnmatch
import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import polars as pl

from ..config import Config
from ..errors import BoresightError, suggestion
from ..inputs.read import Kind, fold
from ..inputs.rules import Bins, Value, on_nothing
from .catalog import Catalog

MOST_SEGMENTS = 50
MOST_FEATURES = 1000


@dataclass(frozen=True)
class Feature:
    """A column to compare between datasets, and to search for weak slices."""

    name: str
    """As a rule under `[tags]` would name it."""
    column: str
    kind: Literal["number", "category", "vector"]
    is_segment: bool


@dataclass(frozen=True)
class Attributes:
    segments: dict[str, str]
    """The alias of each segment column."""
    slicings: tuple[tuple[str, ...], ...]
    """The segment columns that are sliced by, alone or crossed."""
    rule_tags: dict[str, str]
    features: tuple[Feature, ...]
    weight: str | None = None
    """The name under which drift compares the weight column; None where it is ignored, or a segment already."""
    free_text: tuple[str, ...] = ()
    """The columns that would be features, but for the length of their text."""

    def values(self, catalog: Catalog) -> dict[str, Value | None]:
        """Where this dataset has each alias; None where it has not."""
        config = catalog.config
        values = {alias: _segment(catalog, name) for name, alias in self.segments.items()}
        for name, alias in self.rule_tags.items():
            values[alias] = catalog.rule(f"tags.{name}", config.tags[name], "boolean")
        for feature in self.features:
            kind: Kind = "text" if feature.kind == "category" else feature.kind
            values.setdefault(feature.column, catalog.value(feature.name, kind))
        return values


def attributes_of(config: Config, catalogs: Sequence[Catalog], taken: set[str]) -> Attributes:
    """`taken` are the folded names of ids, labels, outputs and the like, which are never features."""
    names: dict[str, str] = {}
    for name in itertools.chain(*config.segments, config.bins):
        names.setdefault(fold(name), name)
    crossings = (*config.segments, *([name] for name in config.bins))
    spelled = ([names[fold(name)] for name in crossing] for crossing in crossings)
    slicings = tuple(dict.fromkeys(tuple(dict.fromkeys(crossing)) for crossing in spelled))
    if len(slicings) > MOST_SEGMENTS:
        raise BoresightError(
            f"There are {len(slicings)} segments, and the limit is {MOST_SEGMENTS}. Drop some."
        )
    segments = {name: f"seg_{number}" for number, name in enumerate(names.values())}
    rule_tags = {name: f"rule_{number}" for number, name in enumerate(config.tags)}
    features = _features(config, catalogs, segments, taken)
    weight = next(filter(None, (catalog.named("weight") for catalog in catalogs)), None)
    if weight and (fold(weight) in names or matching([weight], config.drift.ignore)):
        weight = None
    free_text = _free_text(catalogs, features)
    features = tuple(feature for feature in features if feature.name not in free_text)
    return Attributes(segments, slicings, rule_tags, features, weight, free_text)


def _free_text(catalogs: Sequence[Catalog], features: Sequence[Feature]) -> tuple[str, ...]:
    """Such text is never read: it would fill the memory, and nearly every value is a category of its own."""
    if not catalogs:
        return ()
    names = [
        feature.name
        for feature in features
        if not feature.is_segment and fold(feature.name) not in catalogs[0].derive
    ]
    found = catalogs[0].kinds.are_free_text([catalog.all_layouts() for catalog in catalogs], names)
    return tuple(name for name in names if fold(name) in found)


def _segment(catalog: Catalog, name: str) -> Value | None:
    edges = {fold(key): edges for key, edges in catalog.config.bins.items()}.get(fold(name))
    value = catalog.value(name, "number" if edges else "text")
    return Bins(value, tuple(edges)) if value and edges else value


def _features(
    config: Config, catalogs: Sequence[Catalog], segments: dict[str, str], taken: set[str]
) -> tuple[Feature, ...]:
    everything = [*(name for catalog in catalogs for name in catalog.names()), *config.derive]
    for pattern in config.drift.columns:
        if catalogs and not matching(everything, [pattern]):
            raise BoresightError(
                f"drift.columns: {pattern!r} matches no column.{suggestion(pattern, everything)}"
            )
    taken = taken | set(map(fold, config.show))
    offered = [name for catalog in catalogs for name in catalog.names("features")]
    chosen = {fold(name): name for name in [*offered, *matching(everything, config.drift.columns)]}
    chosen = {fold(name): name for name in segments} | {
        folded: name for folded, name in chosen.items() if folded not in taken | set(map(fold, segments))
    }
    names = [name for name in chosen.values() if not matching([name], config.drift.ignore)]
    if len(names) > MOST_FEATURES:
        raise BoresightError(
            f"There are {len(names):,} feature columns, and the limit is {MOST_FEATURES:,}. Leave some out with "
            "drift.ignore, or keep an embedding in one list column."
        )
    binned = set(map(fold, config.bins))
    for catalog in catalogs:
        catalog.kinds.learn(list(catalog.all_layouts()), (name for name in names if name not in segments))
    features = []
    for number, name in enumerate(names):
        if name in segments and fold(name) not in binned:
            features.append(Feature(name, segments[name], "category", is_segment=True))
        elif kind := "number" if name in segments else _kind(catalogs, name):
            features.append(Feature(name, f"f_{number}", kind, is_segment=name in segments))
    return tuple(features)


def _kind(catalogs: Sequence[Catalog], name: str) -> Literal["number", "category", "vector"] | None:
    """None for a time, which always differs between datasets."""
    value = next(filter(None, (catalog.value(name, None) for catalog in catalogs)), None)
    dtype = on_nothing(value).dtype if value else None
    if dtype is None or dtype.is_temporal():
        return None
    return "number" if dtype.is_numeric() else "vector" if dtype == pl.List(pl.Float64) else "category"


def matching(names: Iterable[str], patterns: Sequence[str]) -> list[str]:
    return [
        name
        for name in names
        if any(
            fold(name) == fold(pattern) or fnmatch.fnmatchcase(fold(name), fold(pattern))
            for pattern in patterns
        )
    ]
