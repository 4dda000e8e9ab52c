"""On the host: each trial's time offset, by exhaustive search against graphs fitted without that trial."""

from collections.abc import Callable, Sequence

import numpy as np

from sidec_jax.dag.slices import FOLDS, Slicing
from sidec_jax.dag.smoothness import Distance
from sidec_jax.dag.tuning import Folds, Validated, cross_validate

MOST_ROUNDS = 8
# The largest offset costs this much deviance: a normal prior that puts it at two deviations.
PRIOR = 4.0


def learn_offsets(
    runs: Sequence[np.ndarray],
    slicing: Slicing,
    unshifted: Validated,
    most: int,
    folds_of: Callable[[Slicing], Folds],
    distance: Distance,
) -> Slicing:
    """Alternate between offsets and graphs. Offsets are kept only if they gain more than a search would."""
    candidates = np.arange(-most, most + 1)
    shifted, fit, folds = slicing, unshifted, folds_of(slicing)
    for done in range(MOST_ROUNDS):
        costs = _costs(runs, shifted, folds, fit, candidates) + PRIOR * (candidates / most) ** 2
        offsets = candidates[costs.argmin(axis=1)]
        offsets -= int(np.median(offsets))
        if np.array_equal(offsets, shifted.offsets):
            break
        shifted = shifted._replace(offsets=offsets)
        folds = folds_of(shifted)
        fit = cross_validate(folds, fit.penalties, distance, fit.coefficients)
        if unshifted.deviance - fit.deviance < len(runs) * (done + 1):
            break
    return shifted if unshifted.deviance - fit.deviance > 2 * len(runs) * np.log(len(candidates)) else slicing


def _costs(
    runs: Sequence[np.ndarray], slicing: Slicing, folds: Folds, fit: Validated, candidates: np.ndarray
) -> np.ndarray:
    """The deviance of each run at each offset."""
    coefficients = np.asarray(fit.coefficients)
    loadings = (coefficients - np.eye(*coefficients.shape[-2:])) / np.sqrt(fit.residuals)
    costs = np.zeros((len(runs), len(candidates)))
    for batch in slicing.batches(runs):
        centred = np.c_[batch.rows - np.asarray(folds.origin), np.full(len(batch.rows), folds.constant)]
        for fold in range(FOLDS):
            held = batch.folds == fold
            rows = centred[held]
            errors = np.stack([np.sum((rows @ each) ** 2, axis=1) for each in loadings[fold]], axis=1)
            slices = slicing.slice_of(batch.frames[held, None] + candidates)
            np.add.at(costs, batch.runs[held], np.take_along_axis(errors, slices, axis=1))
    return costs
