"""Gaps that someone has already filled with straight lines, along which all nodes seem to move together."""

from collections.abc import Sequence

import numpy as np

TOLERANCE = 1e-6


def reopen_gaps(runs: Sequence[np.ndarray]) -> tuple[Sequence[np.ndarray], int]:
    """The runs with such frames as gaps again, and their number. If most are straight, that is the system."""
    straight = list(map(_straight_frames, runs))
    count = int(sum(frames.sum() for frames in straight))
    if not 0 < 2 * count < sum(len(run) - 2 for run in runs):
        return runs, 0
    return [
        np.where(frames[:, None, None], np.nan, run) for run, frames in zip(runs, straight, strict=True)
    ], count


def _straight_frames(run: np.ndarray) -> np.ndarray:
    """Where every column moves, by the same step before and after, for at least two frames running."""
    steps = np.diff(np.asarray(run, float), axis=0)
    straight = np.zeros(len(run), bool)
    straight[1:-1] = (np.abs(np.diff(steps, axis=0)) < TOLERANCE * np.abs(steps[1:])).all(axis=(1, 2))
    return straight & (np.roll(straight, 1) | np.roll(straight, -1))
