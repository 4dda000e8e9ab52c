"""On the host: trajectories as complete windows of one length, in the units that a network reads."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sidec_jax.data.runs import unbroken_stretches
from sidec_jax.relational.settings import RelationalSettings


class Units(NamedTuple):
    """Per feature: a network reads ``(value - origin) / spread``, and forecasts in units of ``step``."""

    origin: np.ndarray
    spread: np.ndarray
    step: np.ndarray

    def apply(self, values: np.ndarray) -> np.ndarray:
        return ((values - self.origin) / self.spread).astype(np.float32)


def fit_units(windows: np.ndarray, settings: RelationalSettings) -> Units:
    axes = (0, 1, 2)
    if settings.increments:
        origin, spread = windows.mean(axes, float), windows.std(axes, float)
    else:
        origin, spread = (windows.max(axes) + windows.min(axes)) / 2, np.ptp(windows, axes) / 2
    spread = np.where(spread > 0, spread, 1)
    relative = settings.increments or settings.variance is None
    step = np.abs(np.diff(windows, axis=1)).mean(axes, float) / spread if relative else np.ones_like(spread)
    return Units(origin, spread, step.astype(np.float32))


def cut_windows(runs: Sequence[np.ndarray], frames: int) -> tuple[np.ndarray, np.ndarray]:
    """``(window, time, node, feature)``, and the run of each. They overlap just enough to cover it."""
    places = [
        (index, int(start))
        for index, run in enumerate(runs)
        for first, end in unbroken_stretches(run)
        if end - first >= frames
        for start in np.linspace(first, end - frames, -(-(end - first) // frames))
    ]
    windows = np.array([runs[index][start : start + frames] for index, start in places], float)
    return windows.reshape(-1, frames, *runs[0].shape[1:]), np.array([index for index, _ in places], int)
