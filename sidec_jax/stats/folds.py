"""Which fold a row is held out in."""

import numpy as np


def fold_of(position: np.ndarray, length: int, folds: int, first: int = 0) -> np.ndarray:
    """Cut ``length`` rows into contiguous stretches, so that neighbours in time are held out together.

    The stretches go to the folds in turn, beginning with fold ``first``.
    """
    return (first + position * folds // length) % folds
