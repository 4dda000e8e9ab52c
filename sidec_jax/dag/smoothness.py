"""Distances between the graphs of neighbouring time slices."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import Array

from sidec_jax.stats.moments import positive_or_one

# "squared", "l1", or a differentiable function of two (source, target) weight matrices.
Distance = str | Callable[[Array, Array], Array]
DISTANCES = ("squared", "l1")
# The L1 distance is rounded off for changes in weight below this, which makes it differentiable.
ROUNDING = 1e-3


def roughness(coefficients: Array, distance: Distance) -> tuple[Array, Array]:
    """The distances' sum, and the stiffness of springs between slices that imitate its curvature."""
    change = jnp.diff(coefficients, axis=0)
    if distance == "squared":
        return jnp.sum(change**2), jnp.full_like(change, 2)
    if isinstance(distance, str):
        size = jnp.sqrt(change**2 + ROUNDING**2)
        return jnp.sum(change**2 / (size + ROUNDING)), 1 / size
    slices, _, variables = coefficients.shape
    graphs = coefficients[:, :-1].reshape(slices, -1, variables, variables)
    measure = jax.vmap(jax.vmap(jax.value_and_grad(distance, argnums=(0, 1))))
    between, (earlier, later) = measure(graphs[:-1], graphs[1:])
    # The spring that would pull as hard as this distance does.
    pull, apart = (jnp.abs(each).sum(axis=(1, 2, 3)) for each in (later - earlier, jnp.diff(graphs, axis=0)))
    springs = jnp.where(apart > 0, pull / (2 * positive_or_one(apart)), 2)[:, None, None] + 0 * change
    return between.sum() + jnp.sum(change[:, -1] ** 2), springs.at[:, -1].set(2)


def random_walk_distance(first: Array, second: Array, steps: int = 3, decay: float = 0.5) -> Array:
    """The squared distance of the random-walk kernel between two graphs on the same, named nodes.

    The kernel adds up the walks that both graphs share, each weighted by its edges in both and by
    ``decay`` for every step after the first.
    """

    def kernel(one: Array, other: Array) -> Array:
        shared = one * other
        walks = total = shared.sum(axis=0)
        for _ in range(steps - 1):
            walks = decay * walks @ shared
            total += walks
        return total.sum()

    return kernel(first, first) - 2 * kernel(first, second) + kernel(second, second)
