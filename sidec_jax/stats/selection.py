"""Forward selection on the host, where shapes change with every call. ``stepwise.py`` is compiled."""

import numpy as np

from sidec_jax.stats.linalg import RIDGE
from sidec_jax.stats.regression import Model, SampleRows, fit

MOST_COLUMNS = 24
ROWS_PER_COLUMN = 10
ELEMENTS_PER_BATCH = 2**23


def select(rows: SampleRows, allowed: np.ndarray) -> Model:
    """Add to each target's own past the best ``allowed`` column, while it beats chance's best."""
    count, own = rows.count, rows.own_columns
    capacity = int(np.clip(count // ROWS_PER_COLUMN, 1, MOST_COLUMNS))
    batch = max(1, ELEMENTS_PER_BATCH // (rows.width * (own.shape[1] + capacity)))
    chosen = []
    for start in range(0, len(own), batch):
        part = np.arange(start, min(start + batch, len(own)))
        open_columns = np.repeat(allowed.T[part // rows.features], rows.block, axis=1)
        floor = rows.floor[part]
        chosen.append(
            _forward(rows.correlation, rows.targets[part], own[part], open_columns, floor, count, capacity)
        )
    columns = np.concatenate(chosen)
    return fit(rows, np.hstack([own, columns[:, (columns >= 0).any(axis=0)]]))


def _forward(
    correlation: np.ndarray,
    targets: np.ndarray,
    own: np.ndarray,
    open_columns: np.ndarray,
    floor: np.ndarray,
    count: float,
    capacity: int,
) -> np.ndarray:
    """A pivoted Cholesky factorisation per target, in which the pivot is the most useful column."""
    size, width = open_columns.shape
    threshold = 2 * np.log(width) + 1  # the largest of `width` null statistics seldom passes it
    factor = np.empty((size, own.shape[1] + capacity, width))
    variance = np.tile(np.diag(correlation)[:width], (size, 1))
    covariance, residual = correlation[targets, :width], correlation[targets, targets]
    chosen, active = np.full((size, capacity), -1), np.arange(size)
    for step in range(factor.shape[1]):
        if step < own.shape[1]:
            pivot = own[:, step]
        else:
            gain = np.where(open_columns & (variance > 100 * RIDGE), covariance**2 / variance, 0)
            pivot, best = gain.argmax(axis=1), gain.max(axis=1)
            going = (count - step - 2) * best > threshold * (np.maximum(residual - best, 0) + floor)
            if not going.all():
                state = (
                    active,
                    pivot,
                    factor[:, : step + 1],
                    variance,
                    covariance,
                    residual,
                    floor,
                    open_columns,
                )
                active, pivot, done, variance, covariance, residual, floor, open_columns = (
                    part[going] for part in state
                )
                factor = factor[: len(active)]
                factor[:, : step + 1] = done
            if not len(active):
                break
            chosen[active, step - own.shape[1]] = pivot
        each = np.arange(len(active))
        root = np.sqrt(np.where(variance[each, pivot] > RIDGE, variance[each, pivot], np.inf))
        earlier = (factor[each, :step, pivot][:, None] @ factor[:, :step])[:, 0]
        factor[:, step] = (correlation[pivot, :width] - earlier) / root[:, None]
        reached = covariance[each, pivot] / root
        covariance -= factor[:, step] * reached[:, None]
        variance = np.maximum(variance - factor[:, step] ** 2, RIDGE / 2)
        residual = residual - reached**2
    return chosen
