"""An uneven design, such as 0, 1, 2, 4 and 8 hours, as pairs of frames that are one step apart."""

from collections.abc import Sequence

import numpy as np

# Steps that say less than this share of what the best one says are left out, if enough others remain.
LEAST_WEIGHT, FEWEST_PAIRS = 0.15, 20


def equal_steps(runs: Sequence[np.ndarray], times: Sequence[np.ndarray]) -> tuple[list[np.ndarray], float]:
    """Each step of length h becomes a run of two frames: the state, and its rate of change times one step.

    An effect grows like h and fades like exp(-h / lifetime), while noise grows like the root of h. So the
    pair is scaled by the root of h times that fading, which makes least squares efficient. Also returns the
    common step, which is the most telling one.
    """
    before, after = (np.concatenate([run[part] for run in runs]) for part in (np.s_[:-1], np.s_[1:]))
    steps, centre = np.concatenate(list(map(np.diff, times))), np.nanmean(before, axis=0)
    before, after = before - centre, after - centre
    weights = np.sqrt(steps) * np.exp(-steps / _lifetime(before, after, steps))
    step, weights = steps[weights.argmax()], weights / weights.max()
    pairs = np.stack([before, before + (after - before) * (step / steps)[:, None, None]], axis=1)
    kept = weights >= min(LEAST_WEIGHT, np.sort(weights)[-FEWEST_PAIRS:][0])
    return list((pairs * weights[:, None, None, None])[kept]), float(step)


def _lifetime(before: np.ndarray, after: np.ndarray, steps: np.ndarray) -> float:
    """The time constant with which deviations fade, by least squares on the standardised columns."""
    spread = np.nanstd(before, axis=0) + 1e-300
    candidates = np.geomspace(steps.min(), 4 * steps.max(), 40)
    errors = [
        np.nansum(((after - np.exp(-steps / each)[:, None, None] * before) / spread) ** 2)
        for each in candidates
    ]
    return float(candidates[np.argmin(errors)])
