"""Runs laid end to end, from which each target's regression takes the few columns that it needs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sidec_jax.cleaning.repair import Repaired
from sidec_jax.data.runs import copied, lengths
from sidec_jax.stats.moments import positive_or_one
from sidec_jax.stats.sampling import end_to_end

MOST_CELLS, FEWEST_FRAMES, MOST_FRAMES = 2**23, 5000, 100_000
STRETCHES, SHORTEST_STRETCH = 10, 500


class Series(NamedTuple):
    """Arrays over all frames. A gap parts two runs.

    Attributes:
        values: ``(node, frame)``, standardised.
        centre: Each node's mean.
        scale: Its deviation.
        explainable: ``(node, frame)``: whether a value was measured, and followed the node's own equation.
        weights: Of each frame's row.
        past: How many complete frames come right before each complete frame; else -1.
        run: Which run it belongs to.
        frame: Its place in that run.
        whole: Whether this is all of the data.
        subjects: How many will each get coefficients of their own.
    """

    values: np.ndarray
    centre: np.ndarray
    scale: np.ndarray
    explainable: np.ndarray
    weights: np.ndarray
    past: np.ndarray
    run: np.ndarray
    frame: np.ndarray
    whole: bool
    subjects: int = 1

    def rows(self, target: int, reach: int) -> np.ndarray:
        return np.flatnonzero((self.past >= reach) & self.explainable[target])

    def columns(self, rows: np.ndarray, nodes: np.ndarray, lags: np.ndarray) -> np.ndarray:
        """``(column, row)``."""
        table = np.empty((len(nodes), len(rows)))
        for column, node, lag in zip(table, nodes.tolist(), lags.tolist(), strict=True):
            self.values[node].take(rows - lag, out=column, mode="clip")  # the usual mode would copy twice
        return table


def lay_out(
    runs: Sequence[np.ndarray], repaired: Repaired, perturbed: np.ndarray | None, every_run: bool = False
) -> tuple[Series, np.ndarray]:
    """Of a bounded sample, which is also returned as one chunk. A long run gives several stretches."""
    sizes = lengths(runs)
    budget = int(np.clip(MOST_CELLS // runs[0].shape[1], FEWEST_FRAMES, MOST_FRAMES))
    count = len(runs) if every_run else min(len(runs), max(STRETCHES, len(runs) * budget // sizes.sum()))
    chosen = (np.arange(count) * len(runs) // count).tolist()
    longest = max(2 * budget // count, SHORTEST_STRETCH)
    parts = max(1, STRETCHES // count)
    stretches = {
        index: [slice(start, start + longest // parts) for start in np.arange(parts) * sizes[index] // parts]
        if sizes[index] > longest
        else [slice(0, sizes[index])]
        for index in chosen
    }

    def joined(source: Sequence[np.ndarray]) -> np.ndarray:
        whole = (source[index] for index in chosen)
        return end_to_end(
            [copied(run, part) for run, own in zip(whole, stretches.values(), strict=True) for part in own]
        )

    owners, starts, kept = np.array(
        [(index, part.start, part.stop - part.start + 1) for index in chosen for part in stretches[index]]
    ).T
    starts += 0 if repaired.origins is None else repaired.origins[1, owners]
    chunk, measured = joined(runs), repaired.measured or runs
    values, place = np.ascontiguousarray(chunk[0, :, :, 0].T), np.arange(chunk.shape[1])
    run, frame = owners.repeat(kept)[:-1], place + (starts - np.cumsum(kept) + kept).repeat(kept)[:-1]
    explainable = ~np.isnan(values if measured is runs else joined(measured)[0, :, :, 0].T)
    if perturbed is not None:
        explainable &= ~perturbed[run].T
    past = place - np.maximum.accumulate(np.where(np.isnan(values).any(axis=0), place, -1)) - 1
    centre, scale = values.mean(axis=1, where=past >= 0), values.std(axis=1, where=past >= 0)
    scale = positive_or_one(scale)
    standard = (values - centre[:, None]) / scale[:, None]
    return Series(
        standard,
        centre,
        scale,
        explainable,
        np.ones(len(place)),
        past,
        run,
        frame,
        bool(np.sum(kept - 1) == sizes.sum()),
    ), chunk
