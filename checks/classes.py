"""Whether labels and models speak of the same classes. A class goes by one name here, however it was spelled."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from .findings import Finding

FEWEST = 5
"""Fewer rows may miss each other's classes by chance."""
LARGE_SHARE = 0.2
"""So many answers in classes that are never the truth, beside as many labels never answered, are no rare classes."""
FEW_GARBLED = 0.01
NEGATIVE_CODES = ("-1", "-9", "-99", "-100", "-999", "-9999")
LARGE_CODES = ("99", "255", "999", "9999")
PLACEHOLDER_WORDS = ("unlabeled", "unlabelled", "no label", "tbd", "todo")
_IF_MEANT = "If they are all classes, list them under `classes`."


class Answers(NamedTuple):
    """The classes of one model's predictions, or of its probability columns."""

    model: str | None
    what: str
    counts: Counter[str]


class Sides(NamedTuple):
    """The classes that one dataset holds."""

    labels: Counter[str]
    answers: list[Answers]


def classes_meet(datasets: Mapping[str, Sides], declared: Collection[str]) -> Iterator[Finding]:
    """`declared` are the config's `classes`, which are never in doubt."""
    labelled = sum((sides.labels for sides in datasets.values()), Counter[str]())
    answered = {name for sides in datasets.values() for answers in sides.answers for name in answers.counts}
    known = {*labelled, *answered, *declared}
    for dataset, sides in datasets.items():
        found = [
            *_garbled(dataset, sides, known, declared),
            *_placeholders(dataset, sides.labels, known, {*answered, *declared}),
        ]
        yield from found
        if any(finding.severity == "fail" for finding in found):
            continue
        for answers in sides.answers:
            if {*answers.counts, *sides.labels} <= set(declared):
                continue
            strays = {name for name in answers.counts if name not in labelled and name not in declared}
            if cause := _why_apart(sides.labels, labelled, answers.counts, strays):
                whose = f"{answers.model}'s {answers.what}" if answers.model else f"the {answers.what}"
                labels = sides.labels or labelled
                yield Finding(
                    "classes_differ",
                    "fail",
                    f"In {dataset}, {whose} and the labels {cause}. Only the {answers.what} have "
                    f"{_some(answers.counts.keys() - labels.keys())}; only the labels have "
                    f"{_some(labels.keys() - answers.counts.keys())}.",
                    "Map the names under [class_names], or recode one column under [derive]. Put labels that mean "
                    f"no label under `missing_labels`. {_IF_MEANT}",
                    dataset,
                    answers.model,
                    evidence_for="inconclusive",
                )


def _why_apart(
    own: Counter[str], labelled: Counter[str], answers: Counter[str], strays: set[str]
) -> str | None:
    """`own` are the dataset's labels and `labelled` the project's. `strays` are answers that are never a label."""
    labels = own or labelled
    unanswered = labels.keys() - answers.keys()
    alike = {_bare(name): name for name in labels} | {_unaccented(_bare(name)): name for name in unanswered}
    for stray in sorted(strays):
        twin = alike.get(_bare(stray)) or alike.get(_unaccented(_bare(stray)))
        if twin in unanswered or (twin and _bare(twin) == _bare(stray)):
            return f"write one class in two ways, as {stray!r} and {twin!r}"
    if min(labels.total(), answers.total()) < FEWEST or len(labels) + len(answers) == 2:
        return None
    if len(unanswered) == len(labels):
        return "share no class" if strays or min(len(labels), len(answers)) > 1 else None
    if not own or not strays:
        return None
    if len(labels) > 2 and all(name.isdecimal() for name in (*labels, *answers)):
        for step in (-1, 1):
            shifted = {int(name) + step for name in labels} == set(map(int, answers))
            if shifted and min(_rows(answers, strays), _rows(labels, unanswered)) >= FEWEST:
                return "number the classes from different starts"
    if _is_much(answers, strays) and _is_much(labels, unanswered):
        return "share only some classes"
    return None


