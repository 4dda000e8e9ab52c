"""The DREAM4 challenge's score: how unlikely a random ranking is to reach the same AUROC and AUPR."""

from typing import NamedTuple

import numpy as np
from scipy.stats import halfgennorm

from sidec_jax.results.evidence import off_diagonal

DRAWS = 10_000
FEWEST_BEYOND = 10


class Significance(NamedTuple):
    """Minus log10 p, for (AUROC, AUPR). The score is the mean over both, and over the networks.

    Attributes:
        drawn: From random rankings alone, so at most 4.
        extrapolated: The same, but from a fitted tail where the draws give out. It depends on that fit.
    """

    drawn: np.ndarray
    extrapolated: np.ndarray


def areas(ranks: np.ndarray, pairs: int) -> np.ndarray:
    """AUROC and the challenge's interpolated AUPR, from the true edges' sorted ranks, counted from 1."""
    edges = ranks.shape[-1]
    misses = ranks - np.arange(1, edges + 1)
    precision = 1 - misses * np.log(ranks / np.maximum(ranks - 1, 1))
    return np.stack([1 - misses.mean(axis=-1) / (pairs - edges), precision.mean(axis=-1)], axis=-1)


def significance(scores: np.ndarray, truth: np.ndarray, seed: int = 0) -> Significance:
    """Tied pairs are put in a random order."""
    generator, labels = np.random.default_rng(seed), off_diagonal(truth)
    order = np.lexsort([generator.random(len(labels)), -off_diagonal(scores)])
    observed = areas(1 + np.flatnonzero(labels[order]), len(labels))
    draws = [generator.choice(len(labels), labels.sum(), replace=False) for _ in range(DRAWS)]
    null = areas(1 + np.sort(draws), len(labels))
    beyond = (null >= observed).sum(axis=0)
    drawn = -np.log10(np.maximum(beyond, 1) / DRAWS)
    tails = [_tail(values, area) for values, area in zip(null.T, observed, strict=True)]
    return Significance(drawn, np.where(beyond < FEWEST_BEYOND, tails, drawn))


def _tail(null: np.ndarray, observed: float) -> float:
    """Fit a stretched exponential, a exp(-b (x - mode)^c), above the mode, and integrate it."""
    counts, edges = np.histogram(null, 50)
    mode = edges[counts.argmax() : counts.argmax() + 2].mean()
    above = null[null > mode] - mode
    power, _, scale = halfgennorm.fit(above, 1.5, floc=0, scale=above.mean())
    return -np.log10(max(len(above) / len(null) * halfgennorm.sf(observed - mode, power, 0, scale), 1e-300))
