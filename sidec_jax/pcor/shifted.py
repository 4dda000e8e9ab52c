"""SIDEC's lag-shifted partial correlations, and their symmetric form.

Entry ``[j, i]`` of a shifted kernel is the partial correlation of z_i(t) with z_j(t - 1), given every
other z_k(t - 1) except the target's own. Both kernels read ``lagged_moments(z)``.
"""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import Array

from sidec_jax.stats.linalg import inverse, regular_correlation, ridge, whitener, without_diagonal
from sidec_jax.stats.moments import Moments, positive_or_one, transposed

ELEMENTS_PER_BATCH = 2**25


@jax.default_matmul_precision("highest")
def shifted_pcor(moments: Moments) -> Array:
    """All n problems from one factorisation, in O(n^3) time and O(n^2) memory.

    Each target is regressed on the whole past; removing its own past is then a rank-one downdate.
    """
    past, cross, present_variance = _blocks(moments)
    explained, slope, precision = _triangular_products(whitener(past), cross)
    nodes = jnp.arange(len(past))
    residual = jnp.maximum(present_variance - jnp.ones_like(present_variance) @ explained**2, ridge(past))

    own_precision, own_slope = precision[nodes, nodes], slope[nodes, nodes]
    # The barrier keeps XLA from dividing again for every pair.
    share, ratio, residual = jax.lax.optimization_barrier(
        (1 / own_precision, own_slope / own_precision, residual + own_slope**2 / own_precision)
    )
    slope = slope - precision * ratio
    # A precision in a correlation matrix is at least one; the bound also keeps the diagonal finite.
    source_precision = jnp.maximum(own_precision[:, None] - precision**2 * share, 0.5)
    return without_diagonal(slope * jax.lax.rsqrt(slope**2 + residual * source_precision))


@jax.default_matmul_precision("highest")
def shifted_pcor_literal(moments: Moments) -> Array:
    """The paper's form: a batched inversion of n covariance matrices, in O(n^4) time."""
    past, cross, present_variance = _blocks(moments)
    nodes = past.shape[0]

    def column(target: Array) -> Array:
        swapped = cross[:, target].at[target].set(present_variance[target])
        return _from_precision(inverse(past.at[target].set(swapped).at[:, target].set(swapped)))[target]

    return jax.lax.map(column, jnp.arange(nodes), batch_size=max(1, ELEMENTS_PER_BATCH // nodes**2)).T


@jax.default_matmul_precision("highest")
def symmetric_pcor(moments: Moments) -> Array:
    """Partial correlations within a frame, given all other nodes, from ``lagged_moments(z, lag=0)``."""
    return _from_precision(inverse(regular_correlation(moments.scatter)))


KERNELS: dict[str, Callable[[Moments], Array]] = {
    "closed-form": shifted_pcor,
    "literal": shifted_pcor_literal,
}


def _blocks(moments: Moments) -> tuple[Array, Array, Array]:
    scatter, nodes = moments.scatter, len(moments.scatter) // 2
    scale = jax.lax.rsqrt(positive_or_one(jnp.diag(scatter)))
    cross = scatter[:nodes, nodes:] * scale[:nodes, None] * scale[nodes:]
    return (
        regular_correlation(scatter[:nodes, :nodes]),
        cross,
        jnp.full(nodes, 1 + ridge(scatter), cross.dtype),
    )


def _triangular_products(lower: Array, right: Array) -> tuple[Array, Array, Array]:
    """W C, W'W C and W'W for a lower triangular W, without multiplying by its empty quarter."""
    half, upper = len(lower) // 2, transposed(lower)
    top, corner = upper[:half], upper[half:, half:]
    once = jnp.concatenate([lower[:half, :half] @ right[:half], lower[half:] @ right])
    twice = jnp.concatenate([top @ once, corner @ once[half:]])
    mixed = top[:, half:] @ corner.T
    return once, twice, jnp.block([[top @ top.T, mixed], [mixed.T, corner @ corner.T]])


def _from_precision(precision: Array) -> Array:
    scale = jax.lax.rsqrt(jnp.diag(precision))
    return without_diagonal(jnp.clip(-(precision + precision.T) / 2 * jnp.outer(scale, scale), -1, 1))
