"""The classes of each dataset's labels and of each model's answers, for the checks to hold against each other."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence

from ...checks.classes import Answers, Sides, classes_meet
from ...checks.findings import Finding
from ..errors import BoresightError
from ..inputs.classes import code
from ..plan import Plan
from .names import Names
from .staging import StagedDataset


def class_findings(plan: Plan, names: Names, staged: Sequence[StagedDataset]) -> Iterator[Finding]:
    """A fixed set that was read in the wrong encoding stops the run. In a window, it may be one day's fault."""
    key = names.vocabulary.key
    shown = {key(name): name for name in names.classes}

    def class_of(spelling: str) -> str:
        return shown.setdefault(key(spelling), spelling)

    datasets = {dataset.plan.name: _sides(plan, dataset, class_of) for dataset in staged if dataset.inputs}
    for finding in classes_meet(datasets, [class_of(name) for name in plan.config.classes or ()]):
        is_fixed = not plan.datasets[str(finding.dataset)].window
        if finding.check_name == "garbled_classes" and finding.severity == "fail" and is_fixed:
            raise BoresightError(f"{finding.message} {finding.action}")
        yield finding


def _sides(plan: Plan, dataset: StagedDataset, class_of: Callable[[str], str]) -> Sides:
    slots, coded = dataset.plan.slots, {code(name): name for name in dataset.model_names}
    labels = Counter[str]()
    predictions = defaultdict[str | None, Counter[str]](Counter)
    for input in dataset.inputs.values():
        for (giver, spelling), n in input.classes.items():
            if giver is None:
                labels[class_of(spelling)] += n
            else:
                model, slot = giver
                predictions[slots[slot] if slots else coded.get(model)][class_of(spelling)] += n
    if isinstance(dataset.plan.default_label, str):
        labels[class_of(dataset.plan.default_label)] += dataset.about_unlabelled
    answers = [Answers(model, "predictions", predictions[model]) for model in sorted(predictions, key=str)]
    columns = defaultdict[int, list[str]](list)
    for column in dataset.plan.inputs["predictions"].outputs:
        if column.class_number is not None:
            columns[column.owner].append(class_of(plan.probability_classes[column.class_number]))
    rows = dataset.inputs["predictions"].outcomes["staged"]
    for slot, classes in columns.items():
        evenly = Counter(dict.fromkeys(classes, max(rows // len(classes), 1)))
        answers.append(Answers(slots[slot] if slots else None, "probability columns", evenly))
    return Sides(labels, answers)
