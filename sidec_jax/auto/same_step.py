"""Dependence within one step: block partial correlations of the forecast residuals."""

import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from sidec_jax.auto.calling import Tests
from sidec_jax.stats.linalg import inverse, regular_correlation, safe_sqrt, without_diagonal
from sidec_jax.stats.significance import null_inflation

PAIRWISE_SHRINKAGE = 8.0


def same_step_tests(
    residual: Array, floor: Array, dof: Array, pairs: Array, pairwise: ArrayLike
) -> tuple[Tests, Array]:
    """Test each pair's residuals given all others'. Also returns the signed partial correlations.

    A hidden driver of many nodes links nearly every pair. The null is therefore widened until the median
    pair looks ordinary, and only pairs that stand out from that remain.
    """
    nodes, features = floor.shape
    correlation = regular_correlation(residual + jnp.diag(floor.ravel()))
    # Shrinkage moves towards plain correlation when rows are few or the conditional model is in doubt.
    shrinkage = floor.size / dof + PAIRWISE_SHRINKAGE * pairwise
    shrunk = correlation + shrinkage * jnp.eye(floor.size, dtype=residual.dtype)
    precision = inverse(shrunk).reshape(nodes, features, nodes, features)
    own = inverse(jnp.einsum("iaib->iab", precision))
    squared = without_diagonal(jnp.einsum("iab,ibjc,jcd,iajd->ij", own, precision, own, precision))
    effect = (1 + shrinkage) ** 2 * squared / jnp.maximum(1 - squared / features, 1e-6)

    tested = features**2
    inflation = null_inflation(effect * dof, tested, pairs)
    weights = -jnp.sign(jnp.einsum("iaja->ij", precision)) * safe_sqrt(effect / (1 + effect))
    return Tests(effect, jnp.asarray(tested), dof, inflation, jnp.asarray(pairs)), weights
