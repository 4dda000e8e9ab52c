"""The bounded sample that a plan is made from, and its rows as NumPy arrays."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from sidec_jax.auto.plan import Design
from sidec_jax.auto.rows import design_rows, residual_floor
from sidec_jax.data.runs import blocks, copied, lengths

SAMPLE_CELLS = 2**21
FRAMES_PER_COLUMN = 6
SCATTERED_FRAMES = 2048
FOLDS = 4
RIDGE = 1e-10


def sample_runs(runs: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Runs in an order, and a selection, that depend on neither their given order nor the units.

    Runs are sorted by how much they move, thinned evenly, and dealt out so that each contiguous fold
    holds some of every kind.
    """
    columns = runs[0][0].size
    budget = max(SAMPLE_CELLS // columns, min(FRAMES_PER_COLUMN * columns, 16 * SAMPLE_CELLS // columns))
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


def complete_rows(frames: np.ndarray, lags: int) -> int:
    """How many stretches of ``lags + 1`` consecutive ``(node, feature)`` frames hold no NaN."""
    seen = np.r_[
        0, np.cumsum(np.concatenate([~np.isnan(block).any(axis=(1, 2)) for block in blocks(frames)]))
    ]
    return int(np.sum(seen[lags + 1 :] - seen[: max(0, len(seen) - lags - 1)] == lags + 1))


class Rows:
    """A sample's usable rows: centred, multiplied by their root weights, and with columns of norm 1."""

    def __init__(self, design: Design, chunk: np.ndarray, terms: np.ndarray | None = None) -> None:
        rows, weights = design_rows(design, chunk)
        self.design = design
        self.nodes, self.features = design.origin.shape
        self.block = design.lags * self.features
        self.width = self.nodes * self.block
        self.predictors = self.width + len(design.products)
        self.terms = np.zeros((self.nodes, 0), int) if terms is None else terms
        self.frames = design.lags + np.flatnonzero(weights)
        rows, self.weights = rows[weights > 0], weights[weights > 0]
        self.count = float(self.weights.sum())
        self.latest = rows[:, self.latest_columns]
        rows -= self.weights @ rows / self.count
        rows *= np.sqrt(self.weights)[:, None]
        self.norms = np.sqrt(np.einsum("rc,rc->c", rows, rows))
        self.floor = residual_floor(design, self.norms**2).ravel()
        rows /= np.where(self.norms > 0, self.norms, 1)
        self.values = rows

    @property
    def latest_columns(self) -> np.ndarray:
        return (np.arange(self.nodes)[:, None] * self.block + np.arange(self.features)).ravel()

    @property
    def targets(self) -> np.ndarray:
        """The columns of the increments."""
        return self.predictors + np.arange(self.nodes * self.features)

    def own_columns(self, lags: int | None = None) -> np.ndarray:
        """What each increment is always regressed on: its node's past, then its terms, padded with -1."""
        past = np.arange(self.width).reshape(self.nodes, -1)[:, : (lags or self.design.lags) * self.features]
        return np.hstack([past, np.where(self.terms < 0, -1, self.width + self.terms)]).repeat(
            self.features, 0
        )

    @cached_property
    def correlation(self) -> np.ndarray:
        matrix = self.values.T @ self.values
        np.fill_diagonal(matrix, 1 + RIDGE)
        return matrix
