"""On the host: which time slice and which fold each row belongs to, and the moments of each."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import jax
import numpy as np
from jax import Array

from sidec_jax.data.runs import release
from sidec_jax.data.trajectories import CELLS_PER_CHUNK
from sidec_jax.stats.folds import fold_of
from sidec_jax.stats.lagged import lagged
from sidec_jax.stats.moments import Moments, merge, row_moments
from sidec_jax.stats.sampling import by_activity

FOLDS = 5


class Batch(NamedTuple):
    """Complete rows ``[x(t), ..., x(t - lags)]``, with the run, the frame t and the fold of each."""

    rows: np.ndarray
    runs: np.ndarray
    frames: np.ndarray
    folds: np.ndarray


class Slicing(NamedTuple):
    """How runs become rows, and rows slices.

    Attributes:
        lags: How many past frames a row holds.
        window: Frames per slice.
        count: The number of slices. The first and the last also take the frames shifted beyond them.
        offsets: Added to each run's frames, to put them on the common clock.
        scale: Divides each variable.
    """

    lags: int
    window: int
    count: int  # type: ignore[assignment]
    offsets: np.ndarray
    scale: np.ndarray

    def slice_of(self, frames: np.ndarray) -> np.ndarray:
        return np.clip((frames - self.lags) // self.window, 0, self.count - 1)

    def batches(self, runs: Sequence[np.ndarray]) -> Iterator[Batch]:
        """Bounded pieces. A fold takes a stretch of each window, and which one rotates from run to run."""
        size = max(1, CELLS_PER_CHUNK // (len(self.scale) * (self.lags + 1)))
        waiting: list[Batch] = []
        count = 0
        for rank, index in enumerate(by_activity(runs)):
            run = runs[index]
            block = min(self.window, len(run) - self.lags)
            for start in range(self.lags, len(run), size):
                frames = np.arange(start, min(start + size, len(run)))
                piece = run[None, start - self.lags : start + size]
                rows = np.hstack(
                    [each.reshape(len(frames), -1) / self.scale for each in lagged(piece, self.lags)]
                )
                folds = fold_of((frames - self.lags) % block, block, FOLDS, first=rank)
                release(run)
                complete = ~np.isnan(rows).any(axis=1)
                waiting.append(
                    Batch(rows[complete], np.full(complete.sum(), index), frames[complete], folds[complete])
                )
                if (count := count + len(frames)) >= size:
                    yield Batch(*map(np.concatenate, zip(*waiting, strict=True)))
                    waiting, count = [], 0
        if waiting:
            yield Batch(*map(np.concatenate, zip(*waiting, strict=True)))

    def moments(self, runs: Sequence[np.ndarray]) -> Moments:
        """With leading axes ``(fold, slice)``."""
        width = len(self.scale) * (self.lags + 1)
        shapes = [(), (), (width,), (width, width)]
        totals = [np.zeros((FOLDS, self.count, *shape)) for shape in shapes]
        for batch in self.batches(runs):
            groups = batch.folds * self.count + self.slice_of(batch.frames + self.offsets[batch.runs])
            for group in np.unique(groups):
                rows, place = batch.rows[groups == group], divmod(group, self.count)
                # Few padded lengths exist, so few are compiled.
                padded = np.zeros((max(64, 2 ** (len(rows) - 1).bit_length()), width))
                padded[: len(rows)] = rows
                merged = _absorb([total[place] for total in totals], padded, len(rows))
                for total, part in zip(totals, merged, strict=True):
                    total[place] = part
        return jax.device_put(Moments(*totals))  # type: ignore[arg-type]


@jax.jit
def _absorb(total: list[Array], rows: Array, used: int) -> Moments:
    return merge(Moments(*total), row_moments(rows, jax.numpy.arange(len(rows)) < used))
