"""On the host: runs as windows of one shape, and each run's couplings from its windows'."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np

from sidec_jax.data.runs import unbroken_stretches
from sidec_jax.data.trajectories import Trajectories
from sidec_jax.host.errors import InputError
from sidec_jax.pair_law.edge_types import Couplings
from sidec_jax.pair_law.fit import Solution
from sidec_jax.pair_law.scene import Windows

SHORTEST, LONGEST, MOST_NODES = 6, 64, 64
# Rows err together, so each counts as this share of one; and none is more exact than this share of its noise.
INDEPENDENCE, LEAST_MISFIT = 0.8, 0.01


def check_pairs(data: Trajectories) -> None:
    if not 2 <= data.nodes <= MOST_NODES:
        raise InputError(
            f"pair-law takes 2 to {MOST_NODES} nodes, not {data.nodes:,}. "
            "If the trajectories share one graph, use the method 'auto'."
        )
    if data.times is not None:
        raise InputError("pair-law needs equal time steps.")


def cut(runs: Sequence[np.ndarray], frames: int) -> tuple[Windows, np.ndarray]:
    """Windows of at most ``frames`` complete frames, in order, and the run of each."""
    pieces = [
        (index, piece)
        for index, run in enumerate(runs)
        for first, end in unbroken_stretches(run)
        if end - first >= SHORTEST
        for piece in np.array_split(run[first:end], -(-(end - first) // frames))
    ]
    values = np.empty((len(pieces), frames, *runs[0].shape[1:]))
    for window, (_, piece) in zip(values, pieces, strict=True):
        window[: len(piece)], window[len(piece) :] = piece, piece[-1]
    lengths, owners = np.array([(len(piece), index) for index, piece in pieces], int).reshape(-1, 2).T
    return Windows(values, lengths), owners


def take(tree: Any, index: Any) -> Any:
    return jax.tree.map(lambda part: part[index], tree)


def in_batches(function: Callable[[Any], Any], tree: Any, size: int) -> Any:
    """Along the first axes. The last batch is filled up, so that one compiled program serves all."""
    count = len(jax.tree.leaves(tree)[0])
    results = [
        function(take(tree, np.arange(start, start + size) % count)) for start in range(0, count, size)
    ]
    return jax.tree.map(lambda *parts: np.concatenate(parts)[:count], *results)


def pool(solution: Solution, owners: np.ndarray) -> Couplings:
    """The windows of a run share its couplings, so their precisions add. Every run needs a window."""
    slots = solution.mean.shape[1] - 1
    means, precisions = solution.mean[..., :slots], np.linalg.inv(solution.covariance[..., :slots, :slots])

    def total(values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, np.flatnonzero(np.diff(owners, prepend=-1)))

    # Each window's precision holds the prior, which must count once.
    extra = (np.bincount(owners) - 1.0)[:, None]
    covariance = np.linalg.inv(total(precisions) - extra[..., None, None] * np.eye(slots))
    mean = (covariance @ total(precisions @ means[..., None]))[..., 0]
    apart = mean[owners] - means
    misfit = total(solution.misfit + np.einsum("wta,wtab,wtb->wt", apart, precisions, apart))
    rows, dimensions = total(solution.rows), solution.mean.shape[2] - slots
    misfit += LEAST_MISFIT * rows - extra * np.sum(mean**2, axis=-1)
    return Couplings(
        mean, (covariance + covariance.swapaxes(-1, -2)) / 2, misfit, INDEPENDENCE * rows / dimensions
    )
