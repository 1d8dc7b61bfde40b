"""The shares of the classes in production, if each class looks as it does in the reference."""

from typing import NamedTuple

import numpy as np

from .tallies import Floats, Ints

MOST_CLASSES = 200
LEAST_RATIO = 1e-6
BLURRED = 0.02
"""Classes count as told apart by the predictions down to this singular value of the confusion matrix."""


class ClassShift(NamedTuple):
    """Black-box shift estimation: the class ratios under which the reference predicts as production does."""

    ratio: Floats
    """For each class, its share in production over its share in the reference."""
    inverse: Floats
    """How each class's ratio moves with the share of each prediction."""

    def sensitivity(self, actual: Ints, influence: Floats) -> Floats:
        """How a metric moves with the share of each prediction, from its influences on the reweighted reference."""
        return np.asarray((np.bincount(actual, influence, len(self.ratio)) / self.ratio) @ self.inverse)


def class_shift(
    actual: Ints, predicted: Ints, shares: Floats, theirs: Ints, their_shares: Floats
) -> ClassShift | None:
    """None where the predictions tell no classes apart. Those that they confuse wholly keep their proportions."""
    size = int(max(actual.max(), predicted.max(), theirs.max())) + 1
    joint = np.bincount(predicted * size + actual, shares, size * size).reshape(size, size)
    of_class = np.maximum(joint.sum(axis=0), 1e-300)
    confusion = joint / of_class
    if np.linalg.matrix_rank(confusion, rtol=BLURRED) < 2:
        return None
    inverse = np.linalg.pinv(confusion, rtol=BLURRED) * ((joint.sum(axis=0) > 0) / of_class)[:, None]
    moved = np.bincount(theirs, their_shares, size) - joint.sum(axis=1)
    ratio = np.maximum(1 + inverse @ moved, LEAST_RATIO)
    return ClassShift(ratio / (ratio @ joint.sum(axis=0)), inverse)
