"""Particles with a graph per trajectory, under F_i = strength * sum_j c_ji (x_i - x_j) / distance^exponent.

A coupling of -1 attracts, 0 does nothing and +1 repels. NRI's springs and charged particles are two
members of this family.
"""

import chex
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from simulators.integrator import initial_state, integrate_frame

SHORTEST_DISTANCE = 1e-6
TRAJECTORIES_PER_BLOCK = 64


def random_couplings(key: Array, trajectories: int, nodes: int, probabilities: ArrayLike) -> Array:
    """Symmetric ``(trajectory, node, node)`` couplings; each pair is attractive, null or repulsive."""
    drawn = jax.random.choice(
        key, jnp.array([-1, 0, 1]), (trajectories, nodes, nodes), p=jnp.asarray(probabilities)
    )
    return jnp.triu(drawn, 1) + jnp.triu(drawn, 1).mT


def charge_couplings(key: Array, trajectories: int, nodes: int) -> Array:
    """Products of random unit charges. Unlike ``random_couplings``, three cannot all attract."""
    charges = jax.random.rademacher(key, (trajectories, nodes))
    return charges[:, :, None] * charges[:, None] * (1 - jnp.eye(nodes, dtype=charges.dtype))


def undirected_springs(key: Array, graphs: Array, frames: int = 49, stiffness: ArrayLike = 0.1) -> Array:
    """NRI's springs, for ``(trajectory, node, node)`` links."""
    return particles(key, -1.0 * graphs, frames, stiffness, exponent=0, spread=0.5)


def charged(key: Array, couplings: Array, frames: int = 49, strength: ArrayLike = 1.0) -> Array:
    """NRI's charged particles, for ``charge_couplings``."""
    return particles(key, couplings, frames, strength, exponent=3)


def particles(
    key: Array, couplings: Array, frames: int, strength: ArrayLike, exponent: ArrayLike, spread: float = 1.0
) -> Array:
    """Simulate from random states, which are not recorded. The features are x, y, vx and vy."""
    start = initial_state(key, len(couplings), couplings.shape[-1], spread)
    return particles_from(start, couplings, frames, strength, exponent)


def particles_from(
    start: Array, couplings: Array, frames: int, strength: ArrayLike, exponent: ArrayLike
) -> Array:
    """The ``frames`` frames that follow ``start``, of shape ``(trajectory, node, 4)``."""
    count, nodes, _ = start.shape
    chex.assert_shape([start, couplings], [(count, nodes, 4), (count, nodes, nodes)])
    scaled = jnp.asarray(couplings, start.dtype) * strength * ~jnp.eye(nodes, dtype=bool)
    (first, second), pair = np.triu_indices(nodes, int(nodes > 1)), np.zeros((nodes, nodes), int)
    pair[first, second] = pair[second, first] = np.arange(len(first))

    def simulate(state: Array, coupling: Array) -> Array:
        """Trajectories lie on the last axis, which vectorises far better than a few nodes do."""

        def force(position: Array) -> Array:
            gap = position[:, first] - position[:, second]
            squared = jnp.maximum(gap[0] ** 2 + gap[1] ** 2, SHORTEST_DISTANCE**2)
            # The barrier keeps XLA from taking each pair's root again for its other direction.
            falloff = jax.lax.optimization_barrier(_inverse_power(squared, exponent))[pair]
            apart = position[:, None] - position[:, :, None]  # (coordinate, source, target, trajectory)
            return (apart * (coupling * falloff)).sum(axis=1)

        def advance(state: Array, _: None) -> tuple[Array, Array]:
            state = jnp.concatenate(integrate_frame(force, state[:2], state[2:]))
            return state, state

        return jax.lax.scan(jax.checkpoint(advance), state, length=frames)[1]

    # On a CPU, a block that fits the cache takes all its steps before the next one starts.
    blocks = -(-count // TRAJECTORIES_PER_BLOCK) if jax.default_backend() == "cpu" else 1
    members = (jnp.arange(blocks * -(-count // blocks)) % count).reshape(blocks, -1)
    inputs = jnp.asarray(start)[members].transpose(0, 3, 2, 1), scaled[members].transpose(0, 2, 3, 1)
    history = jax.lax.map(lambda block: simulate(*block), inputs)
    return history.transpose(0, 4, 1, 3, 2).reshape(-1, frames, nodes, 4)[:count]


def _inverse_power(squared: Array, exponent: ArrayLike) -> Array:
    """distance^-exponent. A plain integer exponent avoids the logarithm."""
    return jax.lax.rsqrt(squared) ** exponent if isinstance(exponent, int) else squared ** (exponent / -2)
