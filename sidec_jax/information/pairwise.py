"""ARACNe and CLR: two ways to thin out a matrix of mutual information."""

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from sidec_jax.stats.linalg import regular_correlation, without_diagonal
from sidec_jax.stats.moments import positive_or_one, row_moments

LARGEST_SQUARE = 0.999999


def gaussian_information(rows: Array) -> Array:
    """Between the columns of ``(row, node)`` values, if they were jointly normal."""
    correlation = regular_correlation(row_moments(rows, jnp.ones(len(rows), rows.dtype)).scatter)
    return without_diagonal(-jnp.log1p(-jnp.minimum(correlation**2, LARGEST_SQUARE)) / 2)


def aracne(information: Array, tolerance: ArrayLike) -> Array:
    """Without each link that a path through a third node beats (Margolin et al., 2006)."""
    detour = jax.lax.map(lambda row: jnp.minimum(row[:, None], information).max(axis=0), information)
    return jnp.where(information < detour - tolerance, 0, information)


def clr(information: Array) -> Array:
    """How far a link stands out among those of both its ends (Faith et al., 2007)."""
    spread = positive_or_one(information.std(axis=1, ddof=1, keepdims=True))
    z = jnp.maximum((information - information.mean(axis=1, keepdims=True)) / spread, 0)
    return without_diagonal(jnp.hypot(z, z.T))
