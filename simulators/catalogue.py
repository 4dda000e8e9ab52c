"""The benchmark's systems by their short names, such as VN_SP."""

from collections.abc import Callable

from jax import Array

from simulators.graphs import landscape_graph, social_graph, vascular_graph
from simulators.netsims import netsims
from simulators.springs import springs

FAMILIES: dict[str, Callable[[Array, int], Array]] = {
    "VN": vascular_graph,
    "SN": social_graph,
    "LN": landscape_graph,
}
DYNAMICS: dict[str, Callable[[Array, Array, int, int], Array]] = {"SP": springs, "NS": netsims}
