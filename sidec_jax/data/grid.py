"""Rows placed in runs, on a grid of equal steps."""

import numpy as np
import pandas as pd

from sidec_jax.data.times import advances, restarts
from sidec_jax.host.errors import InputError

# A longer gap starts a new trajectory, so that one stray stamp cannot fill memory with empty frames.
LONGEST_GAP = 200


def runs_from_restarts(time: pd.Series) -> np.ndarray:
    """Number the runs of a table that has no run column: each starts where time starts over."""
    starts, sound = restarts(time.to_numpy())
    run = np.searchsorted(starts, np.arange(len(time)), side="right") - 1
    if time.is_unique:
        # Distinct stamps are one run in some order, unless long stretches cover the same times.
        spans = time.groupby(run).agg(["min", "max"])
        return run if advances(time) and spans["min"].max() < spans["max"].min() else 0 * run
    if not sound.all():
        raise InputError(
            f"Row {time.index[starts[1:][~sound][0]]}, column {time.name!r}: time repeats or steps back "
            "without starting over. Remove the repeat, or name the column that tells the rows apart with "
            "--trajectory or --node. If clocks changed, give the times in UTC."
        )
    return run


def usual_step(steps: np.ndarray) -> float:
    """The sampling interval. The mean near the median keeps jitter and calendar months from drifting."""
    if not steps.size:
        return 1.0
    median = np.quantile(steps, 0.5, method="lower")
    return float(steps[np.abs(steps / median - 1) < 0.5].mean())


def grid_positions(time: np.ndarray, step: float) -> tuple[np.ndarray, np.ndarray]:
    """For each time of one run: its piece between long gaps, and its nearest frame in that piece."""
    distinct = np.unique(time)
    origins = distinct[np.r_[True, np.diff(distinct) > LONGEST_GAP * step]]
    piece = np.searchsorted(origins, time, side="right") - 1
    return piece, np.floor((time - origins[piece]) / step + 0.5 + 1e-6).astype(int)
