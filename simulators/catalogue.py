"""Every system by name: the one table behind ``sidec simulate``, ``compare`` and the experiments."""

from collections.abc import Callable
from functools import partial
from inspect import signature
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from simulators import swarms
from simulators.boolean import GENE_NETWORKS, GeneNetwork
from simulators.dynamic_dags import FAST_CHANGE, SLOW_CHANGE, dag_samples, dynamic_dag
from simulators.genes import boolode
from simulators.graphs import landscape_graph, random_graph, social_graph, vascular_graph
from simulators.kuramoto import kuramoto
from simulators.lorenz import lorenz96, lorenz96_graph
from simulators.netsims import netsims
from simulators.particles import charge_couplings, charged, particles, random_couplings, undirected_springs
from simulators.sensors import sense
from simulators.springs import springs
from simulators.worlds import KINDS, draw_world, simulate_world
from simulators.worlds.expression import draw_cell, simulate_cell
from simulators.worlds.haemodynamics import draw_brain, simulate_brain
from simulators.worlds.logic import draw_circuit, simulate_circuit
from simulators.worlds.populations import draw_ecosystem, simulate_ecosystem


class Size(NamedTuple):
    nodes: int
    trajectories: int
    frames: int


class System(NamedTuple):
    """A family of simulated systems. Both functions are pure, with the size as a static argument.

    Attributes:
        draw: From ``(key, size)`` to the structure of one system, which all its trajectories share.
        simulate: From ``(key, structure, size)`` to ``(trajectory, time, node, feature)`` values.
        usual: The size that the system is usually run at.
        graph_per: "system", "trajectory" or "step". The last two give the graph a leading axis.
        names: The nodes' names, if they have any. Their number is then fixed.
        graph: From the structure to the ``[source, target]`` graph. Usually they are the same.
    """

    draw: Callable[[Array, Size], Any]
    simulate: Callable[[Array, Any, Size], Array]
    usual: Size = Size(15, 1000, 49)
    graph_per: str = "system"
    names: tuple[str, ...] = ()
    graph: Callable[[Any], Array] = jnp.asarray


GRAPHS: dict[str, Callable[[Array, int], Array]] = {
    "vascular": vascular_graph,
    "social": social_graph,
    "landscape": landscape_graph,
    "random": partial(random_graph, density=0.5),
}


def _on_graph(dynamics: Callable[[Array, Array, int, int], Array], graph: str = "vascular") -> System:
    if graph not in GRAPHS:
        raise ValueError(f"There is no graph family {graph!r}. Choose from {', '.join(GRAPHS)}.")
    return System(
        lambda key, size: GRAPHS[graph](key, size.nodes),
        lambda key, links, size: dynamics(key, links, size.trajectories, size.frames),
    )


def _sensed_springs(key: Array, graph: Array, trajectories: int, frames: int) -> Array:
    """The sensors are part of the system, so they are the same for every key."""
    state_key, noise_key = jax.random.split(key)
    return sense(jax.random.key(0), noise_key, springs(state_key, graph, trajectories, frames))


def _genes(graph: GeneNetwork = GENE_NETWORKS["BF"]) -> System:
    return System(
        lambda *_: jnp.asarray(graph.graph),
        lambda key, _, size: boolode(key, graph, size.trajectories, size.frames),
        Size(len(graph.names), 1000, 49),
        names=graph.names,
    )


def _lorenz96(forcing: float = 10.0) -> System:
    def ring(_: Array, size: Size) -> Array:
        if size.nodes < 4:
            raise ValueError("Lorenz-96 needs at least 4 nodes.")
        return lorenz96_graph(size.nodes)

    return System(ring, lambda key, _, size: lorenz96(key, *size, forcing), Size(20, 1, 1000))


def _per_trajectory(
    couplings: Callable[[Array, int, int], Array], dynamics: Callable[[Array, Array, int], Array]
) -> System:
    return System(
        lambda key, size: couplings(key, size.trajectories, size.nodes),
        lambda key, drawn, size: dynamics(key, drawn, size.frames),
        Size(5, 1000, 49),
        "trajectory",
    )


def _half_linked(key: Array, trajectories: int, nodes: int) -> Array:
    return random_couplings(key, trajectories, nodes, jnp.array([0.5, 0.5, 0])) != 0


def _one_way_links(key: Array, trajectories: int, nodes: int) -> Array:
    return jax.random.bernoulli(key, 0.5, (trajectories, nodes, nodes)) & ~jnp.eye(nodes, dtype=bool)


def _swarm(system: swarms.Swarm, couplings: Callable[[Array, int, int], Array] = _half_linked) -> System:
    return _per_trajectory(couplings, lambda key, drawn, frames: swarms.swarm(key, system, drawn, frames))


