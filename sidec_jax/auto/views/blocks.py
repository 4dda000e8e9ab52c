"""From statistics of columns to statistics of nodes."""

import jax.numpy as jnp
from jax import Array

from sidec_jax.stats.linalg import safe_sqrt


def combined(correlations: Array, nodes: int) -> Array:
    """One signed correlation per pair of nodes, from ``(source column, target column)`` ones.

    Both axes hold each node's columns side by side. The size is the root of their summed squares, and the
    sign is the strongest ones'.
    """
    if correlations.shape == (nodes, nodes):
        return correlations
    blocks = correlations.reshape(nodes, len(correlations) // nodes, nodes, -1)
    return jnp.sign(jnp.sum(blocks**3, axis=(1, 3))) * safe_sqrt(jnp.sum(blocks**2, axis=(1, 3)))


def strongest(values: Array, axis: int = 0) -> Array:
    """The value of the largest size along an axis."""
    high, low = values.max(axis), values.min(axis)
    return jnp.where(high > -low, high, low)


def as_correlation(effect: Array) -> Array:
    """From explained over residual variance."""
    return safe_sqrt(effect / (1 + jnp.abs(effect)))


def per_node(values: Array, nodes: int) -> Array:
    """The mean over each node's features."""
    return values.reshape(nodes, -1).mean(axis=1)


def real_pairs(real: Array) -> Array:
    return real[:, None] & real & ~jnp.eye(len(real), dtype=bool)
