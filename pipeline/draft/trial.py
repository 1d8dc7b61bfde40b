"""A reading, tried on the sampled rows."""

import polars as pl

from ..errors import listing
from . import skill
from .guess import Doubt, Guess
from .joins import Join
from .kinds import GuessedTask
from .labels import Label, conflicting
from .sample import SampledColumn

MASS_QUARANTINE = 0.05


def doubt_of_ids(guess: Guess, join: Join, label: Label | None) -> Doubt | None:
    """Rows of one id that disagree are all quarantined."""
    if not join.ids:
        return None
    predictions = join.predictions
    keys = predictions.key([*join.ids, *([str(guess.columns["model"])] if "model" in guess.columns else [])])
    if guess.file_per_model:
        keys = keys + "\x1f" + predictions.files.cast(pl.String)
    outputs = [column for column in guess.outputs.columns if predictions.has([column.name])]
    shares = {column.name: conflicting(keys, predictions.column(column.name).cells) for column in outputs[:2]}
    if label:
        shares[label.column.name] = conflicting(label.holder.key(join.ids), label.column.keys)
    for name, conflicts in shares.items():
        if conflicts > MASS_QUARANTINE:
            return Doubt(
                f"with {listing(join.ids)} as the id, {conflicts:.0%} of the rows would be quarantined, "
                f"as rows of one id differ in {name!r}"
            )
    return None


def doubt_of_outputs(
    guess: Guess, task: GuessedTask, truth: SampledColumn, *, is_plain: bool
) -> Doubt | None:
    """`is_plain` says that names back the whole reading. Any other must do better than luck could."""
    reading = f"with {truth.name!r} as the truth"
    if misfit := task.misfit(guess.outputs, truth):
        return Doubt(f"{reading}, {misfit}")
    skills = task.skills(guess.outputs, truth)
    luck = skill.by_luck(truth)
    if perfect := [name for name, found in skills.items() if found >= 1 - 1e-9]:
        return Doubt(f"{reading}, the result of {listing(perfect)} is perfect", may_be_right=is_plain)
    if max(skills.values()) <= (0 if is_plain else luck):
        return Doubt(f"{reading}, the result of {listing(skills)} is no better than a baseline", is_plain)
    if backwards := [column.name for column in guess.outputs.of("score") if skills[column.name] < -luck]:
        return Doubt(f"{reading}, high values of {listing(backwards)} speak for the negative class", is_plain)
    return None
