"""What is known without guessing: from the user's flags, or from a shape that only one tool writes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from ..errors import BoresightError, listing, suggestion
from ..inputs.read import fold
from . import names
from .outputs import by_class, is_confidence, likeliest, named
from .sample import Sample, called, share


@dataclass(frozen=True)
class Choices:
    task: str | None = None
    id: Sequence[str] = ()
    label: str | None = None
    prediction: Sequence[str] = ()
    """Several, where each model has a column."""
    score: Sequence[str] = ()

    @property
    def shared_name(self) -> str | None:
        """The name that the truth has in one file and the output in another."""
        return self.label if self.label and fold(self.label) in map(fold, self.outputs) else None

    @property
    def outputs(self) -> list[str]:
        return [*self.prediction, *self.score]

    @property
    def takes_logs(self) -> bool:
        """Whether a harness's logs are read as such. Flags that name columns make them tables like any other."""
        return not (self.id or self.label or self.outputs)

    def check(self, samples: Sequence[Sample]) -> None:
        """Refuses a column that no file has."""
        known = list(dict.fromkeys(column.name for sample in samples for column in sample))
        labels = [self.label] if self.label else []
        flags = {"id": self.id, "label": labels, "prediction": self.prediction, "score": self.score}
        for flag, chosen in flags.items():
            for name in chosen:
                if not any(sample.has([name]) for sample in samples):
                    raise BoresightError(
                        f"--{flag}: no file has a column {name!r}.{suggestion(name, known)} "
                        f"Found: {listing(known)}."
                    )

    def mark(self, sample: Sample) -> Sample:
        """The sample, with the part of each chosen column set."""
        if self.label and sample.has([self.label]):
            sample = sample.with_columns([replace(sample.column(self.label), part="label")])
        if self.shared_name and sample.side != "outputs":
            return sample
        predictions = [sample.column(name) for name in self.prediction if sample.has([name])]
        scores = [sample.column(name) for name in self.score if sample.has([name])]
        sample = sample.with_columns(replace(column, part="prediction") for column in predictions)
        return sample.with_columns(replace(column, part="score") for column in scores)


def recognised(sample: Sample, given: Choices) -> Sample:
    """The sample, marked by the flags, and by its tool's shape where they name no output."""
    sample = given.mark(sample)
    if not given.outputs:
        for tool in TOOLS:
            known = tool(sample)
            if known and not any(sample.column(name).part for name in known.outputs):
                return known.mark(sample)
    return sample


def _nixtla(sample: Sample) -> Choices | None:
    """statsforecast and its kin: a column for each model, and `MODEL-lo-80` for its intervals."""
    if not sample.has(["unique_id", "ds"]) or not (sample.has(["cutoff"]) or not sample.has(["y"])):
        return None
    models = [
        column.name
        for column in sample
        if column.kind == "number"
        and fold(column.name) not in ("unique_id", "ds", "cutoff", "y", "index", "h")
        and not column.words & (names.BOUND_WORDS | names.LABEL_WORDS)
    ]
    return Choices(prediction=models) if models else None


def _point_forecast(sample: Sample) -> Choices | None:
    """The centre among quantiles or bounds: AutoGluon's and GluonTS's, Amazon Forecast's, and R's `predict`."""
    for centre, *bounds in (("mean", "0.1", "0.9"), ("p50", "p10", "p90"), ("fit", "lwr", "upr")):
        if sample.has([centre, *bounds]):
            return Choices(prediction=[centre])
    return None


def _label_with_confidence(sample: Sample) -> Choices | None:
    """Hugging Face's pipelines and PyCaret 2 call the predicted class `label`, and its confidence `score`."""
    predictions, scores = named(sample)
    label = called(sample, ["label"])
    if label and not predictions and len(scores) == 1 and is_confidence(scores[0], label):
        return Choices(prediction=[label.name])
    return None


def _class_of_posteriors(sample: Sample) -> Choices | None:
    """R's `lda` and its kin call the likeliest class `class`. Another column with those classes is the truth."""
    label = called(sample, ["class", "label"])
    if not label or label.kind != "text" or named(sample)[0]:
        return None
    texts = [column for column in sample if column.kind == "text" and column is not label]
    if not any(
        column.cells.n_unique() == label.cells.n_unique() and column.classes.keys() == label.classes.keys()
        for column in texts
    ):
        return None
    groups = by_class(label, list(sample)).values()
    is_likeliest = any(share(likeliest(group).keys == label.keys) == 1 for group in groups)
    return Choices(prediction=[label.name]) if is_likeliest else None


def _pycaret_2_regression(sample: Sample) -> Choices | None:
    """Features, the truth, and last the prediction as `Label`."""
    columns = list(sample)
    if (
        len(columns) > 2
        and columns[-1].name == "Label"
        and columns[-1].has_fractions
        and not any(named(sample))
    ):
        return Choices(prediction=["Label"])
    return None


def _sagemaker(sample: Sample) -> Choices | None:
    """Data capture holds each response as text, and only a plain number or class can be read from that."""
    field = "captureData.endpointOutput.encoding"
    if sample.has([field]) and "base64" in sample.column(field).classes:
        raise BoresightError(
            f"{sample.name} holds SageMaker's responses in Base64, which boresight does not decode. Give the "
            "endpoint's data capture a CaptureContentTypeHeader that lists text/csv, or decode the responses first."
        )
    return None


TOOLS: tuple[Callable[[Sample], Choices | None], ...] = (
    _nixtla,
    _sagemaker,
    _point_forecast,
    _label_with_confidence,
    _class_of_posteriors,
    _pycaret_2_regression,
)
