"""NetSims: linear activity that decays and is fed by each node's parents."""

import chex
import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

STEP = 0.01
STEPS_PER_FRAME = 100


def netsims(key: Array, graph: Array, trajectories: int, frames: int = 49, rate: ArrayLike = 0.1) -> Array:
    """Simulate from standard normal states, which are not recorded. The result has one feature.

    On graphs with cycles the state grows exponentially: dense ones need float64.
    """
    start = jax.random.normal(key, (trajectories, graph.shape[0], 1))
    return netsims_from(start, graph, frames, rate)


@jax.default_matmul_precision("highest")
def netsims_from(start: Array, graph: Array, frames: int, rate: ArrayLike = 0.1) -> Array:
    """The ``frames`` frames that follow ``start``, of shape ``(trajectory, node, 1)``.

    A frame is 100 Euler steps of ``dx/dt = rate * (sum of the parents' x - x)``, applied as one matrix.
    """
    chex.assert_shape(start, (None, graph.shape[0], 1))
    identity = jnp.eye(graph.shape[0], dtype=start.dtype)
    step = identity + STEP * rate * (jnp.asarray(graph, start.dtype) - identity)
    frame_map = jnp.linalg.matrix_power(step, STEPS_PER_FRAME)

    def advance(state: Array, _: None) -> tuple[Array, Array]:
        state = state @ frame_map
        return state, state

    _, states = jax.lax.scan(advance, jnp.asarray(start)[..., 0], length=frames)
    return jnp.swapaxes(states, 0, 1)[..., None]
