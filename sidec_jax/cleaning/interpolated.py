"""Gaps that someone has already filled with straight lines, along which all nodes seem to move together."""

from collections.abc import Sequence

import numpy as np

from sidec_jax.data.runs import blocks, derive, lengths, stacks

TOLERANCE = 1e-6
FIRST_LOOK = 4  # nodes, which nearly always settle it


def reopen_gaps(runs: Sequence[np.ndarray]) -> tuple[Sequence[np.ndarray], int]:
    """The runs with such frames as gaps again, and their number. If most are straight, that is the system."""
    if not any(_bends_nowhere(stack).any() for stack in stacks(runs, overlap=2)):
        return runs, 0
    count = sum(int(_straight_frames(run).sum()) for run in runs)
    if not 0 < 2 * count < np.sum(lengths(runs) - 2):
        return runs, 0
    return derive(runs, lambda run: np.where(_straight_frames(run)[:, None, None], np.nan, run)), count


def _straight_frames(run: np.ndarray) -> np.ndarray:
    """Where every column moves, by the same step before and after, for at least two frames running."""
    straight = np.zeros(len(run), bool)
    straight[1:-1] = np.concatenate([_bends_nowhere(block[None])[0] for block in blocks(run, overlap=2)])
    return straight & (np.roll(straight, 1) | np.roll(straight, -1))


def _bends_nowhere(frames: np.ndarray) -> np.ndarray:
    for part in frames[:, :, :FIRST_LOOK], frames:
        steps = np.diff(np.asarray(part, float), axis=1)
        straight = (np.abs(np.diff(steps, axis=1)) < TOLERANCE * np.abs(steps[:, 1:])).all(axis=(2, 3))
        if not straight.any():
            break
    return np.asarray(straight)
