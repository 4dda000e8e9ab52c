"""Rows of consecutive frames: the one place that shifts a series against itself."""

from typing import Any

import numpy as np

from sidec_jax.data.runs import blocks
from sidec_jax.host.errors import InputError

SPARE_ROWS = 8


def lagged(series: Any, lags: int) -> list[Any]:
    """``[x(t), x(t - 1), ..., x(t - lags)]`` of ``(trajectory, time, ...)``, for every t with such a past."""
    frames = series.shape[1]
    return [series[:, lags - lag : max(frames, lags) - lag] for lag in range(lags + 1)]


def complete_rows(frames: np.ndarray, lags: int) -> int:
    """How many stretches of ``lags + 1`` consecutive ``(node, feature)`` frames hold no NaN."""
    seen = np.r_[
        0, np.cumsum(np.concatenate([~np.isnan(block).any(axis=(1, 2)) for block in blocks(frames)]))
    ]
    return int(np.sum(seen[lags + 1 :] - seen[: max(0, len(seen) - lags - 1)] == lags + 1))


def require_rows(chunk: np.ndarray, lags: int) -> None:
    """Refuse data in which not even one source can be tested beside a target's own past."""
    rows = complete_rows(chunk[0], lags)
    needed = 2 * lags * chunk.shape[3] + SPARE_ROWS
    if rows < needed:
        raise InputError(
            f"Too few rows: {rows} complete stretches of {lags + 1} frames, and {needed} are needed."
        )
