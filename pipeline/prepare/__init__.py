"""From a Plan to examples: read, validate, settle repeats, join, weigh, and account for every row."""

from dataclasses import dataclass

from ...checks.findings import Finding
from ..engines import Engine
from ..inputs.spec import Vocabulary
from ..plan import Plan
from .account import Account, accounts, version
from .examples import Examples, Model, examples_of
from .join import Joiner
from .names import Names, first_vocabulary, names_of, second_vocabulary, spellings, unknown_names
from .staging import StagedDataset, stage_dataset

__all__ = ["Examples", "Model", "Prepared", "PreparedDataset", "prepare", "read"]


@dataclass(frozen=True)
class PreparedDataset:
    staged: StagedDataset
    version: str
    classes: list[str]
    """Those that its labels and predictions hold."""
    accounts: list[Account]
    measured: Examples | None = None
    """What metrics are computed on. None where the window has no logs."""
    fresh: Examples | None = None
    """What drift looks at: the same, unless labels are waited for."""


@dataclass(frozen=True)
class Prepared:
    engine: Engine
    names: Names
    datasets: dict[str, PreparedDataset]
    findings: list[Finding]


def read(engine: Engine, plan: Plan) -> tuple[Vocabulary, list[StagedDataset]]:
    vocabulary = first_vocabulary(plan)
    while True:
        staged = [
            stage_dataset(engine, one, vocabulary, plan.config.timezone) for one in plan.datasets.values()
        ]
        if (wiser := second_vocabulary(plan, vocabulary, staged)) == vocabulary:
            return vocabulary, staged
        vocabulary = wiser
        for dataset in staged:
            dataset.discard(engine)


def prepare(engine: Engine, plan: Plan, vocabulary: Vocabulary, staged: list[StagedDataset]) -> Prepared:
    """Joins what `read` has staged."""
    names = names_of(plan, vocabulary, staged)
    findings = list(unknown_names(plan, names, staged))
    joined = {}
    for dataset in (one for one in staged if one.inputs):
        joiner, window = Joiner(engine, plan, names, dataset), dataset.plan.window
        joined[dataset.plan.name] = [joiner.join(days) for days in (window.spans if window else [None])]
        if not plan.task.ranks_items:  # `resample` copies queries' results from the buckets
            dataset.discard_buckets(engine)
    everywhere = [one for spans in joined.values() for one in spans]
    datasets = {}
    for dataset in staged:
        seen = spellings(vocabulary, [dataset]).counts
        classes = [name for name in names.classes if vocabulary.key(name) in seen]
        datasets[dataset.plan.name] = PreparedDataset(dataset, version(dataset), classes, [])
        if spans := joined.get(dataset.plan.name):
            ids = engine.attach([dataset.folder / (dataset.plan.ids_from or "predictions") / "ids"])
            examples = [examples_of(engine, plan, names, dataset, one, ids, everywhere) for one in spans]
            accounted = list(accounts(engine, dataset, spans[0], ids))
            datasets[dataset.plan.name] = PreparedDataset(
                dataset, version(dataset), classes, accounted, examples[0], examples[-1]
            )
    return Prepared(engine, names, datasets, findings)
