"""Order statistics of values that are not negative, without XLA's slow sort of floats.

Such floats order as their bit patterns do, so a bisection over the bits finds any rank exactly.
"""

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike


def as_integers(values: Array) -> Array:
    return jax.lax.bitcast_convert_type(
        jnp.abs(jax.lax.stop_gradient(values)), f"int{8 * values.dtype.itemsize}"
    )


def ranked(values: Array, where: ArrayLike, ranks: Array) -> Array:
    """The values at ``ranks`` among those marked, counted from the smallest. Differentiable."""
    flat = values.ravel()
    bits = as_integers(jnp.where(where, values, jnp.inf)).ravel()

    def try_bit(found: Array, bit: Array) -> tuple[Array, None]:
        below = jnp.sum(bits < (found | bit)[:, None], axis=1, dtype=jnp.int32)
        return jnp.where(below <= ranks, found | bit, found), None

    places = jnp.arange(8 * bits.dtype.itemsize - 1, dtype=bits.dtype)[::-1]
    found, _ = jax.lax.scan(try_bit, jnp.zeros(ranks.shape, bits.dtype), 1 << places)
    return flat[jnp.argmax(bits == found[:, None], axis=1)]


def quantiles(values: Array, where: Array, shares: list[float]) -> Array:
    """As ``numpy.quantile`` of the marked values."""
    place = jnp.array(shares, values.dtype) * (jnp.sum(where) - 1)
    neighbours = jnp.concatenate([jnp.floor(place), jnp.ceil(place)]).astype(jnp.int32)
    low, high = jnp.split(ranked(values, where, neighbours), 2)
    return low + (high - low) * (place % 1)
