"""The law's shape: a cubic B-spline in the logarithm of the distance, constant beyond its range."""

import jax.numpy as jnp
import numpy as np
from jax import Array

INTERVALS = 16
KNOTS = INTERVALS + 3
# The prior deviation of a third difference, as a share of the law's size there.
ROUGHNESS = 0.3


def place(distance: Array, span: Array) -> Array:
    """From 0 to ``INTERVALS``, across the distances ``span``."""
    return INTERVALS * jnp.clip(jnp.log(distance / span[0]) / jnp.log(span[1] / span[0]), 0, 1)


def excess(distance: Array, span: Array) -> Array:
    """How far a distance lies outside the span, as a logarithm, and at most 1."""
    return jnp.minimum(jnp.abs(jnp.log(distance / distance.clip(*span))), 1)


def bump(place: Array, knot: Array) -> Array:
    """The basis function of a knot."""
    apart = jnp.abs(place + 1 - knot)
    return (jnp.maximum(2 - apart, 0) ** 3 - 4 * jnp.maximum(1 - apart, 0) ** 3) / 6


def evaluate(shape: Array, place: Array) -> Array:
    first = jnp.minimum(place.astype(np.int32), INTERVALS - 1)
    return jnp.asarray(sum(shape[first + k] * bump(place, (first + k).astype(place.dtype)) for k in range(4)))


def roughness_penalty(shape: Array) -> Array:
    """Relative to the local size, so that a power law is as smooth at its weak end as at its strong one."""
    third = np.diff(np.eye(KNOTS, dtype=shape.dtype), 3, axis=0)
    local = (third != 0).astype(shape.dtype) @ shape**2 / 4 + 1e-8 * jnp.mean(shape**2)
    return third.T / (ROUGHNESS**2 * local) @ third
