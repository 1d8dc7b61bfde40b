"""The classes, models and tags of a project, which are known only once every dataset has been read."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import polars as pl

from ...checks import quality
from ...checks.findings import Finding
from ..errors import BoresightError, listing, suggestion
from ..inputs.classes import TAG_SEPARATOR, code, natural_order
from ..inputs.spec import Vocabulary
from ..plan import Plan
from ..tasks.classes import SeenClasses
from ..tasks.lists import refuse_lists
from .staging import StagedDataset, names_seen

MOST_MODELS = 100
MOST_TAGS = 200
"""Tags that are slices of their own. Rarer ones, unless they are weighted, fold into `(other)`."""
OTHER = "(other)"


@dataclass(frozen=True)
class Names:
    classes: tuple[str, ...]
    models: tuple[str, ...]
    """A model's columns end in its position here."""
    tags: dict[str, str]
    """The alias of each tag, whether it comes from a file or a rule."""
    tagsets: pl.DataFrame
    """The `code` of each set of tags that a row holds, with a flag for each tag of the files."""
    vocabulary: Vocabulary


def first_vocabulary(plan: Plan) -> Vocabulary:
    """What the config says, before any row is read."""
    config = plan.config
    vocabulary = Vocabulary(
        key=plan.task.class_key,
        classes=tuple(config.classes) if config.classes else None,
        class_names=plan.task.class_names(config),
        missing_labels=tuple(config.missing_labels),
        positive=plan.task.named_positive(config),
        probability_classes=plan.probability_classes,
        models=tuple(config.models) if config.models else None,
    )
    listed = set(map(vocabulary.key, config.classes or ()))
    blanks = [name for name in ("NA", "N/A", "#N/A", "NaN", "nan", "NULL", "null", "None") if listed]
    return replace(vocabulary, blanks=tuple(name for name in blanks if vocabulary.key(name) not in listed))


def revised_vocabulary(plan: Plan, vocabulary: Vocabulary, staged: Sequence[StagedDataset]) -> Vocabulary:
    """The vocabulary with what reading has shown: outputs that a model never fills, or else what the task learns."""
    lacking = set(vocabulary.lacking)
    for filled in (dataset.inputs["predictions"].filled for dataset in staged if dataset.inputs):
        gave_some = {(model, column.owner) for (model, column), n in filled.items() if n}
        lacking |= {(model, c) for (model, c), n in filled.items() if not n and (model, c.owner) in gave_some}
    if lacking != vocabulary.lacking:
        return replace(vocabulary, lacking=frozenset(lacking))
    if not plan.config.classes:
        refuse_lists("labels", names_seen(staged, "label"))
        refuse_lists("predictions", names_seen(staged, "prediction"))
    return plan.task.revise(vocabulary, plan.config, seen_classes(vocabulary, staged))


def seen_classes(vocabulary: Vocabulary, staged: Sequence[StagedDataset]) -> SeenClasses:
    labels = names_seen(staged, "label")
    for dataset in staged:
        if isinstance(dataset.plan.default_label, str):
            labels[dataset.plan.default_label] += dataset.about_unlabelled
    return SeenClasses(vocabulary.key, labels, names_seen(staged, "prediction"))


def names_of(plan: Plan, vocabulary: Vocabulary, staged: Sequence[StagedDataset]) -> Names:
    classes = plan.task.classes(plan.config, vocabulary, seen_classes(vocabulary, staged))
    found = {model for dataset in staged for model in dataset.model_names}
    if len(found) > MOST_MODELS:
        raise BoresightError(
            f"There are {len(found):,} models, and the limit is {MOST_MODELS}. Choose some with `models`, "
            "or check that the model column is the right one."
        )
    models = [name for name in plan.config.models or sorted(found, key=natural_order) if name in found]
    return Names(classes, tuple(dict.fromkeys(models)), *_tags(plan, names_seen(staged, "tags")), vocabulary)


def unknown_names(plan: Plan, names: Names, staged: Sequence[StagedDataset]) -> Iterator[Finding]:
    """A name in the config that the data lacks is an error; but only a finding where it may be tonight's gap."""
    config = plan.config
    thresholds = config.threshold if isinstance(config.threshold, dict) else {}
    models = [("champion", config.champion), *(("models", name) for name in config.models or ())]
    models += [("threshold", name) for name in thresholds if not config.models or name in config.models]
    models += [("gates.model", gate.model) for gate in config.gates]
    models += [("preferences", name) for pair in config.preferences for name in (pair.better, pair.worse)]
    unknown = [(key, name, names.models) for key, name in models if name and name not in names.models]
    classes = [
        ("metric.costs", name) for cost in config.metric.costs for name in (cost.actual, cost.predicted)
    ]
    classes += [("gates.class", gate.class_) for gate in config.gates if gate.class_]
    keys = set(map(names.vocabulary.key, names.classes))
    unknown += [(key, name, names.classes) for key, name in classes if names.vocabulary.key(name) not in keys]
    uncertain = any(
        dataset.plan.window
        or dataset.inputs["predictions"].outcomes["quarantined"]
        > dataset.inputs["predictions"].outcomes["staged"]
        for dataset in staged
    )
    for key, name, known in dict.fromkeys(unknown):
        message = f"{key}: {name!r} is not in the data.{suggestion(name, known)} Found: {listing(known)}."
        if not uncertain:
            raise BoresightError(message)
        yield quality.unknown_name(message, is_champion=key == "champion")


def _tags(plan: Plan, sets: Counter[str]) -> tuple[dict[str, str], pl.DataFrame]:
    """Tags match whatever their case. The config's spelling is shown, or else the commonest."""
    weights, spelled = plan.config.metric.weights, Counter[str]()
    for tags, count in sets.items():
        spelled.update(dict.fromkeys(tags.split(TAG_SEPARATOR), count))
    shown: dict[str, str] = {}
    for name in (*weights, *plan.config.tags, *sorted(spelled, key=lambda name: (-spelled[name], name))):
        shown.setdefault(name.casefold(), name)
    in_files = {name.casefold() for name in spelled}
    present = [key for key in shown if key in in_files or key in map(str.casefold, plan.config.tags)]
    kept = present[: max(MOST_TAGS, len(weights) + len(plan.config.tags))]
    listed = [*sorted((shown[key] for key in kept), key=natural_order), *([OTHER] if present != kept else [])]
    aliases = {name: f"tag_{number}" for number, name in enumerate(listed)}
    alias_of = {key: aliases[shown[key] if key in kept else OTHER] for key in in_files}
    members = {
        code(tags.casefold()): {alias_of[t.casefold()] for t in tags.split(TAG_SEPARATOR)} for tags in sets
    }
    flags = {alias: [alias in tags for tags in members.values()] for alias in sorted(set(alias_of.values()))}
    return aliases, pl.DataFrame({"code": pl.Series(list(members), dtype=pl.Int64), **flags})
