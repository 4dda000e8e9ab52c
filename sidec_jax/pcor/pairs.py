"""Correlations of nodes with several channels (features or latents), one channel at a time."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from sidec_jax.pcor.baselines import distance_correlation, low_order, pearson, semi_partial
from sidec_jax.pcor.shifted import KERNELS, symmetric_pcor
from sidec_jax.stats.linalg import without_diagonal
from sidec_jax.stats.moments import Moments, lagged_moments
from sidec_jax.stats.significance import false_discovery_q, pcor_significance

CORRELATIONS = KERNELS | {
    "pcor": symmetric_pcor,
    "pearson": pearson,
    "low-order": low_order,
    "semi-partial": semi_partial,
}


class PairEvidence(NamedTuple):
    """``[source, target]`` matrices: the mean magnitude over channels, and the strongest channel's r."""

    scores: Array
    selected: Array
    weights: Array | None
    p: Array
    q: Array


def channel_moments(chunk: Array, lag: int) -> Moments:
    """``lagged_moments`` of each channel of ``(trajectory, time, node, channel)``, on a leading axis."""
    return jax.vmap(lambda series: lagged_moments(series, lag), in_axes=-1)(chunk)


def channel_correlations(moments: Moments, kind: str) -> Array:
    """``(channel, source, target)`` correlations of one of the ``CORRELATIONS``."""
    return jax.vmap(CORRELATIONS[kind])(moments)


def pair_evidence(r: Array, dof: Array, allowed: Array, fdr: ArrayLike) -> PairEvidence:
    """Summarise correlations, given their effective degrees of freedom, both ``(channel, source, target)``.

    The most significant channel gives p, and pays a Bonferroni factor.
    """
    allowed = without_diagonal(allowed)
    strongest = jnp.take_along_axis(r, jnp.abs(r).argmax(axis=0)[None], axis=0)[0] * allowed
    p = jnp.minimum(len(r) * pcor_significance(r * allowed, dof).p.min(axis=0), 1)
    q = false_discovery_q(p, allowed)
    return PairEvidence(jnp.abs(r).mean(axis=0) * allowed, q <= fdr, strongest, p, q)


def distance_evidence(frames: Array, inflation: Array, allowed: Array, fdr: ArrayLike) -> PairEvidence:
    """The same for distance correlations of ``(frame, node, channel)`` values, which have no sign."""
    r, statistic = jax.vmap(distance_correlation, in_axes=-1)(frames)
    p = jnp.minimum(
        len(r) * jax.scipy.special.erfc(jnp.sqrt(jnp.abs(statistic / inflation).max(axis=0) / 2)), 1
    )
    q = false_discovery_q(p, allowed)
    return PairEvidence(r.mean(axis=0) * allowed, q <= fdr, None, p, q)
