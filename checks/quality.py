"""Whether the inputs can be trusted: bad rows, missing days, joins that miss, tags that match nothing."""

import datetime as dt
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from .figures import PLAIN, SHARE, counted
from .findings import Finding, LabelMore
from .valid_rows import NO_CLASS

FEWEST_TAGGED = 10
LOW_MATCH = 0.05
MOST_OF_ONE_ID = 100
"""An id with more conflicting or repeated rows than this is named, since it may be a placeholder."""


def _wanted_rows(outcomes: Mapping[str, int]) -> int:
    """Rows that the config leaves out do not water a share down."""
    return sum(n for outcome, n in outcomes.items() if outcome not in ("excluded", "outside_window"))


def quarantined(
    dataset: str,
    input: str,
    outcomes: Mapping[str, int],
    reasons: Mapping[tuple[str | None, str], int],
    most: float,
    commonest_id: tuple[str, int] | None = None,
) -> Iterator[Finding]:
    if not (bad := outcomes.get("quarantined", 0)):
        return
    total = _wanted_rows(outcomes)
    (column, reason), count = min(reasons.items(), key=lambda item: (-item[1], str(item[0])))
    share = SHARE.apart(bad / total, most).value(bad / total)
    too_many = bad / total > most
    action = "See them with `boresight validate`, and mend the files."
    if reason == NO_CLASS:
        action += " Map other names under [class_names], and put placeholders under `missing_labels`."
    placeholder = ""
    if commonest_id and commonest_id[1] > MOST_OF_ONE_ID:
        placeholder = (
            f" {commonest_id[1]:,} have the id {commonest_id[0][:100]!r}, which may be a placeholder."
        )
        action += " Give each example an id of its own."
    yield Finding(
        "quarantined",
        "fail" if too_many else "warn",
        f"{bad:,} of {total:,} rows of {dataset}'s {input} were set aside as invalid ({share}; the limit is "
        f"{SHARE.exact(most)}). For {count:,} of them: {f'{column!r} ' if column else ''}{reason}.{placeholder}",
        action,
        dataset,
        column_name=column,
        value=bad / total,
        bound=most,
        evidence_for="inconclusive" if too_many else None,
    )


def repeated_id(
    dataset: str,
    input: str,
    outcomes: Mapping[str, int],
    n_examples: int,
    most_repeated: tuple[str, int] | None,
    most: float,
) -> Iterator[Finding]:
    """A placeholder's rows need not conflict: they may agree, or their times may settle it. Then one stands for all.

    Logs may repeat every id, so this one must stand far out from the others.
    """
    if not most_repeated:
        return
    (id, n), total = most_repeated, _wanted_rows(outcomes)
    usual = (outcomes.get("duplicate", 0) + outcomes.get("superseded", 0) - n) / max(n_examples - 1, 1)
    if n / total > most and n > MOST_OF_ONE_ID * usual:
        yield Finding(
            "repeated_id",
            "warn",
            f"{n:,} of {total:,} rows of {dataset}'s {input} ({SHARE.value(n / total)}) were left out as repeats of "
            f"the id {id[:100]!r}, which may be a placeholder.",
            "Give each example an id of its own. If all these rows are of one example, nothing is lost.",
            dataset,
            value=n / total,
            bound=most,
        )


def unreadable_features(dataset: str, counts: Mapping[str, int]) -> Iterator[Finding]:
    for column, count in sorted(counts.items()):
        message = (
            f"{count:,} cells of {column!r} in {dataset} are not of the column's type, and count as missing."
        )
        action = "Mend the files, or put the column under drift.ignore."
        yield Finding("unreadable_feature", "warn", message, action, dataset, column_name=column, value=count)


def no_examples(dataset: str, outcomes: Mapping[str, int], waiting: bool) -> Finding:
    """`waiting`: the fresh window has logs, and only the one that waits for labels has none yet."""
    became = ", ".join(f"{n:,} {outcome.replace('_', ' ')}" for outcome, n in outcomes.items() if n) or "none"
    why = ": the days whose labels are due have none" if waiting else ""
    return Finding(
        "no_examples",
        "warn" if waiting else "fail",
        f"{dataset} has no examples to measure{why}. Rows of predictions: {became}.",
        "Check the paths, `where`, `models` and the run's date.",
        dataset,
        evidence_for="unchecked" if waiting else "inconclusive",
    )


def no_labels(dataset: str, truth: str = "labels") -> Finding:
    message = f"{dataset} has no {truth}, so it has no metrics."
    return Finding("no_labels", "fail", message, f"Check its {truth}.", dataset, evidence_for="inconclusive")


def poor_join(
    dataset: str,
    input: str,
    outcomes: Counter[str],
    examples: int,
    ids: tuple[str | None, str | None],
    has_window: bool,
) -> Iterator[Finding]:
    """Both sides have rows left over, so it is not just that one of them is partial. `ids` has an id of each."""
    # In a window, the labels of other days are rightly left over, and tonight's may not have come.
    if has_window and input != "features" and _shape(ids[0] or "") == _shape(ids[1] or ""):
        return
    matched, unmatched = (
        outcomes["used"] + outcomes["unlabelled"] + outcomes["excluded"],
        outcomes["unmatched"],
    )
    if not unmatched or not examples or matched > LOW_MATCH * min(matched + unmatched, examples):
        return
    action = "Make the ids agree: they are text, so 7 is not 007. [derive] can rewrite one."
    if input == "reviews":
        action += " A review must also name the model, and any trial, as the predictions do."
    yield Finding(
        "join_mismatch",
        "fail" if not matched and input != "tags" else "warn",
        f"Only {matched:,} of {matched + unmatched:,} rows of {dataset}'s {input} match a prediction. "
        f"An id among the predictions is {ids[0]!r}; one among the {input} is {ids[1]!r}.",
        action,
        dataset,
        value=matched / (matched + unmatched),
    )


