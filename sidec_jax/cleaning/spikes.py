"""Wild values: a few frames that stand further from their neighbours than anything else in their column."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from scipy.ndimage import find_objects, label, median_filter
from scipy.special import bdtrc

from sidec_jax.data.runs import blocks

# A spike is this many times higher than the column's large steps, not counting the very largest.
GAP = 4.0
LONGEST_SPIKE = 3
FEWEST_LARGEST = 8
LARGEST_SHARE = 0.004
# An answer is a step among this share of its column's largest.
UNUSUAL_SHARE, LONGEST_ANSWER, FALSE_ANSWER_RATE = 0.02, 48, 0.05


def spike_limits(sample: Sequence[np.ndarray]) -> np.ndarray:
    """The height beyond which a value is wild, ``(node, feature)``."""
    steps = np.nan_to_num(np.concatenate([np.abs(run - _previous(run)) for run in sample]))
    rank = min(FEWEST_LARGEST + int(LARGEST_SHARE * len(steps)), len(steps))
    large = np.partition(steps, -rank, axis=0)[-rank]
    # In a column that seldom moves, rare events are the signal.
    limits = np.where(np.count_nonzero(steps, axis=0) > 2 * rank, GAP * large, np.inf)
    return np.where(_answered(steps, limits), np.inf, limits)


def _answered(steps: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """The columns whose spikes another node answers, time and again after one delay, and those that answer.

    Such spikes are real events, and the best evidence that the data holds.
    """
    sizes, features = steps.reshape(len(steps), -1), limits.shape[1]
    spiking, real = sizes > limits.ravel(), np.zeros(limits.size, bool)
    if not spiking.any():
        return real.reshape(limits.shape)
    unusual = np.pad(sizes > np.quantile(sizes, 1 - UNUSUAL_SHARE, axis=0), ((0, LONGEST_ANSWER), (0, 0)))
    for column in np.flatnonzero(spiking.any(axis=0)):
        frames = np.flatnonzero(spiking[:, column])
        onsets = frames[np.diff(frames, prepend=-np.inf) > LONGEST_SPIKE]
        after = unusual[onsets[:, None] + np.arange(LONGEST_ANSWER + 1)]
        # A node that jumps in the same frame shares a fault of the logger.
        answers = (after[:, 1:] & ~after[:, :1]).sum(axis=0).max(axis=0)
        answers[column - column % features :][:features] = 0
        chance = bdtrc(answers - 1, len(onsets), UNUSUAL_SHARE) * LONGEST_ANSWER * limits.size
        answering = (chance < FALSE_ANSWER_RATE) & (2 * answers > len(onsets))
        real |= answering
        real[column] |= answering.any()
    return real.reshape(limits.shape)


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
        heights = np.abs(column[seen] - around)
        far = heights > limits[node, feature]
        steps = np.pad(np.abs(np.diff(np.where(far, around, column[seen]))), 2)
        for (stretch,) in find_objects(label(far)[0]):
            # A glitch ends at once. What swells or fades through further large steps is an event.
            beside = max(steps[stretch.start], steps[stretch.stop + 2])
            if GAP * beside < max(limits[node, feature], heights[stretch].min() / GAP):
                column[seen[stretch]] = np.nan
    return values


def _previous(values: np.ndarray) -> np.ndarray:
    shifted = np.concatenate([np.full_like(values[:1], np.nan), values[:-1]])
    return carry_forward(shifted) if np.isnan(values).any() else shifted


def carry_forward(values: np.ndarray) -> np.ndarray:
    """Replace each NaN by the latest value before it, if there is one."""
    latest = np.where(np.isnan(values), 0, np.arange(len(values))[:, None, None])
    return np.take_along_axis(values, np.maximum.accumulate(latest, axis=0), axis=0)
