"""On the host: what the classical methods do to ``(frame, node, feature)`` values first. NaN stays NaN."""

from collections.abc import Callable

import numpy as np


def ranks(values: np.ndarray) -> np.ndarray:
    """Each column's mid-ranks, as shares between 0 and 1."""
    from scipy.stats import rankdata

    return (rankdata(values, axis=0, nan_policy="omit") - 0.5) / np.sum(~np.isnan(values), axis=0)


def equal_count_bins(values: np.ndarray, count: int) -> np.ndarray:
    """Equal values share a bin."""
    return (ranks(values) * count).astype(int)


def symlog(values: np.ndarray) -> np.ndarray:
    return np.sign(values) * np.log1p(np.abs(values))


def unit_frames(values: np.ndarray) -> np.ndarray:
    """Each frame over its norm across the nodes, which takes out a growth that all share."""
    norms = np.linalg.norm(values, axis=1, keepdims=True)
    return values / np.where(norms == 0, 1, norms)


def standardised(values: np.ndarray) -> np.ndarray:
    deviations = np.nanstd(values, axis=0)
    return (values - np.nanmean(values, axis=0)) / np.where(deviations == 0, 1, deviations)


TRANSFORMS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "none": np.asarray,
    "ranks": ranks,
    "symlog": symlog,
    "unit-frames": unit_frames,
    "standardised": standardised,
}
