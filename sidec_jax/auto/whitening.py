"""On the host: each column's own autoregression, which turns its levels into surprises."""

import numpy as np

from sidec_jax.auto.plan import Whitening
from sidec_jax.auto.sums import MOST_ROBUST_LAGS, SQUARE_LIMIT, SURPRISE_LIMIT
from sidec_jax.stats.lagged import lagged
from sidec_jax.stats.linalg import RIDGE
from sidec_jax.stats.moments import positive_or_one

VOTING_ROUNDS = 4


def fit_whitening(chunk: np.ndarray, lags: int) -> Whitening:
    """From a ``(1, time, node, feature)`` sample. Rows count equally, so rare events keep their size."""
    order, values = min(lags, MOST_ROBUST_LAGS), chunk.reshape(*chunk.shape[:2], -1)
    complete = np.all(lagged(~np.isnan(values).any(axis=-1), order), axis=0)[0]
    frames = order + np.flatnonzero(complete) - np.arange(order + 1)[:, None]
    windows = np.ascontiguousarray(values[0].T).take(frames, axis=1)  # (column, lag, row)
    origin = windows[:, 0].mean(axis=1)
    windows -= origin[:, None, None]
    largest = positive_or_one(np.maximum(windows.max(axis=(1, 2)), -windows.min(axis=(1, 2))))
    scale = largest * positive_or_one((windows[:, 0] / largest[:, None]).std(axis=1))
    windows /= scale[:, None, None]

    means = windows.mean(axis=2)
    covariance = windows @ windows.mT / windows.shape[2] - means[:, :, None] * means[:, None]
    # A column that has settled by the first complete row is tiny beside its own lags.
    ridge = 100 * RIDGE * np.maximum(1, covariance.max(axis=(1, 2), keepdims=True)) * np.eye(order)
    slopes = np.linalg.solve(covariance[:, 1:, 1:] + ridge, covariance[:, 1:, :1])[..., 0]
    taps = np.c_[np.ones(len(slopes)), -slopes]
    surprise = (taps[:, None] @ windows)[:, 0]
    # The floor keeps the rounding error of a column that its past foretells from passing for a signal.
    drift, deviation = surprise.mean(axis=1), np.sqrt(surprise.var(axis=1) + 1e-10)
    surprise = (surprise - drift[:, None]) / deviation[:, None]

    level = windows[:, 0].clip(-SQUARE_LIMIT, SQUARE_LIMIT)
    square = level**2
    square_slope = (
        np.vecdot(square, level - level.mean(axis=1)[:, None])
        / positive_or_one(level.var(axis=1))
        / level.shape[1]
    )
    square_mean = square.mean(axis=1) - square_slope * level.mean(axis=1)
    sign = _upwards(level, surprise)
    return Whitening(
        origin, sign * scale, taps.T / deviation, sign * drift / deviation, square_mean, sign * square_slope
    )


def _upwards(level: np.ndarray, surprise: np.ndarray) -> np.ndarray:
    """The sign that makes each column's bursts point up, whichever way it was recorded.

    One short series is too weak a witness, so columns that move together vote together.
    """
    votes = np.mean(
        np.sign(surprise) * np.log(np.cosh(surprise.clip(-SURPRISE_LIMIT, SURPRISE_LIMIT))), axis=1
    )
    for _ in range(VOTING_ROUNDS):
        votes = level @ (votes @ level) / level.shape[1]
    return np.where(votes < 0, -1.0, 1.0)
