"""Dense or sparse conditioning, and how far to trust either, judged by held-out forecasts."""

from collections.abc import Callable

import numpy as np

from sidec_jax.host.decisions import BY_USER, Decision
from sidec_jax.host.errors import InputError
from sidec_jax.stats.design import Design
from sidec_jax.stats.folds import fold_of
from sidec_jax.stats.linalg import RIDGE
from sidec_jax.stats.regression import SampleRows, fit
from sidec_jax.stats.sampling import FOLDS
from sidec_jax.stats.selection import select

ROWS_PER_COEFFICIENT = 10
SAMPLE_ROWS_PER_COEFFICIENT = 30
# Variance inflation factors: a node is collinear if the others leave only a few rows' worth of its own.
LEAST_COLLINEAR, ALWAYS_COLLINEAR, ROWS_WORTH = 100, 1e4, 20
FAR = 4.0
TRUSTED = 0.5
ENOUGH_SPARE_ROWS = 1000
MOST_PROBED = 1000

# From sums of products over a share of the rows, to the matrix that turns rows into residuals.
Fitter = Callable[[np.ndarray, float], np.ndarray]


def variance_inflation(design: Design, frames: np.ndarray) -> np.ndarray:
    """By what factor the other nodes shrink each node's variance within a frame; 1 if it cannot be told."""
    frames = frames[~np.isnan(frames).any(axis=(1, 2))]
    count, nodes, features = frames.shape
    if count < 3 * nodes * features:
        return np.ones(nodes)
    columns = ((frames - design.origin) / design.scale).reshape(count, -1)
    # Shrinking far frames keeps an exact relation, but not one that only a growing mode makes.
    root = 1 / np.maximum(np.abs(columns).max(axis=1, keepdims=True) / FAR, 1)
    columns = root * (columns - (root**2 * columns).sum(axis=0) / np.sum(root**2))
    columns /= np.linalg.norm(columns, axis=0) + 1e-300
    correlation = columns.T @ columns
    np.fill_diagonal(correlation, 1 + RIDGE)
    # A node's own features may be redundant among themselves; a block test does not mind that.
    own = np.einsum("iaib->iab", correlation.reshape(nodes, features, nodes, features))
    within = np.diagonal(np.linalg.inv(own), axis1=1, axis2=2)
    return (np.diag(np.linalg.inv(correlation)).reshape(nodes, features) / within).max(axis=1)


def collinear_nodes(inflation: np.ndarray, total: float = np.inf) -> np.ndarray:
    """Which nodes are too near a linear combination of others for ``total`` rows to tell them apart."""
    return inflation > np.clip(total / ROWS_WORTH, LEAST_COLLINEAR, ALWAYS_COLLINEAR)


def dense_loadings(rows: SampleRows, correlation: np.ndarray) -> np.ndarray:
    past = slice(rows.predictors)
    slopes = np.linalg.solve(correlation[past, past], correlation[past, rows.targets])
    return np.vstack([-slopes, np.eye(len(rows.targets))])


def is_deterministic(rows: SampleRows) -> bool:
    """Whether a linear map from the past leaves next to nothing to explain."""
    spare = len(rows.values) - rows.width
    if spare < min(2 * rows.width, ENOUGH_SPARE_ROWS):
        return False
    # An even spread of increments says as much as all of them.
    some = np.linspace(0, len(rows.targets) - 1, min(len(rows.targets), MOST_PROBED)).astype(int)
    past, present = rows.values[:, : rows.predictors], rows.values[:, rows.targets[some]]
    slopes = np.linalg.solve(past.T @ past + RIDGE * np.eye(rows.predictors), past.T @ present)
    residual = np.sum((present - past @ slopes) ** 2, axis=0) * len(rows.values) / spare
    return bool(np.quantile(residual / rows.floor[some], 0.9) < 0.01)


def choose_conditioning(
    rows: SampleRows, total: float, allowed: np.ndarray, collinear: bool, wanted: str | None
) -> tuple[Decision, float]:
    """The conditioning, and the share of its in-sample gain that holds out of sample.

    ``total`` is the number of rows in all the data.
    """

    def sparse(correlation: np.ndarray, share: float) -> np.ndarray:
        return select(rows, allowed, correlation, share).loadings(rows)

    ratio = total / rows.width
    if wanted == "dense" and total < rows.width + ROWS_PER_COEFFICIENT:
        raise InputError(f"Too few rows for dense conditioning: {total:.0f} for {rows.width} coefficients.")
    if wanted == "sparse":
        reason = BY_USER
    elif collinear and not wanted:
        reason = "Some nodes are collinear, and would hide each other's edges."
    elif ratio < ROWS_PER_COEFFICIENT and not wanted:
        reason = f"There are only {ratio:.1f} rows per coefficient of the full model."
    elif rows.count < min(total / 3, SAMPLE_ROWS_PER_COEFFICIENT * rows.width):
        # Held-out error on so small a part of the data would measure only the part's size.
        return Decision("dense", BY_USER if wanted else f"There are {ratio:.0f} rows per coefficient."), 1.0
    else:
        trust = _trust(rows, total, lambda correlation, _: dense_loadings(rows, correlation))
        reason = (
            f"With {ratio:.0f} rows per coefficient, the full model keeps {trust:.0%} of its gain held out."
        )
        if wanted or trust >= TRUSTED / 2:
            # Part of the full model's loss is only its many idle coefficients, which its tests allow for.
            trust = trust if trust >= TRUSTED else max(trust, _trust(rows, total, sparse))
            return Decision("dense", BY_USER if wanted else reason), trust
    return Decision("sparse", reason), _trust(rows, total, sparse)


def _trust(rows: SampleRows, total: float, fitter: Fitter) -> float:
    """A model's held-out gain over each node's own past, as a share of its in-sample gain.

    Folds are contiguous, so a relation that holds only in one stretch of time earns nothing.
    """

    def own_past(correlation: np.ndarray, share: float) -> np.ndarray:
        return fit(rows, rows.own_columns(), correlation, share).loadings(rows)

    inside, outside = np.zeros((2, 2, len(rows.targets)))
    folds = fold_of(np.arange(len(rows.values)), len(rows.values), FOLDS)
    for held in (rows.values[folds == fold] for fold in range(FOLDS)):
        correlation = rows.correlation - held.T @ held
        correlation[np.diag_indices_from(correlation)] += RIDGE
        for place, model in enumerate([own_past, fitter]):
            loadings = model(correlation, 1 - 1 / FOLDS)
            inside[place] += np.sum(loadings * (correlation @ loadings), axis=0) / (FOLDS - 1)
            outside[place] += np.sum((held @ loadings) ** 2, axis=0)
    fitted, held_out = (
        np.log((own + rows.floor) / (full + rows.floor)).mean() for own, full in (inside, outside)
    )
    # Overfitting shrinks in proportion when the data is larger than the sample.
    gain, overfit = (fitted + held_out) / 2, (fitted - held_out) / 2 * min(1, len(rows.values) / total)
    return float(np.clip((gain - overfit) / (gain + overfit), 0, 1)) if gain > 0 else 0.0
