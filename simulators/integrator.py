"""The particle integrator of the NRI and StructInfer benchmarks: unit masses in a box."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import Array

STEP = 0.001
STEPS_PER_FRAME = 100
WALL = 5.0
FORCE_LIMIT = 100.0


def initial_state(key: Array, trajectories: int, nodes: int, spread: float) -> Array:
    """Gaussian positions and speed 0.5 in a uniform direction: ``(trajectory, node, [x, y, vx, vy])``."""
    position_key, direction_key = jax.random.split(key)
    position = spread * jax.random.normal(position_key, (trajectories, nodes, 2))
    angle = jax.random.uniform(direction_key, (trajectories, nodes), maxval=2 * jnp.pi)
    velocity = 0.5 * jnp.stack([jnp.cos(angle), jnp.sin(angle)], axis=-1)
    return jnp.concatenate(reflect(position, velocity), axis=-1)


def reflect(position: Array, velocity: Array) -> tuple[Array, Array]:
    """Mirror each coordinate that is past a wall, and point its velocity inwards."""
    outside, side = jnp.abs(position) > WALL, jnp.sign(position)
    return (
        jnp.where(outside, 2 * WALL * side - position, position),
        jnp.where(outside, -side * jnp.abs(velocity), velocity),
    )


def integrate_frame(
    force_fn: Callable[[Array], Array], position: Array, velocity: Array
) -> tuple[Array, Array]:
    """Advance one frame step by step: kick with the clipped force, drift, then apply the walls."""

    def step(state: tuple[Array, Array], _: None) -> tuple[tuple[Array, Array], None]:
        position, velocity = state
        velocity = velocity + STEP * jnp.clip(force_fn(position), -FORCE_LIMIT, FORCE_LIMIT)
        return reflect(position + STEP * velocity, velocity), None

    return jax.lax.scan(step, (position, velocity), length=STEPS_PER_FRAME)[0]
