"""Lorenz-96: a chaotic ring in which every coupling is a product of two nodes."""

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from simulators.runge_kutta import runge_kutta

STEP = 0.005
STEPS_PER_FRAME = 10
BURN_IN_FRAMES = 200


def lorenz96_graph(nodes: int) -> Array:
    """Node i is driven by i - 2, i - 1 and i + 1."""
    identity = jnp.eye(nodes, dtype=bool)
    return (jnp.roll(identity, 2, 1) | jnp.roll(identity, 1, 1) | jnp.roll(identity, -1, 1)) & ~identity


def lorenz96(
    key: Array,
    nodes: int = 20,
    trajectories: int = 1,
    frames: int = 1000,
    forcing: ArrayLike = 10.0,
    noise: ArrayLike = 0.1,
) -> Array:
    """Frames 0.05 apart on the attractor, with observation noise of deviation ``noise``."""
    start_key, noise_key = jax.random.split(key)
    start = jax.random.normal(start_key, (trajectories, nodes, 1))
    states = lorenz96_from(start, BURN_IN_FRAMES + frames, forcing)[:, BURN_IN_FRAMES:]
    return states + noise * jax.random.normal(noise_key, states.shape)


def lorenz96_from(start: Array, frames: int, forcing: ArrayLike = 10.0) -> Array:
    """The ``frames`` frames that follow ``start``, of shape ``(trajectory, node, 1)``."""

    def velocity(x: Array) -> Array:
        return (jnp.roll(x, -1, 1) - jnp.roll(x, 2, 1)) * jnp.roll(x, 1, 1) - x + forcing

    def advance(state: Array, _: None) -> tuple[Array, Array]:
        state = runge_kutta(velocity, state, STEP, STEPS_PER_FRAME)
        return state, state

    return jnp.swapaxes(jax.lax.scan(advance, start, length=frames)[1], 0, 1)
