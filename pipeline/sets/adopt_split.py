"""`split --adopt`: points the project's config at a split or at folds that were dealt, at any time before."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from ..config import INPUTS, ROLES, Config, Formats
from ..config.values import as_list
from ..errors import BoresightError, listing
from ..figures import counted
from .adoption import Adopted, Adoption, Trial
from .config_text import AS_WRITTEN
from .pool import pooled_by_default

MOST_LOST = 0.01
"""The share of a part's examples that the new config may fail to find."""
_SHARED = ("columns", "default_label", "window_days", "label_delay_days")
"""The keys that say what a dataset's files mean, so that pooled datasets must agree on them."""


@dataclass(frozen=True)
class Dealt:
    """What a file of `split` holds."""

    column: str
    """`split` or `fold`."""
    counts: pl.DataFrame
    """`n` examples by `part` and `source`."""

    @classmethod
    def read(cls, file: Path) -> "Dealt":
        try:
            rows = pl.scan_csv(file, infer_schema=False, glob=False)
            *_, source, column = ["", *rows.collect_schema().names()]
            if source == "source" and column in ("split", "fold"):
                counts = rows.group_by(source, part=column).len("n").drop_nulls().collect()
                if counts.height:
                    return cls(column, counts.sort("part", "source"))
        except pl.exceptions.PolarsError:
            pass
        raise BoresightError(f"{file} is not a file that `split` wrote. Pass that file to --out.")

    @property
    def sizes(self) -> dict[str, int]:
        return dict(self.counts.group_by("part", maintain_order=True).agg(pl.sum("n")).rows())

    def trained_on(self, config: Config) -> int:
        """How many examples of a training set are now to judge models."""
        training = [name for name in config.datasets if config.role(name) == "train"]
        judging = ~pl.col("part").is_in([*training, "train"]) & pl.col("source").is_in(training)
        return int(self.counts.filter(judging)["n"].sum()) if self.column == "split" else 0


def adopt_split(path: Path, file: Path, trial: Trial) -> Adopted:
    """Each part becomes a dataset that takes its ids from all the pooled files. Folds go to their datasets."""
    adoption, dealt = Adoption(path, trial), Dealt.read(file)
    config, tables = adoption.old, adoption.settings["datasets"]
    # An id counts under its first source, so a pooled dataset may show only as a part. Files name no dataset.
    sources = tables.keys() & set(dealt.counts["source"])
    pooled = [name for name in tables if name in {*sources, *dealt.sizes}]
    pooled = pooled or pooled_by_default(config, dealt.column == "fold")
    if dealt.column == "fold":
        for name in pooled:
            _give_folds(name, tables[name], _entry(file, config, tables[name]))
        return adoption.write()
    if live := [name for name in pooled if config.role(name) == "production"]:
        raise BoresightError(
            f"A split cannot take the place of {live[0]!r}. To draw sets from production, use `boresight resample`."
        )
    _refuse_unfinished(adoption, pooled)
    shared = _pooled(config, {name: tables[name] for name in pooled})
    shared["splits"] = _entry(file, config, shared)
    parts = {name: _role(name, tables) | shared for name in dealt.sizes}
    for name in sources - parts.keys():
        del tables[name]
    tables |= parts
    return adoption.write(lambda examples: _refuse_losses(dealt.sizes, examples, file))


def _refuse_unfinished(adoption: Adoption, pooled: Sequence[str]) -> None:
    """The parts have no `min_labels`, so sets that are half labelled would pass for whole."""
    if not any(adoption.old.datasets[name].min_labels for name in pooled):
        return
    for name, n in adoption.lacking().items():
        if name in pooled:
            raise BoresightError(
                f"{adoption.path.name} is as it was, since {name} still lacks {counted(n, 'label')}, which a split "
                "would hide. Fill them in, or lower its min_labels if they will never come. Then run "
                "`boresight split --adopt` on the same --out."
            )


def _entry(file: Path, config: Config, table: Mapping[str, Any]) -> str | dict[str, Any]:
    """The file as an input of a dataset's table, read as it was written whatever the formats of the other files."""
    path = Path(os.path.relpath(file.parent.resolve() / file.name, config.folder)).as_posix()
    return {"path": path, **AS_WRITTEN} if config.formats != Formats() or "formats" in table else path


def _give_folds(name: str, table: dict[str, Any], splits: object) -> None:
    if "splits" in table and table.get("columns", {}).get("fold") != "fold":
        raise BoresightError(
            f"Dataset {name!r} takes its examples from a split, and cannot read folds from a second file. "
            "Log each prediction with its fold, and name that column with fold under [columns]."
        )
    table["splits"] = splits
    table.setdefault("columns", {})["fold"] = "fold"


def _role(part: str, tables: Mapping[str, Any]) -> dict[str, str]:
    if part in tables:
        return {key: value for key, value in tables[part].items() if key == "role"}
    if part not in ROLES[:-1]:
        raise BoresightError(
            f"The part {part!r} has no role. Deal again, and name each part for a pooled dataset or one of "
            f"{listing(ROLES[:-1])}."
        )
    return {}


def _pooled(config: Config, tables: Mapping[str, dict[str, Any]]) -> dict[str, Any]:
    """One table that reads the files of all. A `where` that tells them apart is left to the split."""
    first = next(iter(tables.values()))
    for key in _SHARED:
        if len({repr(getattr(config.datasets[name], key)) for name in tables}) > 1:
            raise BoresightError(
                f"The pooled datasets differ in `{key}`, so no one dataset can read the files of all. Make them "
                "agree: an input's `rename` gives a file's columns other names."
            )
    for input in ("tags", "features"):
        if 0 < len(lacking := [name for name, table in tables.items() if input not in table]) < len(tables):
            raise BoresightError(
                f"{lacking[0]!r} has no `{input}`, as other pooled datasets do, so its examples would lack them in "
                "every part. Give it that input, which may be a file that it reads already."
            )
    same = [key for key in first if all(table.get(key) == first[key] for table in tables.values())]
    pooled: dict[str, Any] = {}
    for input in (name for name in INPUTS if name != "splits"):
        entries: list[Any] = []
        for table in tables.values():
            formats = {} if "formats" in same else table.get("formats", {})
            own = [_with_formats(entry, formats) for entry in _entries(table, input, tables)]
            entries += [entry for entry in own if entry not in entries]
        if entries:
            pooled[input] = entries if len(entries) > 1 else entries[0]
    return pooled | {
        key: first[key] for key in first if key in _SHARED or key in {"where", "formats"} & set(same)
    }


def _entries(table: Mapping[str, Any], input: str, tables: Mapping[str, Any]) -> Any:
    """Labels that sit in one dataset's predictions must be named, if another dataset has a file of labels."""
    if input == "labels" and input not in table and any(input in other for other in tables.values()):
        input = "predictions"
    return as_list(table.get(input, []))


def _with_formats(entry: str | dict[str, Any], formats: dict[str, Any]) -> str | dict[str, Any]:
    if not formats:
        return entry
    return {"path": entry, **formats} if isinstance(entry, str) else formats | entry


def _refuse_losses(sizes: Mapping[str, int], examples: Mapping[str, int], file: Path) -> None:
    for name, size in sizes.items():
        if (found := examples.get(name, 0)) < (1 - MOST_LOST) * size:
            raise BoresightError(
                f"{name} would have {found:,} of the {size:,} examples that {file} gives it. Every id needs its "
                "predictions, and an id that two pooled files share must be the same example in both."
            )
