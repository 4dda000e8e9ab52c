"""The vascular (VN), social (SN) and landscape (LN) graph families of the StructInfer benchmark.

Each returns a boolean ``[source, target]`` matrix with an empty diagonal. A parameter left as
``None`` is drawn from the benchmark's range.
"""

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike


def vascular_graph(key: Array, nodes: int, exponent: ArrayLike | None = None) -> Array:
    """A directed tree with power-law degrees: a trunk, and leaves that act on it.

    As in the benchmark, the trunk's nodes stand in order of degree and influence flows from its
    busiest end to the other. Labels are shuffled, so order says nothing about direction.
    """
    exponent_key, degree_key, label_key = jax.random.split(key, 3)
    if exponent is None:
        exponent = jax.random.uniform(exponent_key, minval=1.5, maxval=4.9)
    branches = jnp.sort(_branch_counts(degree_key, nodes, jnp.asarray(exponent)), descending=True)

    # Node 0 is the outlet, nodes 1 to `trunk` are the trunk, and the rest are leaves.
    trunk = jnp.sum(branches > 0)
    source = jnp.arange(1, nodes)
    leaves_so_far = jnp.cumsum(jnp.maximum(branches - 1, 0))
    trunk_rank = jnp.searchsorted(leaves_so_far, source - trunk - 2, side="right")
    target = jnp.where(source <= trunk + 1, source - 1, trunk - trunk_rank)

    label = jax.random.permutation(label_key, nodes)
    return jnp.zeros((nodes, nodes), bool).at[label[source], label[target]].set(True)


def _branch_counts(key: Array, nodes: int, exponent: Array) -> Array:
    """Degree minus one of each inner node, padded with zeros; in a tree these sum to ``nodes - 2``.

    Truncating each rounded Pareto draw at what is left of that sum needs no rejection loop.
    """

    def draw(left: Array, uniform: Array) -> tuple[Array, Array]:
        beyond = ((left + 1.5) / 1.5) ** (1 - exponent)
        degree = 1.5 * (beyond + uniform * (1 - beyond)) ** (1 / (1 - exponent))
        count = jnp.clip(jnp.round(degree).astype(left.dtype) - 1, 1, left)
        return left - count, count

    return jax.lax.scan(draw, jnp.asarray(nodes - 2, jnp.int32), jax.random.uniform(key, (nodes,)))[1]


def social_graph(key: Array, nodes: int, density: ArrayLike | None = None) -> Array:
    """A directed random graph in which each ordered pair is linked with probability ``density``."""
    density_key, link_key = jax.random.split(key)
    if density is None:
        density = jax.random.uniform(density_key, minval=0.095, maxval=0.15)
    return jax.random.bernoulli(link_key, density, (nodes, nodes)) & ~jnp.eye(nodes, dtype=bool)


def landscape_graph(key: Array, nodes: int, threshold: ArrayLike | None = None) -> Array:
    """An undirected geographical threshold graph on the unit square.

    Nodes with exponential weights w at distance r are linked when ``(w_u + w_v) / r^2 >= threshold``.
    """
    threshold_key, place_key, weight_key = jax.random.split(key, 3)
    if threshold is None:
        threshold = nodes * jax.random.choice(threshold_key, jnp.array([0.5, 1.0, 2.0]))
    place = jax.random.uniform(place_key, (nodes, 2))
    weight = jax.random.exponential(weight_key, (nodes,))
    squared_distance = jnp.sum((place[:, None] - place) ** 2, axis=-1)
    return (weight[:, None] + weight >= threshold * squared_distance) & ~jnp.eye(nodes, dtype=bool)


def random_graph(key: Array, nodes: int, density: ArrayLike = 0.5) -> Array:
    """An undirected random graph, as in NRI's spring systems."""
    upper = jnp.triu(jax.random.bernoulli(key, density, (nodes, nodes)), 1)
    return upper | upper.T
