"""Rows of consecutive frames: the one place that shifts a series against itself."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sidec_jax.data.runs import stacks
from sidec_jax.host.errors import InputError

SPARE_ROWS = 8


def lagged(series: Any, lags: int) -> list[Any]:
    """``[x(t), x(t - 1), ..., x(t - lags)]`` of ``(trajectory, time, ...)``, for every t with such a past."""
    frames = series.shape[1]
    return [series[:, lags - lag : max(frames, lags) - lag] for lag in range(lags + 1)]


def complete_rows(runs: Sequence[np.ndarray], lags: int) -> int:
    """How many stretches of ``lags + 1`` consecutive frames hold no NaN."""
    complete = (
        ~np.isnan(stack).any(axis=(2, 3)) for stack in stacks(runs, overlap=lags) if stack.shape[1] > lags
    )
    return sum(int(np.all(lagged(frames, lags), axis=0).sum()) for frames in complete)


def require_rows(chunk: np.ndarray, lags: int) -> None:
    """Refuse data in which not even one source can be tested beside a target's own past."""
    rows = complete_rows(list(chunk), lags)
    needed = 2 * lags * chunk.shape[3] + SPARE_ROWS
    if rows < needed:
        raise InputError(
            f"Too few rows: {rows} complete stretches of {lags + 1} frames, and {needed} are needed."
        )
