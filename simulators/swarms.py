"""Bodies in open space, under other laws than the benchmarks': steep wells, friction, and flocking."""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from simulators.runge_kutta import runge_kutta

STEP, STEPS_PER_FRAME = 0.005, 20


def morse(distance: Array) -> Array:
    """The pull of a well of depth 1/2 at a distance of 1."""
    decay = jnp.exp(1.5 * (1 - distance))
    return 1.5 * decay * (1 - decay)


def lennard_jones(distance: Array) -> Array:
    """The pull of a well of depth 1/2 at a distance of 1, whose core is softened at short range."""
    sixth = (1.2 / (distance**2 + 0.2)) ** 3
    return 6 * sixth * (1 - sixth) * distance / (distance**2 + 0.2)


def softened_gravity(distance: Array) -> Array:
    return distance * (distance**2 + 0.1) ** -1.5


def fading(distance: Array) -> Array:
    """Cucker and Smale's rate of alignment."""
    return 0.5 / (1 + distance**2)


class Swarm(NamedTuple):
    """A source j accelerates a target i by c_ji law(distance) / m_i, along the line to it.

    Attributes:
        law: Positive where a positive coupling attracts.
        aligns: Whether the pull is along the difference of the velocities instead.
        friction: The rate at which a velocity fades.
        mass_ratio: Masses are uniform in the logarithm, over this ratio.
        spacing: The bodies start near the points of a grid this wide, in a random order.
    """

    law: Callable[[Array], Array]
    dimensions: int = 2
    aligns: bool = False
    friction: float = 0.0
    mass_ratio: float = 1.0
    spacing: float = 1.2


def swarm(key: Array, system: Swarm, couplings: Array, frames: int = 49) -> Array:
    """For ``(trajectory, source, target)`` couplings. The features are the positions, then the velocities."""
    (count, nodes, _), size = couplings.shape, system.dimensions
    grid_key, place_key, speed_key, mass_key = jax.random.split(key, 4)
    side = next(side for side in range(1, nodes + 1) if side**size >= nodes)
    cells = jax.random.permutation(
        grid_key, jnp.tile(jnp.arange(side**size), (count, 1)), 1, independent=True
    )
    places = jnp.stack(jnp.unravel_index(cells[:, :nodes].T, (side,) * size)) - (side - 1) / 2
    places = system.spacing * (
        places + jax.random.uniform(place_key, places.shape, minval=-0.12, maxval=0.12)
    )
    masses = system.mass_ratio ** jax.random.uniform(mass_key, (nodes, count), minval=-0.5, maxval=0.5)
    gains = couplings.transpose(1, 2, 0) / masses

    def rates(state: Array) -> Array:
        """The state is ``(position or velocity, coordinate, node, trajectory)``."""
        apart, closing = state[:, :, :, None] - state[:, :, None]
        distance = jnp.sqrt(jnp.sum(apart**2, axis=0) + jnp.eye(nodes)[..., None])
        pulls = gains * system.law(distance) * (closing if system.aligns else apart / distance)
        return jnp.stack([state[1], pulls.sum(axis=1) - system.friction * state[1]])

    start = jnp.stack([places, 0.5 * jax.random.normal(speed_key, places.shape)])
    history = jax.lax.scan(
        lambda state, _: (runge_kutta(rates, state, STEP, STEPS_PER_FRAME),) * 2, start, length=frames
    )[1]
    return history.transpose(4, 0, 3, 1, 2).reshape(count, frames, nodes, 2 * size)
