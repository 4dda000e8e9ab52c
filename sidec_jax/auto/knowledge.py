"""What a user knows of the graph beforehand, and the states that it leaves a pair."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

# Finite, so that gradients stay so.
IMPOSSIBLE = -1e4


class Told(NamedTuple):
    """``[source, target]``: the edges that may exist, and those that are known to."""

    allowed: Array
    known: Array

    @staticmethod
    def nothing(nodes: int) -> "Told":
        return Told(~jnp.eye(nodes, dtype=bool), jnp.zeros((nodes, nodes), bool))

    def inputs(self) -> Array:
        """For the judge, ``(source, target, 2)``."""
        return jnp.stack([~self.allowed & ~jnp.eye(len(self.known), dtype=bool), self.known], axis=-1)


def pair_states(one_way: Array, both_ways: Array, told: Told) -> tuple[Array, Array, Array, Array]:
    """The logits of no edge, of this one alone, of its reverse alone, and of both."""
    on, off = told.allowed, ~told.known
    none, forward, both = (
        jnp.where(possible, logits, IMPOSSIBLE)
        for possible, logits in [(off & off.T, 0 * one_way), (on & off.T, one_way), (on & on.T, both_ways)]
    )
    return none, forward, forward.T, both


def draw_knowledge(key: Array, graph: Array, chance: float) -> Told:
    """For training: each with that chance, some true edges, absent ones, drivers and a list of sources."""
    nodes, (kind_key, pair_key, node_key) = len(graph), jax.random.split(key, 3)
    used, share = jax.random.uniform(kind_key, (2, 4), jnp.float32)
    share *= (used < chance) * jnp.array([0.7, 0.5, 1.3, 1.3], share.dtype)
    of_pair, of_node = (
        jax.random.uniform(pair_key, graph.shape, share.dtype),
        jax.random.uniform(node_key, (2, nodes), share.dtype),
    )
    drivers, idle = ~graph.any(axis=0) & (of_node[0] < share[2]), ~graph.any(axis=1) & (of_node[1] < share[3])
    ruled_out = (~graph & (of_pair < share[1])) | drivers | idle[:, None] | jnp.eye(nodes, dtype=bool)
    return Told(~ruled_out, graph & (of_pair < share[0]))
