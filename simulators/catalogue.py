"""The benchmarks' graph families and data sets by name."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from simulators.boolean import GENE_NETWORKS, GeneNetwork
from simulators.genes import boolode
from simulators.graphs import landscape_graph, random_graph, social_graph, vascular_graph
from simulators.lorenz import lorenz96, lorenz96_graph
from simulators.netsims import netsims
from simulators.sensors import sense
from simulators.springs import springs

GraphFn = Callable[[Array, int], Array]
SimulateFn = Callable[[Array, Array, int, int], Array]


class Dataset(NamedTuple):
    """``graph(key, nodes)`` and ``simulate(key, graph, trajectories, frames)``."""

    graph: GraphFn
    simulate: SimulateFn


def _genes(network: GeneNetwork) -> Dataset:
    return Dataset(
        lambda *_: jnp.asarray(network.graph), lambda key, _, *sizes: boolode(key, network, *sizes)
    )


def _sensed_springs(key: Array, graph: Array, trajectories: int, frames: int) -> Array:
    """The sensors are part of the data set, so they are the same for every key."""
    state_key, noise_key = jax.random.split(key)
    return sense(jax.random.key(0), noise_key, springs(state_key, graph, trajectories, frames))


GRAPHS: dict[str, GraphFn] = {
    "vascular": vascular_graph,
    "social": social_graph,
    "landscape": landscape_graph,
    "random": partial(random_graph, density=0.5),
}
DYNAMICS: dict[str, SimulateFn] = {"SP": springs, "NS": netsims}
DATASETS = {
    f"{family[0].upper()}N_{name}": Dataset(GRAPHS[family], simulate)
    for family in ("vascular", "social", "landscape")
    for name, simulate in DYNAMICS.items()
}
DATASETS |= {
    "BALLS": Dataset(GRAPHS["random"], springs),
    "VN_SP_SENSED": Dataset(vascular_graph, _sensed_springs),
    "LORENZ": Dataset(
        lambda _, nodes: lorenz96_graph(nodes), lambda key, graph, *sizes: lorenz96(key, len(graph), *sizes)
    ),
}
DATASETS |= {name: _genes(network) for name, network in GENE_NETWORKS.items()}
