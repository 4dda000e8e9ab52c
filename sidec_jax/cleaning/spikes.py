"""Wild values: a few frames that stand further from their neighbours than anything else in their column."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from scipy.ndimage import median_filter

from sidec_jax.data.runs import blocks

# A spike is this many times higher than the column's large steps, not counting the very largest.
GAP = 4.0
LONGEST_SPIKE = 3
FEWEST_LARGEST = 8
LARGEST_SHARE = 0.004


def spike_limits(sample: Sequence[np.ndarray]) -> np.ndarray:
    """The height beyond which a value is wild, ``(node, feature)``."""
    steps = np.nan_to_num(np.concatenate([np.abs(run - _previous(run)) for run in sample]))
    rank = min(FEWEST_LARGEST + int(LARGEST_SHARE * len(steps)), len(steps))
    large = np.partition(steps, -rank, axis=0)[-rank]
    # In a column that seldom moves, rare events are the signal.
    return np.where(np.count_nonzero(steps, axis=0) > 2 * rank, GAP * large, np.inf)


def taming(runs: Sequence[np.ndarray], sample: Sequence[np.ndarray]) -> Callable[..., np.ndarray] | None:
    """What takes the wild values out of a run, if any run may have some."""
    limits = spike_limits(sample)
    return partial(without_spikes, limits=limits) if any(_jumps(run, limits).any() for run in runs) else None


def _jumps(run: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """Which columns ever move further than their limit from one observed value to the next."""
    jumps, latest = np.zeros(limits.shape, bool), np.full((1, *limits.shape), np.nan)
    for block in blocks(run):
        values = np.concatenate([np.where(np.isnan(latest), block[:1], latest), block])
        values = carry_forward(values) if np.isnan(values).any() else values
        jumps, latest = jumps | (np.abs(np.diff(values, axis=0)) > limits).any(axis=0), values[-1:]
    return jumps


def without_spikes(run: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """A wild value is far from the median of the values around it, which a lasting jump is not."""
    jumps = _jumps(run, limits)
    if not jumps.any():
        return run
    values = np.array(run, float)
    for node, feature in np.argwhere(jumps):
        column = values[:, node, feature]
        seen = np.flatnonzero(~np.isnan(column))
        around = median_filter(column[seen], 2 * LONGEST_SPIKE + 1, mode="mirror")
        column[seen[np.abs(column[seen] - around) > limits[node, feature]]] = np.nan
    return values


def _previous(values: np.ndarray) -> np.ndarray:
    shifted = np.concatenate([np.full_like(values[:1], np.nan), values[:-1]])
    return carry_forward(shifted) if np.isnan(values).any() else shifted


def carry_forward(values: np.ndarray) -> np.ndarray:
    """Replace each NaN by the latest value before it, if there is one."""
    latest = np.where(np.isnan(values), 0, np.arange(len(values))[:, None, None])
    return np.take_along_axis(values, np.maximum.accumulate(latest, axis=0), axis=0)
