"""Rows placed in runs, on a grid of equal steps."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from sidec_jax.data.times import advances, restarts, unit_step
from sidec_jax.host.errors import InputError

# A longer gap starts a new trajectory, so that one stray stamp cannot fill memory with empty frames.
LONGEST_GAP = 200
# An experiment's design has no more distinct times than this.
LONGEST_DESIGN = 60


class Grid(NamedTuple):
    """Each row's frame when the runs are laid end to end, and each run's length."""

    frames: np.ndarray
    lengths: np.ndarray
    step: float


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
            "--trajectory or --node. If the rows are equal steps in order, --ignore this column."
        )
    return run


def usual_step(steps: np.ndarray) -> float:
    """The sampling interval. The mean near the median keeps jitter and calendar months from drifting."""
    if not steps.size:
        return 1.0
    if unit := unit_step(steps):
        return unit
    median = np.quantile(steps, 0.5, method="lower")
    return float(steps[np.abs(steps / median - 1) < 0.5].mean())


def steps_within(time: np.ndarray, *keys: np.ndarray) -> np.ndarray:
    """The distances between neighbouring times of rows that share all keys."""
    order = np.lexsort([time, *keys])
    same = np.all([np.diff(key[order]) == 0 for key in keys], axis=0)
    return np.diff(time[order])[same]


def is_uneven_design(time: np.ndarray) -> bool:
    """Whether there are few distinct times, whose steps keep growing or shrinking, as in 0, 1, 2, 4, 8."""
    steps = np.diff(np.unique(time))
    if not 2 < len(steps) < LONGEST_DESIGN or steps.max() < 1.5 * steps.min():
        return False
    changes = np.sign(np.round(np.log(steps[1:] / steps[:-1]), 1))
    # A gap in a regular series is a longer step that a shorter one follows.
    steady = abs(changes.sum()) >= max(2, 0.6 * np.abs(changes).sum())
    regular = np.mean(np.abs(steps / usual_step(steps) - 1) < 0.5)
    return bool(regular < 0.9 if steady else regular < 0.5 and not unit_step(steps))


def on_grid(time: np.ndarray, run: np.ndarray, step: float) -> Grid:
    """Each row goes to its nearest frame, and a long gap cuts its run in two."""
    order = np.lexsort([time, run])
    ordered = time[order]
    starts = np.r_[True, (np.diff(run[order]) != 0) | (np.diff(ordered) > LONGEST_GAP * step)]
    piece = np.cumsum(starts) - 1
    within = np.floor((ordered - ordered[starts][piece]) / step + 0.5 + 1e-6).astype(int)
    lengths = within[np.r_[starts[1:], True]] + 1
    frames = np.empty_like(within)
    frames[order] = (np.cumsum(lengths) - lengths)[piece] + within
    return Grid(frames, lengths, step)