def _particles(exponent: float = 1.0, strength: float = 0.5) -> System:
    return _per_trajectory(
        lambda key, count, nodes: random_couplings(key, count, nodes, jnp.full(3, 1 / 3)),
        partial(particles, strength=strength, exponent=exponent),
    )


def _changing_dag(change: float) -> System:
    return System(
        lambda key, size: dynamic_dag(key, size.nodes, size.frames, change),
        lambda key, weights, size: dag_samples(key, weights, size.trajectories),
        Size(10, 1000, 20),
        "step",
    )


def _worlds(kind: str | None) -> System:
    return System(
        lambda key, size: draw_world(key, size.nodes, size.frames, kind),
        lambda key, world, size: simulate_world(key, world, size.trajectories, size.frames),
        Size(12, 12, 25) if kind == "genes" else Size(12, 1, 1000),
        graph=lambda world: world.graph,
    )


def _drawn(draw: Callable[[Array, int], Any], simulate: Callable[..., Array], usual: Size) -> System:
    """A system whose random structure holds its graph."""
    return System(
        lambda key, size: draw(key, size.nodes),
        lambda key, system, size: simulate(key, system, size.trajectories, size.frames),
        usual,
        graph=lambda system: system.graph,
    )


def _logic() -> System:
    return System(
        lambda key, size: draw_circuit(key, size.nodes, size.frames),
        lambda key, circuit, size: simulate_circuit(key, circuit, size.trajectories, size.frames),
        Size(8, 10, 1000),
        graph=lambda circuit: circuit.graph,
    )


# Each entry makes a system. Its keywords are that system's options.
SYSTEMS: dict[str, Callable[..., System]] = {
    "springs": partial(_on_graph, springs),
    "netsims": partial(_on_graph, netsims),
    "kuramoto": partial(_on_graph, kuramoto),
    "nri-springs": partial(_per_trajectory, _half_linked, undirected_springs),
    "nri-kuramoto": partial(
        _per_trajectory, _half_linked, lambda key, links, frames: kuramoto(key, links, len(links), frames)
    ),
    "charged": partial(_per_trajectory, charge_couplings, charged),
    "particles": _particles,
    "morse": partial(_swarm, swarms.Swarm(swarms.morse)),
    "lennard-jones": partial(_swarm, swarms.Swarm(swarms.lennard_jones)),
    "gravity-3d": partial(_swarm, swarms.Swarm(swarms.softened_gravity, dimensions=3)),
    "friction": partial(_swarm, swarms.Swarm(swarms.softened_gravity, friction=0.5)),
    "unequal-masses": partial(_swarm, swarms.Swarm(swarms.softened_gravity, mass_ratio=5)),
    "flock": partial(_swarm, swarms.Swarm(swarms.fading, aligns=True)),
    "one-way": partial(_swarm, swarms.Swarm(swarms.morse), _one_way_links),
    "lorenz96": _lorenz96,
    "genes": _genes,
    "slow-dag": partial(_changing_dag, SLOW_CHANGE),
    "fast-dag": partial(_changing_dag, FAST_CHANGE),
    "world": partial(_worlds, None),
    **{f"world-{kind}": partial(_worlds, kind) for kind in KINDS},
    "populations": partial(_drawn, draw_ecosystem, simulate_ecosystem, Size(8, 1, 1000)),
    "bold": partial(_drawn, draw_brain, simulate_brain, Size(12, 1, 300)),
    "expression": partial(_drawn, draw_cell, simulate_cell, Size(30, 12, 25)),
    "logic": _logic,
    # The papers' data sets.
    "VN_SP": partial(_on_graph, springs, "vascular"),
    "VN_NS": partial(_on_graph, netsims, "vascular"),
    "SN_SP": partial(_on_graph, springs, "social"),
    "SN_NS": partial(_on_graph, netsims, "social"),
    "LN_SP": partial(_on_graph, springs, "landscape"),
    "LN_NS": partial(_on_graph, netsims, "landscape"),
    "BALLS": partial(_on_graph, springs, "random"),
    "VN_SP_SENSED": partial(_on_graph, _sensed_springs, "vascular"),
    **{name: partial(_genes, network) for name, network in GENE_NETWORKS.items()},
}


def system(name: str, **options: Any) -> System:
    """The system of that name.

    Raises:
        ValueError: If there is none, or it lacks one of the options.
    """
    if name not in SYSTEMS:
        raise ValueError(f"There is no system {name!r}. Choose from {', '.join(SYSTEMS)}.")
    if unknown := options.keys() - signature(SYSTEMS[name]).parameters.keys():
        raise ValueError(f"{name} has no option {unknown.pop()}.")
    return SYSTEMS[name](**options)
