"""The matrix exponential, from products alone."""

import jax.numpy as jnp
from jax import Array


def exponential_less_identity(matrices: Array, squarings: int) -> Array:
    """exp(M) - I, by scaling and squaring. Without the identity, small entries are not rounded away."""
    identity = jnp.eye(matrices.shape[-1], dtype=matrices.dtype)
    small = matrices / 2**squarings
    second = small @ small
    excess = small + second @ (identity / 2 + small / 6 + second / 24)
    for _ in range(squarings):
        excess = 2 * excess + excess @ excess
    return excess
