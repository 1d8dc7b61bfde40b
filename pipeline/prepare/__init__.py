"""From a Plan to examples: read, validate, settle repeats, join, weigh, and account for every row."""

from dataclasses import dataclass, replace

from ...checks.findings import Finding
from ...checks.left_out import not_compared, unsteady_column
from ..engines import Engine
from ..inputs.spec import Vocabulary
from ..plan import Plan
from ..tasks import Model
from .account import Account, accounts, version
from .examples import Examples, examples_of
from .join import Joiner
from .names import Names, first_vocabulary, names_of, revised_vocabulary, seen_classes, unknown_names
from .shown import shown_of
from .sides import class_findings
from .staging import StagedDataset, stage_dataset
from .votes import Votes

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
    votes: Votes | None = None
    """The annotators' labels of the measured examples, where it names annotators."""


@dataclass(frozen=True)
class Prepared:
    engine: Engine
    names: Names
    datasets: dict[str, PreparedDataset]
    findings: list[Finding]

    @property
    def examples(self) -> list[Examples]:
        """Those of every dataset and window."""
        return [own for dataset in self.datasets.values() for own in (dataset.measured, dataset.fresh) if own]


def read(engine: Engine, plan: Plan) -> tuple[Vocabulary, list[StagedDataset]]:
    """Stages every dataset; and again, if what the files held changes how their rows are to be judged."""
    vocabulary, timezone = first_vocabulary(plan), plan.config.timezone
    while True:
        staged = [stage_dataset(engine, dataset, vocabulary, timezone) for dataset in plan.datasets.values()]
        revised = revised_vocabulary(plan, vocabulary, staged)
        if revised == vocabulary:
            return vocabulary, staged
        vocabulary = revised
        for dataset in staged:
            dataset.discard(engine)


def prepare(engine: Engine, plan: Plan, vocabulary: Vocabulary, staged: list[StagedDataset]) -> Prepared:
    """Joins what `read` has staged."""
    names = names_of(plan, vocabulary, staged)
    findings = [*unknown_names(plan, names, staged), *class_findings(plan, names, staged)]
    joined = {}
    unsteady: dict[
        str, str
    ] = {}  # by a feature's alias, a dataset in which an example has several values of it
    for dataset in staged:
        if not dataset.inputs:
            continue
        joiner, window = Joiner(engine, plan, names, dataset), dataset.plan.window
        joined[dataset.plan.name] = [joiner.join(days) for days in (window.spans if window else [None])]
        unsteady = dict.fromkeys(joiner.unsteady, dataset.plan.name) | unsteady
        # Where the examples only sum up their rows, `resample` copies those from the buckets.
        if not plan.task.row_keys and not plan.task.measures:
            dataset.discard_buckets(engine)
    # A model's scores are probabilities only if they lie in [0, 1] in every dataset.
    models = [model for spans in joined.values() for span in spans for model in span.models]
    beyond_unit = {model.number for model in models if not model.scores_in_unit}
    left_out = [
        feature
        for feature in plan.attributes.features
        if feature.column in unsteady and not feature.is_segment
    ]
    findings += not_compared(
        [unsteady_column(feature.name, unsteady[feature.column]) for feature in left_out]
    )
    datasets = {}
    for dataset in staged:
        seen = seen_classes(vocabulary, [dataset]).counts
        classes = [name for name in names.classes if vocabulary.key(name) in seen]
        prepared = PreparedDataset(dataset, version(dataset), classes, [])
        if spans := joined.get(dataset.plan.name):
            ids = engine.attach([dataset.folder / (dataset.plan.ids_from or "predictions") / "ids"])
            examples = [
                examples_of(engine, plan, names, dataset.plan, span, ids, beyond_unit, left_out)
                for span in spans
            ]
            days = dataset.plan.window.spans if dataset.plan.window else [None]
            examples = [
                replace(own, shown=shown_of(engine, dataset, span))
                for own, span in zip(examples, days, strict=True)
            ]
            accounted = list(accounts(engine, dataset, spans[0], ids))
            prepared = replace(
                prepared, accounts=accounted, measured=examples[0], fresh=examples[-1], votes=spans[0].votes
            )
        datasets[dataset.plan.name] = prepared
    return Prepared(engine, names, datasets, findings)