def _rows(counts: Counter[str], names: Iterable[str]) -> int:
    return sum(counts[name] for name in names)


def _is_much(counts: Counter[str], names: Iterable[str]) -> bool:
    return _rows(counts, names) >= max(LARGE_SHARE * counts.total(), FEWEST)


def _bare(name: str) -> str:
    """Without what tools put around a name: `LABEL_1`, `__label__cat`, `b'cat'`, `[1]`, `01`, `not_spam`."""
    name = re.sub(r"""^b?['"](.+)['"]$""", r"\1", re.sub(r"^\[(.+)\]$", r"\1", name.casefold()))
    name = re.sub(r"^__label__|^(?:label|class)[ _-]?(?=\d+$)", "", name)
    return re.sub(r"^0+(?=\d+$)|(?<=[^\W\d_])[\s_.-]+(?=[^\W\d_])", "", name)


def _unaccented(name: str) -> str:
    return "".join(
        letter for letter in unicodedata.normalize("NFD", name) if not unicodedata.combining(letter)
    )


def _garbled(
    dataset: str, sides: Sides, known: Collection[str], declared: Collection[str]
) -> Iterator[Finding]:
    """Names that are what a wrong encoding makes of another class."""
    originals = {
        garbled.strip().casefold(): name
        for name in known
        if not name.isascii()
        for garbled in (name.encode().decode("cp1252", "replace"), name.encode().decode("latin-1"))
    }
    for what, counts in [("labels", sides.labels), *((a.what, a.counts) for a in sides.answers)]:
        pairs = {name: originals[name.casefold()] for name in counts if name.casefold() in originals}
        if pairs := {name: original for name, original in pairs.items() if name not in declared}:
            many = any(counts[name] > FEW_GARBLED * counts[original] for name, original in pairs.items())
            yield Finding(
                "garbled_classes",
                "fail" if many else "warn",
                f"The {what} of {dataset} hold {_some(pairs)}, which a wrong encoding makes of "
                f"{_some(pairs.values())}. One stray byte can make a UTF-8 file pass for Windows-1252.",
                'Set encoding = "utf-8" under [formats]. If the file itself is garbled, use [class_names].',
                dataset,
                value=_rows(counts, pairs),
                evidence_for="inconclusive" if many else None,
            )
            return


def _placeholders(dataset: str, labels: Counter[str], known: set[str], sure: set[str]) -> Iterator[Finding]:
    """`sure` are the classes that a model gives, or that the config lists."""
    usual = (*NEGATIVE_CODES, *LARGE_CODES, *PLACEHOLDER_WORDS)
    for name in sorted(name for name in labels.keys() - sure if name.casefold() in usual):
        is_every = len(labels) == 1
        if _stands_apart(name, known - {name}, is_every):
            which = "Every label" if is_every else f"{labels[name]:,} of the {labels.total():,} labels"
            yield Finding(
                "placeholder_labels",
                "fail",
                f"{which} of {dataset} {'is' if is_every else 'are'} {name!r}, a class that no model predicts.",
                f"If it means no label, put it under `missing_labels`. {_IF_MEANT}",
                dataset,
                value=labels[name],
                evidence_for="inconclusive",
            )


def _stands_apart(name: str, others: set[str], is_every: bool) -> bool:
    """Whether a usual placeholder is out of line with the other classes. -1 is in line with 0 and 1."""
    if name.casefold() in PLACEHOLDER_WORDS:
        return True
    if len(others) < 2:
        return False
    if name in LARGE_CODES:
        return all(other.isdecimal() and int(other) <= len(others) < int(name) / 2 for other in others)
    is_signed = any(other.startswith("-") and other not in NEGATIVE_CODES for other in others)
    return is_every or not (is_signed or (name == "-1" and others == {"0", "1"}))


def _some(names: Iterable[str]) -> str:
    shown = sorted(map(repr, names))
    more = f" and {len(shown) - 8:,} more" if len(shown) > 8 else ""
    return ", ".join(shown[:8]) + more or "no class"
