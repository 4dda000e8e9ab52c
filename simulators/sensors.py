"""Indirect observation: each node's state is seen only through many nonlinear, noisy sensors."""

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike


@jax.default_matmul_precision("highest")
def sense(key: Array, noise_key: Array, states: Array, sensors: int = 32, noise: ArrayLike = 0.1) -> Array:
    """Replace the features, of about unit size, by saturating responses to random projections of them.

    ``key`` draws the sensors, which all nodes share.
    """
    direction_key, offset_key = jax.random.split(key)
    features = states.shape[-1]
    directions = 2 * jax.random.normal(direction_key, (features, sensors)) / jnp.sqrt(features)
    responses = jnp.tanh(states @ directions + jax.random.normal(offset_key, (sensors,)))
    return responses + noise * jax.random.normal(noise_key, responses.shape)
