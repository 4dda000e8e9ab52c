"""A world's graph, and where its nodes lie."""

from functools import partial

import jax.numpy as jnp
from jax import Array

from simulators.worlds.dice import Dice, pick
from simulators.worlds.kinds import by_kind

FAMILIES = ("random", "acyclic", "hubs", "converging", "diverging", "chain", "spatial", "dense")
HUBS, CONVERGING, SPATIAL = map(FAMILIES.index, ("hubs", "converging", "spatial"))


def draw_graph(dice: Dice, nodes: int, kind: Array) -> tuple[Array, Array]:
    """``[source, target]`` edges, and ``(node, 2)`` places. The order of the nodes says nothing."""
    of_kind = partial(by_kind, kind)
    index, luck = jnp.arange(nodes), dice.uniform(shape=(nodes, nodes))
    forward, density = index[:, None] < index, jnp.minimum(dice.scale(0.6, 2.8) / (nodes - 1), 0.42)

    parent = jnp.where(
        dice.chance(dice.uniform(0.1, 0.8), nodes), index - 1, dice.uniform(shape=nodes) * index // 1
    )
    tree = (parent[:, None] == index) & forward.T & dice.chance(0.95, (nodes, 1))
    along_tree, reach = 0.12 * dice.normal((nodes, 2)), 1.0 * tree
    for _ in range(nodes.bit_length()):  # each node adds up the steps on its way to the root
        along_tree, reach = along_tree + reach @ along_tree, reach @ reach

    scattered = dice.uniform(shape=(nodes, 2))
    area = jnp.minimum(density * dice.scale(1.5, 7) * of_kind(1, field=1.5), 0.9)
    near = jnp.sum((scattered[:, None] - scattered) ** 2, axis=-1) < area / jnp.pi
    influence = dice.uniform(shape=nodes) ** -dice.uniform(0.5, 1.4) - 0.95
    shortcuts = (jnp.abs(index[:, None] - index) < 6) & (luck < dice.uniform(0, 0.06))

    family = dice.choice([0.13, 0.17, 0.15, 0.12, 0.1, 0.15, 0.13, 0.05])
    family = of_kind(
        family,
        genes=jnp.where(dice.chance(0.6), HUBS, family),
        basin=CONVERGING,
        field=SPATIAL,
        flow=dice.choice([0, 3, 2, 2, 2, 1]),
    )
    edges = pick(
        family,
        luck < density,
        forward & (luck < 2 * density),
        luck < jnp.minimum(density * influence / influence.mean(), 0.8)[:, None],
        tree,
        tree.T,
        ((index[:, None] + 1 == index) & (luck > 0.12)) | shortcuts,
        near & (luck < luck.T),
        luck < dice.uniform(0.15, 0.5),
    ).astype(bool)
    # Some graphs keep only a few of their edges.
    edges &= dice.chance(
        jnp.where(
            dice.chance(of_kind(0.17, linear=0.22, genes=0.05, imaging=0.03, field=0.03, flow=0.08)),
            dice.scale(0.07, 0.6),
            1,
        ),
        edges.shape,
    )
    mutual = of_kind(pick(dice.choice([0.68, 0.22, 0.1]), 0, dice.uniform(0, 0.5), 1), basin=0, flow=0)
    # What spreads through space mostly spreads both ways.
    mutual = jnp.where((family == SPATIAL) & dice.chance(of_kind(0.6, field=0.85)), 1, mutual)
    edges |= (edges & dice.chance(mutual, (nodes, nodes))).T
    edges &= dice.chance(of_kind(0.9, linear=0.87, genes=0.96, imaging=0.97, basin=0.97, control=0.97)) & (
        index[:, None] != index
    )

    on_tree = (family == CONVERGING) | (family == FAMILIES.index("diverging"))
    order = jnp.argsort(dice.uniform(shape=nodes))
    return edges[order][:, order], jnp.where(on_tree, along_tree, scattered)[order]
