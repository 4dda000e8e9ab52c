"""Directed springs in a box: an edge j -> i pulls i towards j, and leaves j alone.

Away from walls and force clipping, a frame's 100 steps are one linear map. Every frame takes that map
first, then re-integrates step by step only the runs for which it may be wrong. The two Cartesian
coordinates never interact, so each is a *lane* of its own: all positions, then all velocities.
"""

from functools import partial

import chex
import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from simulators.batching import any_in_batch, one_at_a_time
from simulators.integrator import FORCE_LIMIT, STEP, STEPS_PER_FRAME, WALL, initial_state, integrate_frame

LANES_PER_REPAIR, LARGE_HISTORY = 16, 2**17


def springs(
    key: Array, graph: Array, trajectories: int, frames: int = 49, stiffness: ArrayLike = 0.1
) -> Array:
    """Simulate from random states, which are not recorded. The features are x, y, vx and vy."""
    start = initial_state(key, trajectories, graph.shape[0], spread=0.5)
    return springs_from(start, graph, frames, stiffness)


def springs_from(start: Array, graph: Array, frames: int, stiffness: ArrayLike = 0.1) -> Array:
    """The ``frames`` frames that follow ``start``, of shape ``(trajectory, node, 4)``."""
    simulate = partial(_simulate, frames=frames)
    return (one_at_a_time(simulate) if frames * start.size > LARGE_HISTORY else simulate)(
        start, graph, stiffness
    )


@jax.default_matmul_precision("highest")
def _simulate(start: Array, graph: Array, stiffness: ArrayLike, frames: int) -> Array:
    nodes = graph.shape[0]
    chex.assert_shape(start, (None, nodes, 4))
    links = jnp.asarray(graph, start.dtype)
    coupling = (links - jnp.diag(links.sum(axis=0))) * stiffness  # force = position @ coupling
    frame_map, gain = _frame_map(coupling), jnp.abs(coupling).sum(axis=0).max()

    def advance(carry: tuple[Array, Array], _: None) -> tuple[tuple[Array, Array], Array]:
        lanes, before = carry
        linear = lanes @ frame_map
        after = _largest(linear[:, :nodes])
        reach = jnp.maximum(before, after)

        def repair() -> tuple[Array, Array]:
            force = jnp.stack([lanes, linear])[..., :nodes] @ coupling
            strongest, curvature = (_largest(part).max(axis=0) for part in (force, force @ coupling))
            suspect = _may_leave_linear_regime(reach, strongest, curvature, gain)
            exact = _reintegrate(suspect, lanes, linear, coupling)
            return exact, _largest(exact[:, :nodes])

        # Positions alone bound the forces, loosely but without another product.
        near = _may_leave_linear_regime(reach, gain * reach, gain**2 * reach, gain)
        carry = jax.lax.cond(any_in_batch(near), repair, lambda: (linear, after))
        return carry, carry[0]

    lanes = jnp.reshape(start, (-1, nodes, 2, 2)).transpose(0, 3, 2, 1).reshape(-1, 2 * nodes)
    _, history = jax.lax.scan(advance, (lanes, _largest(lanes[:, :nodes])), length=frames)
    return history.reshape(frames, -1, 2, 2, nodes).transpose(1, 0, 4, 3, 2).reshape(-1, frames, nodes, 4)


def _frame_map(coupling: Array) -> Array:
    identity = jnp.eye(coupling.shape[0], dtype=coupling.dtype)
    step = jnp.block([[identity + STEP**2 * coupling, STEP * coupling], [STEP * identity, identity]])
    return jnp.linalg.matrix_power(step, STEPS_PER_FRAME)


def _largest(values: Array) -> Array:
    return jnp.abs(values).max(axis=-1)


def _may_leave_linear_regime(position: Array, force: Array, curvature: Array, gain: Array) -> Array:
    """Bound position and force inside a frame from their largest magnitudes at its two ends.

    Over a time h, a curve strays from its chord by at most h^2 / 8 times its second derivative. That of
    the position is the force, and that of the force is ``curvature``, whose own is at most ``gain`` times it.
    """
    sag = (STEP * STEPS_PER_FRAME) ** 2 / 8
    slack = 1 - sag * gain
    force = force + sag * curvature / jnp.where(slack > 0, slack, 1)
    return (slack <= 0) | (force >= FORCE_LIMIT) | (position + sag * force >= WALL)


def _reintegrate(suspect: Array, lanes: Array, linear: Array, coupling: Array) -> Array:
    """Replace the suspect lanes of ``linear`` by stepwise integration, a few lanes at a time."""
    count = lanes.shape[0]
    padded = -(-count // LANES_PER_REPAIR) * LANES_PER_REPAIR
    queue = jnp.nonzero(suspect, size=padded, fill_value=count)[0]

    def integrate(group: Array) -> Array:
        position, velocity = jnp.split(lanes.at[group].get(mode="clip"), 2, axis=1)
        return jnp.concatenate(integrate_frame(lambda x: x @ coupling, position, velocity), axis=1)

    def skip(group: Array) -> Array:
        return jnp.zeros((group.size, lanes.shape[1]), lanes.dtype)

    exact = jax.lax.map(
        lambda group: jax.lax.cond(any_in_batch(group < count), jax.checkpoint(integrate), skip, group),
        queue.reshape(-1, LANES_PER_REPAIR),
    )
    return linear.at[queue].set(exact.reshape(padded, -1), mode="drop")
