"""Partial correlations of nodes with several channels (features or latents), one channel at a time."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from sidec_jax.pcor.linalg import without_diagonal
from sidec_jax.pcor.moments import Moments, lagged_moments
from sidec_jax.pcor.shifted import KERNELS, symmetric_pcor
from sidec_jax.pcor.significance import false_discovery_q, pcor_significance


class PairEvidence(NamedTuple):
    """``[source, target]`` matrices: the mean magnitude over channels, and the strongest channel's r."""

    scores: Array
    selected: Array
    weights: Array
    p: Array
    q: Array


def channel_moments(chunk: Array, lag: int) -> Moments:
    """``lagged_moments`` of each channel of ``(trajectory, time, node, channel)``, on a leading axis."""
    return jax.vmap(lambda series: lagged_moments(series, lag), in_axes=-1)(chunk)


def channel_pcor(moments: Moments, lag: int, kernel: str = "closed-form") -> Array:
    """``(channel, source, target)`` partial correlations: shifted, or symmetric if ``lag`` is zero."""
    return jax.vmap(KERNELS[kernel] if lag else symmetric_pcor)(moments)


def pair_evidence(r: Array, dof: ArrayLike, allowed: Array, fdr: ArrayLike) -> PairEvidence:
    """Summarise ``(channel, source, target)`` correlations. The strongest pays a Bonferroni factor."""
    allowed = without_diagonal(allowed)
    strongest = jnp.take_along_axis(r, jnp.abs(r).argmax(axis=0)[None], axis=0)[0] * allowed
    p = jnp.minimum(len(r) * pcor_significance(strongest, dof).p, 1)
    q = false_discovery_q(p, allowed)
    return PairEvidence(jnp.abs(r).mean(axis=0) * allowed, q <= fdr, strongest, p, q)
