"""Gaussian Bayesian networks whose edges come and go, after Wang, Shi, Lin and Kronovet."""

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

SLOW_CHANGE, FAST_CHANGE = 0.1, 0.5


def dynamic_dag(
    key: Array,
    nodes: int = 10,
    frames: int = 20,
    change: ArrayLike = SLOW_CHANGE,
    density: ArrayLike = 0.3,
) -> Array:
    """Weights, ``(time, source, target)``, that follow one hidden order of nodes and so are acyclic.

    At each step an edge disappears with probability ``change``, and absent ones appear at the rate that
    keeps ``density``, the share of the order's pairs that are linked. At 0.5 the two rates are equal.
    An edge keeps its weight, of size 0.5 to 2, while it lives.
    """
    order_key, size_key, sign_key, fate_key = jax.random.split(key, 4)
    rank, shape = jax.random.permutation(order_key, nodes), (frames, nodes, nodes)
    fresh = jax.random.uniform(size_key, shape, minval=0.5, maxval=2) * jax.random.rademacher(sign_key, shape)
    fresh, fates = fresh * (rank[:, None] < rank), jax.random.uniform(fate_key, shape)
    birth = jnp.asarray(change) * density / (1 - jnp.asarray(density))

    def step(weights: Array, draws: tuple[Array, Array]) -> tuple[Array, Array]:
        newborn, fate = draws
        return jnp.where(weights != 0, weights * (fate >= change), newborn * (fate < birth)), weights

    first = fresh[-1] * (fates[-1] < density)  # the last step's draws would be unused otherwise
    return jax.lax.scan(step, first, (fresh, fates))[1]


@jax.default_matmul_precision("highest")
def dag_samples(key: Array, weights: Array, trajectories: int = 20) -> Array:
    """Independent draws of x = x W + unit noise, for each step's acyclic ``(source, target)`` weights."""
    frames, nodes, _ = weights.shape
    values = jax.random.normal(key, (frames, trajectories, nodes), weights.dtype)
    # No path has as many edges as there are nodes, so 1 / (I - W) = (I + W)(I + W^2)(I + W^4)... ends.
    for _ in range((nodes - 1).bit_length()):
        values, weights = values + values @ weights, weights @ weights
    return values.swapaxes(0, 1)[..., None]
