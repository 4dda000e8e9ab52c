"""On the host: how much autocorrelation widens the null distribution of a correlation."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy import fft


def rows_per_independent_row(runs: Sequence[np.ndarray]) -> np.ndarray:
    """How many rows are worth one, ``(channel, node, node)``, in ``(time, node, channel)`` runs.

    For independent series this is Bartlett's sum over all lags of the product of their autocorrelations,
    estimated as by Clifford, Richardson and Hemon (1989). It is never taken to be below 1.
    """
    by_length = defaultdict(list)
    for run in runs:
        by_length[len(run)].append(run)
    frames = np.concatenate(runs)
    mean = np.nanmean(frames, axis=0)
    spread = np.fmax.reduce(np.abs(frames - mean)) + 1e-300
    products, counts = np.zeros((max(by_length), *mean.shape)), np.zeros((max(by_length), 1, 1))
    for length, group in by_length.items():
        centred = (np.array(group) - mean) / spread
        seen = ~np.isnan(centred).any(axis=(2, 3), keepdims=True)
        products[:length] += _lagged_products(np.where(seen, centred, 0))
        counts[:length] += _lagged_products(1.0 * seen)
    # Each lag but 0 counts twice, and by the share of the rows that have it.
    weights = np.where(counts > 0.5, 2 * counts[0] / np.maximum(counts, 1), 0)
    weights[0] = 1
    weighted = (np.sqrt(weights) * products / (products[0] + 1e-300)).T
    return np.maximum(weighted @ weighted.mT, 1)


def _lagged_products(series: np.ndarray) -> np.ndarray:
    """The sums of x(t) x(t + lag) over ``(run, time, ...)``, as ``(lag, ...)``."""
    size = fft.next_fast_len(2 * series.shape[1])
    return fft.irfft(np.sum(np.abs(fft.rfft(series, size, axis=1)) ** 2, axis=0), size, axis=0)[
        : series.shape[1]
    ]
