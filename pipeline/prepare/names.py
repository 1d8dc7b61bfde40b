"""The classes, models and tags of a project, which are known only once every dataset has been read."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import polars as pl

from ...checks import quality
from ...checks.findings import Finding
from ..errors import BoresightError, listing, suggestion
from ..inputs.classes import TAG_SEPARATOR, code
from ..inputs.spec import Vocabulary
from ..inputs.validate import slot_of
from ..plan import Plan, natural_order
from .classes import Spellings, classes_of, with_blanks
from .staging import StagedDataset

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
    config = plan.config
    vocabulary = Vocabulary(
        binary=plan.task.has_positive,
        classes=tuple(config.classes) if config.classes else None,
        probability_classes=plan.probability_classes,
        models=tuple(config.models) if config.models else None,
    )
    listed = set(map(vocabulary.key, config.classes or ()))
    blanks = [name for name in ("NA", "N/A", "#N/A", "NaN", "nan", "NULL", "null", "None") if listed]
    return replace(vocabulary, blanks=tuple(name for name in blanks if vocabulary.key(name) not in listed))


def second_vocabulary(plan: Plan, vocabulary: Vocabulary, staged: Sequence[StagedDataset]) -> Vocabulary:
    """What reading has shown that it should have known. Where that is news, the files are read again."""
    filled = [dataset.inputs["predictions"].filled for dataset in staged if dataset.inputs]
    lacking = {
        (model, alias)
        for counts in filled
        for (model, alias), count in counts.items()
        if not count and any(n for (m, a), n in counts.items() if m == model and slot_of(a) == slot_of(alias))
    }
    wiser = replace(vocabulary, lacking=vocabulary.lacking | lacking)
    if not plan.task.has_classes or wiser != vocabulary:
        return wiser
    seen = spellings(vocabulary, staged)
    wiser = with_blanks(vocabulary, plan.config, seen)
    if wiser == vocabulary and vocabulary.binary and len(seen.counts) > 2:
        return replace(vocabulary, classes=classes_of(plan, vocabulary, seen))
    return wiser


def spellings(vocabulary: Vocabulary, staged: Sequence[StagedDataset]) -> Spellings:
    return Spellings(vocabulary, _seen(staged, "actual"), _seen(staged, "predicted_"))


def models_in(dataset: StagedDataset) -> list[str]:
    return dataset.plan.slots or list(_seen([dataset], "model"))


def names_of(plan: Plan, vocabulary: Vocabulary, staged: Sequence[StagedDataset]) -> Names:
    classes = classes_of(plan, vocabulary, spellings(vocabulary, staged)) if plan.task.has_classes else ()
    found = {model for dataset in staged for model in models_in(dataset)}
    if len(found) > MOST_MODELS:
        raise BoresightError(
            f"There are {len(found):,} models, and the limit is {MOST_MODELS}. Choose some with `models`, "
            "or check that the model column is the right one."
        )
    models = [name for name in plan.config.models or sorted(found, key=natural_order) if name in found]
    return Names(classes, tuple(dict.fromkeys(models)), *_tags(plan, _seen(staged, "tagset")), vocabulary)


def unknown_names(plan: Plan, names: Names, staged: Sequence[StagedDataset]) -> Iterator[Finding]:
    """A name in the config that the data lacks is an error; but only a finding where it may be tonight's gap."""
    config = plan.config
    thresholds = config.threshold if isinstance(config.threshold, dict) else {}
    models = [("champion", config.champion), *(("models", name) for name in config.models or ())]
    models += [("threshold", name) for name in thresholds if not config.models or name in config.models]
    models += [("gates.model", gate.model) for gate in config.gates]
    models += [("preferences", name) for one in config.preferences for name in (one.better, one.worse)]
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


def _seen(staged: Sequence[StagedDataset], prefix: str) -> Counter[str]:
    seen: Counter[str] = Counter()
    for input in (input for dataset in staged for input in dataset.inputs.values()):
        for (alias, name), count in input.names.items():
            if alias.startswith(prefix):
                seen[name] += count
    return seen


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
    flags = {alias: [alias in one for one in members.values()] for alias in sorted(set(alias_of.values()))}
    return aliases, pl.DataFrame({"code": pl.Series(list(members), dtype=pl.Int64), **flags})
