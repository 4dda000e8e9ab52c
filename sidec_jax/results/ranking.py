"""The one rule that calls edges for every method that only ranks them."""

from typing import Any

import numpy as np

from sidec_jax.host.errors import InputError
from sidec_jax.results.evidence import Evidence


def from_ranking(scores: Any, allowed: np.ndarray | None = None) -> Evidence:
    """Evidence from ``[source, target]`` scores alone. Symmetric ones claim no direction.

    Args:
        scores: Higher means more likely an edge. The diagonal is ignored.
        allowed: The edges that may exist; by default all.
    """
    try:
        scores = np.array(scores, float)
    except (TypeError, ValueError):
        raise InputError(f"Scores must be a matrix of numbers, not {type(scores).__name__}.") from None
    nodes = len(scores if allowed is None else allowed) if scores.ndim else 0
    if scores.shape != (nodes, nodes) or nodes < 2:
        raise InputError(
            f"Scores must be (source, target), with a row per node, not of shape {scores.shape}."
        )
    np.fill_diagonal(scores, 0)
    if not np.isfinite(scores).all():
        raise InputError("Scores must be finite off the diagonal, and these hold NaN or infinity.")
    allowed = ~np.eye(nodes, dtype=bool) if allowed is None else allowed
    selected = np.zeros_like(allowed)
    selected[allowed] = standing_out(scores[allowed])
    return Evidence(scores, selected, np.full_like(allowed, not np.allclose(scores, scores.T, atol=0)))


def standing_out(values: np.ndarray) -> np.ndarray:
    """The upper of the two groups that leave the least variance within them (Otsu's threshold).

    This needs no null distribution, and so promises no error rate.
    """
    ordered = np.sort(values - values.mean())
    below = np.arange(1, len(ordered))
    between = np.cumsum(ordered)[:-1] ** 2 / (below * below[::-1]) * (np.diff(ordered) > 0)
    return values - values.mean() > ordered[between.argmax() if between.any() else -1]
