"""Benchmark systems as pure functions of a key and a graph.

Graphs are ``[source, target]`` matrices and trajectories are ``(trajectory, time, node, feature)``.
Everything works under ``jit`` and ``vmap``, with sizes as static arguments. Results take JAX's default
float type, so call inside ``jax.enable_x64(True)`` for float64.
"""

from simulators import catalogue
from simulators.boolean import GENE_NETWORKS, GeneNetwork, gene_network
from simulators.dynamic_dags import FAST_CHANGE, SLOW_CHANGE, dag_samples, dynamic_dag
from simulators.genes import boolode
from simulators.graphs import landscape_graph, random_graph, social_graph, vascular_graph
from simulators.kuramoto import kuramoto, kuramoto_phases
from simulators.lorenz import lorenz96, lorenz96_from, lorenz96_graph
from simulators.netsims import netsims, netsims_from
from simulators.noise import add_noise
from simulators.particles import (
    charge_couplings,
    charged,
    particles,
    particles_from,
    random_couplings,
    undirected_springs,
)
from simulators.sensors import sense
from simulators.springs import springs, springs_from

__all__ = [
    "FAST_CHANGE",
    "GENE_NETWORKS",
    "SLOW_CHANGE",
    "GeneNetwork",
    "add_noise",
    "boolode",
    "catalogue",
    "charge_couplings",
    "charged",
    "dag_samples",
    "dynamic_dag",
    "gene_network",
    "kuramoto",
    "kuramoto_phases",
    "landscape_graph",
    "lorenz96",
    "lorenz96_from",
    "lorenz96_graph",
    "netsims",
    "netsims_from",
    "particles",
    "particles_from",
    "random_couplings",
    "random_graph",
    "sense",
    "social_graph",
    "springs",
    "springs_from",
    "undirected_springs",
    "vascular_graph",
]
