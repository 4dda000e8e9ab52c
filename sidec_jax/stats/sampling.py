"""The bounded sample that a plan is made from."""

from collections.abc import Sequence

import numpy as np

from sidec_jax.data.runs import copied, lengths

SAMPLE_CELLS = 2**21
FRAMES_PER_COLUMN = 6
SCATTERED_FRAMES = 2048
FOLDS = 4


def sample_runs(runs: Sequence[np.ndarray], cells: int | None = None) -> list[np.ndarray]:
    """Runs in an order, and a selection, that depend on neither their given order nor the units.

    Runs are sorted by how much they move, thinned evenly, and dealt out so that each contiguous fold
    holds some of every kind.
    """
    columns = runs[0][0].size
    budget = max(
        (cells or SAMPLE_CELLS) // columns, min(FRAMES_PER_COLUMN * columns, 16 * SAMPLE_CELLS // columns)
    )
    sizes = lengths(runs)
    count = min(len(runs), max(FOLDS, len(runs) * budget // sizes.sum()))
    chosen = by_activity(runs)[np.linspace(0, len(runs) - 1, count).round().astype(int)]
    sizes = np.sort(sizes[chosen])
    # The longest runs are cut to one common length, at which the total meets the budget.
    longest = np.max((budget - np.r_[0, np.cumsum(sizes)[:-1]]) // np.arange(count, 0, -1))
    longest = max(longest, 2 * np.median(sizes) if count > FOLDS else 0)
    return [copied(runs[index][: int(longest)]) for fold in range(FOLDS) for index in chosen[fold::FOLDS]]


def by_activity(runs: Sequence[np.ndarray]) -> np.ndarray:
    return np.array(sorted(range(len(runs)), key=lambda index: _activity(runs[index])))


def _activity(run: np.ndarray) -> tuple[int, int, float]:
    """Changing a column's units adds the same constant to every run's key."""
    movement = np.nansum(np.abs(np.diff(copied(run[:32]), axis=0)), axis=0)
    return len(run), int(np.count_nonzero(movement)), float(np.log(movement[movement > 0]).sum())


def scattered_frames(runs: Sequence[np.ndarray]) -> np.ndarray:
    """Evenly spaced frames of every run, which vary in more ways than as many consecutive ones."""
    sizes, wanted = lengths(runs), max(SCATTERED_FRAMES, FRAMES_PER_COLUMN * runs[0][0].size)
    chosen = list(range(len(runs)))
    if len(runs) > wanted:
        chosen = by_activity(runs)[np.linspace(0, len(runs) - 1, wanted).astype(int)].tolist()
    counts = np.minimum(sizes, np.maximum(2, sizes // max(1, sizes.sum() // wanted)))
    spaced = (np.linspace(0, sizes[index] - 1, counts[index]).astype(int) for index in chosen)
    return np.concatenate([copied(runs[index], frames) for index, frames in zip(chosen, spaced, strict=True)])


def end_to_end(runs: Sequence[np.ndarray], gap: int = 1) -> np.ndarray:
    """One ``(1, time, node, feature)`` chunk, with ``gap`` empty frames between runs."""
    empty = np.full((gap, *runs[0].shape[1:]), np.nan)
    return np.concatenate([part for run in runs for part in (empty, run)][1:])[None]
