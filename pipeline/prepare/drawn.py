"""The labels that `boresight sample` chose, as they came back: perhaps in part, or from several draws."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import polars as pl

from ..engines import Engine
from ..errors import BoresightError
from ..measure.strata import Strata
from ..plan import DatasetPlan, InputPlan
from ..plan.sheets import COPIED, MARK, Mark, source_code
from .joined import Joined


@dataclass(frozen=True)
class Draws:
    strata: pl.DataFrame
    """A row per `stratum` that has labels: `labels` and `examples` as in `Strata`, and the `factor` of its weights."""
    stands_for: float
    """The examples that the dataset's labels stand for."""
    unseen: float
    """The share of the examples that lie in strata with no label."""
    of_others: float
    """The factor of the weights of labels that are in no file of `sample`."""

    def of(self, marks: pl.Series) -> Strata:
        """Labels from elsewhere share a last stratum, in which nothing is taken for known."""
        names = self.strata["stratum"]
        numbers = marks.replace_strict(names, range(len(names)), default=len(names), return_dtype=pl.Int64)
        labels, examples = (np.append(self.strata[name].to_numpy(), 1.0) for name in ("labels", "examples"))
        return Strata(numbers.to_numpy(), labels, examples)


def with_marks(engine: Engine, input: InputPlan, staged: str) -> str:
    """An input's staged rows, of which all of one id say the same of how it was drawn."""
    if "stratum" not in input.fields:
        return staged
    columns = engine.collect("prepare/columns", table=staged).columns
    others = [column for column in columns if column not in ("stratum", "sample_weight", "actual")]
    return engine.view("prepare/marked", staged=staged, others=others)


def draws_of(engine: Engine, dataset: DatasetPlan, joined: Joined) -> Draws | None:
    """None where no example of a draw has a label, as in a later window.

    A stratum's labels also stand for its rows that were left empty. Draws from the same examples each stand for all
    of them, so they share that weight by their numbers of labels. Labels that came later from elsewhere stand only for
    examples that no draw stands for already.
    """
    counts = engine.collect("prepare/strata", joined=joined.table).sort("stratum")
    is_copied = pl.col("stratum").str.strip_chars() == COPIED
    rows = [
        (text, _mark(text, dataset.name), n, labelled, weight)
        for text, n, labelled, weight in counts.filter(~is_copied).rows()
    ]
    source = source_code(joined.n, dataset.window)
    if is_unchanged := all(mark.drawn_from == source for _, mark, *_ in rows):
        # No row can have left the window, so one that is not there was deleted, and counts as empty.
        rows = [(text, mark, mark.drawn, labelled, weight) for text, mark, _, labelled, weight in rows]
    of_draw, of_source = Counter[str](), Counter[str]()
    for _, mark, _, labelled, _ in rows:
        of_draw[mark.draw] += labelled
        of_source[mark.drawn_from] += labelled
    strata, unseen = [], 0.0
    seen = covered = float(counts.filter(is_copied)["labelled"].sum())
    for text, mark, n, labelled, weight in rows:
        share = of_draw[mark.draw] / max(of_source[mark.drawn_from], 1)
        covered += share * mark.examples * n / mark.drawn
        if labelled:
            strata.append((text, mark.drawn * labelled / n, float(mark.examples), share * n / labelled))
            seen += weight * share * n / labelled
        else:
            unseen += share * mark.examples * n / mark.drawn
    if not strata:
        return None
    others = float(counts.filter(pl.col("stratum").is_null())["weight"].sum())
    of_others = min(max(round(joined.n - covered), 0) / others, 1.0) if others else 1.0
    seen += others * of_others
    if is_unchanged:
        unseen = max(joined.n - seen, 0.0)
    frame = pl.DataFrame(strata, ["stratum", "labels", "examples", "factor"], orient="row")
    return Draws(frame, seen, unseen / (seen + unseen) if unseen else 0.0, of_others)


def _mark(text: str, dataset: str) -> Mark:
    if mark := Mark.read(text):
        return mark
    raise BoresightError(
        f"The labels of dataset {dataset!r} have {text!r} in the column {MARK}, which `boresight sample` did not "
        "write. That column says how each row was drawn: put it back as it was."
    )