def _shape(id: str) -> tuple[bool, bool, list[str]]:
    """What ids from one source have in common: being a number, leading zeros, and their punctuation."""
    return id.isdecimal(), id.isdecimal() and len(id) > 1 and id[0] == "0", [c for c in id if not c.isalnum()]


def freshness(dataset: str, days: Sequence[dt.date], counts: Mapping[dt.date, int]) -> Iterator[Finding]:
    """`days` end on the run's date. An earlier gap has failed its own night, and is only a warning on later ones."""
    if not counts.get(days[-1]):
        message = f"{dataset} has no logs for {days[-1]}."
        action = f"Check the logging, then run again with --date {days[-1]}."
        yield Finding("freshness", "fail", message, action, dataset, value=0)
    if gaps := [day for day in days[:-1] if not counts.get(day)]:
        listed = ", ".join(map(str, gaps[:7])) + (" and more" if len(gaps) > 7 else "")
        message = f"{len(gaps)} of the {len(days)} days that {dataset} covers have no logs: {listed}."
        yield Finding("window_gaps", "warn", message, "Restore them if they exist.", dataset, value=len(gaps))


def only_old_logs(dataset: str, days: Sequence[dt.date], counts: Mapping[dt.date, int]) -> Iterator[Finding]:
    """`days` are the fresh window. The days whose labels have come say nothing of these."""
    if counts and not any(counts.get(day) for day in days):
        message = (
            f"{dataset} has logs only of days that waited for labels, and none from {days[0]} on, so it is unknown "
            "whether today's traffic has drifted or broken."
        )
        action = "Check the logging."
        yield Finding("too_little_data", "warn", message, action, dataset, evidence_for="inconclusive")


def weighted_tags(dataset: str, weights: Mapping[str, float], counts: Mapping[str, int]) -> Iterator[Finding]:
    for tag, weight in weights.items():
        count = counts.get(tag, 0)
        if not count:
            others = ", ".join(repr(name) for name in list(counts)[:10] if counts[name]) or "none"
            message = (
                f"The tag {tag!r} weighs {PLAIN.exact(weight)} but matches no example of {dataset}. Its tags: "
                f"{others}."
            )
            action = "Check the tag's spelling, and the dataset's tags."
            yield Finding(
                "tag_unmatched", "warn", message, action, dataset, segment="tag", slice=tag, value=0
            )
        elif count < FEWEST_TAGGED and weight not in (0, 1):
            message = (
                f"The tag {tag!r} weighs {PLAIN.exact(weight)} but has only {counted(count, 'example')} in "
                f"{dataset}, so chance can sway the metric."
            )
            more = LabelMore(
                dataset, times=FEWEST_TAGGED / count, aside=f"The tag needs {FEWEST_TAGGED} at the least."
            )
            yield Finding("tag_rare", "warn", message, more, dataset, segment="tag", slice=tag, value=count)


def case_variants(dataset: str, segment: str, values: Iterable[str]) -> Iterator[Finding]:
    spellings = defaultdict(list)
    for value in values:
        spellings[value.casefold()].append(repr(value))
    if clashes := [" and ".join(names) for names in spellings.values() if len(names) > 1]:
        yield Finding(
            "segment_case",
            "warn",
            f"In {dataset}, {segment!r} has values that differ only in case, and are separate "
            f"slices: {'; '.join(clashes[:5])}.",
            f'To merge them, put the column under [derive] as lower("{segment}").',
            dataset,
            segment=segment,
            column_name=segment,
        )


def folded(dataset: str, segment: str, most: int) -> Finding:
    message = f"{segment!r} has over {most:,} values in {dataset}. The rarer ones share one slice, (other)."
    return Finding(
        "segment_folded", "info", message, "Coarsen it with [bins] or [derive].", dataset, segment=segment
    )


def free_text(column: str) -> Finding:
    return Finding(
        "free_text",
        "info",
        f"{column!r} holds long text, so drift and the search for weak slices leave it out.",
        "To compare it, make a number or a category of it under [derive], such as its length. "
        "List it in `drift.ignore` to drop this note.",
        column_name=column,
    )


def column_absent(dataset: str, column: str, effect: str) -> Finding:
    message = f"{dataset} lacks what {column!r} needs, and so {effect}."
    return Finding(
        "column_absent", "warn", message, "Add the column to its files.", dataset, column_name=column
    )


def column_gaps(dataset: str, gaps: Iterable[tuple[str, str]]) -> Iterator[Finding]:
    files = defaultdict(list)
    for column, file in dict.fromkeys(gaps):
        files[column].append(file)
    for column, names in files.items():
        more = f" and {len(names) - 1} more" if len(names) > 1 else ""
        message = (
            f"The column {column!r} has vanished from some files of {dataset}, and counts as missing there: "
            f"{names[-1]}{more}."
        )
        yield Finding(
            "column_vanished", "warn", message, "Check what writes the files.", dataset, column_name=column
        )


def unknown_name(message: str, is_champion: bool) -> Finding:
    return Finding(
        "unknown_name", "fail" if is_champion else "warn", message, "Mend the config, or the logs."
    )
