"""Dependence within one step: block partial correlations of the forecast residuals."""

import jax.numpy as jnp
from jax import Array

from sidec_jax.auto.calling import Tests
from sidec_jax.pcor.linalg import inverse, regular_correlation, safe_sqrt, without_diagonal

# The empirical null counts this many imaginary null pairs, so that a few nodes keep the theoretical one.
PRIOR_NULL_PAIRS = 12


def same_step_tests(residual: Array, floor: Array, dof: Array, pairs: Array) -> tuple[Tests, Array]:
    """Test each pair's residuals given all others'. Also returns the signed partial correlations.

    A hidden driver of many nodes links nearly every pair. The null is therefore widened until the median
    pair looks ordinary, and only pairs that stand out from that remain.
    """
    nodes, features = floor.shape
    correlation = regular_correlation(residual + jnp.diag(floor.ravel()))
    # Shrinking by columns per row keeps the inverse stable, and tends to plain correlation with few rows.
    shrunk = correlation + floor.size / dof * jnp.eye(floor.size, dtype=residual.dtype)
    precision = inverse(shrunk).reshape(nodes, features, nodes, features)
    own = inverse(jnp.einsum("iaib->iab", precision))
    squared = without_diagonal(jnp.einsum("iab,ibjc,jcd,iajd->ij", own, precision, own, precision))
    effect = squared / jnp.maximum(1 - squared / features, 1e-6)

    tested = features**2
    null_median = tested * (1 - 2 / (9 * tested)) ** 3
    statistics = jnp.where(pairs, effect * dof / null_median, jnp.nan)[jnp.triu_indices(nodes, 1)]
    inflation = jnp.maximum(jnp.nanmedian(jnp.concatenate([statistics, jnp.ones(PRIOR_NULL_PAIRS)])), 1)
    weights = -jnp.sign(jnp.einsum("iaja->ij", precision)) * safe_sqrt(effect / (1 + effect))
    return Tests(effect, jnp.asarray(tested), dof, inflation, jnp.asarray(pairs)), weights
