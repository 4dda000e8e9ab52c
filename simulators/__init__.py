"""Benchmark systems as pure functions of a key and a graph.

Graphs are ``[source, target]`` matrices and trajectories are ``(trajectory, time, node, feature)``.
Everything works under ``jit`` and ``vmap``, with sizes as static arguments. Results take JAX's default
float type, so call inside ``jax.enable_x64(True)`` for float64.
"""

from simulators.graphs import landscape_graph, social_graph, vascular_graph
from simulators.lorenz import lorenz96, lorenz96_from, lorenz96_graph
from simulators.netsims import netsims, netsims_from
from simulators.noise import add_noise
from simulators.springs import springs, springs_from

__all__ = [
    "add_noise",
    "landscape_graph",
    "lorenz96",
    "lorenz96_from",
    "lorenz96_graph",
    "netsims",
    "netsims_from",
    "social_graph",
    "springs",
    "springs_from",
    "vascular_graph",
]
