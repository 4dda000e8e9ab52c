"""NRI's three benchmark systems, each with a graph per trajectory, and how a model is judged on them."""

from dataclasses import replace
from functools import partial
from itertools import permutations

import jax
import numpy as np

from sidec_jax.relational.model import RelationalModel
from sidec_jax.relational.settings import RelationalSettings
from simulators import catalogue

SYSTEMS = {"springs": "nri-springs", "charged": "charged", "kuramoto": "nri-kuramoto"}
FRAMES, HORIZONS = 49, (1, 10, 20)
# Accuracy in %, from Kipf et al. (NRI) and IPSI's supplement.
PUBLISHED_ACCURACY = {
    ("springs", 5, "nri"): 99.9,
    ("springs", 10, "nri"): 98.4,
    ("charged", 5, "nri"): 82.1,
    ("charged", 10, "nri"): 70.8,
    ("kuramoto", 5, "nri"): 96.0,
    ("kuramoto", 10, "nri"): 75.7,
    ("charged", 5, "ipsi"): 89.3,
    ("charged", 5, "ipsi-meta"): 91.2,
    ("charged", 5, "ipsi-mlp"): 88.9,
    ("charged", 5, "ipsi-meta-mlp"): 89.1,
}
PUBLISHED_ERRORS = {
    ("springs", 5, "nri"): (3.12e-8, 3.29e-6, 2.13e-5),
    ("charged", 5, "nri"): (1.05e-3, 3.21e-3, 7.06e-3),
    ("kuramoto", 5, "nri"): (1.40e-2, 2.01e-2, 3.26e-2),
    ("springs", 5, "ipsi"): (3.08e-8, 3.28e-6, 2.16e-5),
    ("charged", 5, "ipsi"): (9.67e-4, 3.14e-3, 6.91e-3),
    ("kuramoto", 5, "ipsi"): (1.36e-2, 1.99e-2, 3.24e-2),
    ("springs", 5, "mpm"): (8.89e-9, 5.99e-7, 2.52e-6),
    ("charged", 5, "mpm"): (7.29e-4, 2.57e-3, 5.41e-3),
    ("kuramoto", 5, "mpm"): (1.57e-2, 2.73e-2, 5.36e-2),
    ("springs", 5, "ipsi-mpm"): (8.81e-9, 5.98e-7, 2.48e-6),
    ("charged", 5, "ipsi-mpm"): (7.32e-4, 2.56e-3, 5.44e-3),
    ("kuramoto", 5, "ipsi-mpm"): (1.61e-2, 2.69e-2, 5.32e-2),
    ("springs", 5, "isidg"): (3.13e-8, 3.24e-6, 2.11e-5),
    ("charged", 5, "isidg"): (1.06e-3, 3.01e-3, 7.01e-3),
    ("kuramoto", 5, "isidg"): (1.35e-2, 2.11e-2, 3.36e-2),
}
META_TYPES = {"springs": ("null", "attractive"), "charged": ("attractive", "repulsive")}


def as_published(system: str, settings: RelationalSettings, is_mpm: bool) -> RelationalSettings:
    """The encoder and the null type that the papers use for a system. All three are symmetric."""
    settings = (
        replace(settings, symmetry=1 if system == "kuramoto" or settings.variance is None else 100)
        if is_mpm
        else settings
    )
    return replace(settings, encoder="mlp" if system == "springs" else "cnn", null_type=system == "kuramoto")


@partial(jax.jit, static_argnums=(1, 2, 3, 4))
def simulate(key: jax.Array, system: str, count: int, nodes: int, frames: int) -> tuple[jax.Array, jax.Array]:
    """Trajectories, and each pair's type: linked, or for charges repelling."""
    (graph_key, key), size = jax.random.split(key), catalogue.Size(nodes, count, frames)
    chosen = catalogue.system(SYSTEMS[system])
    couplings = chosen.draw(graph_key, size)
    return chosen.simulate(key, couplings, size), couplings > 0


def edge_accuracy(found: np.ndarray, truth: np.ndarray, types: int = 2, null_type: bool = False) -> float:
    """The share of ordered pairs of the right type, under the best relabelling that keeps a null type."""
    others = ~np.eye(found.shape[-1], dtype=bool)
    orders = (order for order in permutations(range(types)) if order[0] == 0 or not null_type)
    return max(float(np.mean(np.array(order)[found[:, others]] == truth[:, others])) for order in orders)


def judge(model: RelationalModel, series: np.ndarray, truth: np.ndarray, extent: np.ndarray) -> list[float]:
    """Accuracy in %, and the squared error at each of ``HORIZONS``, with ``extent`` scaled to [-1, 1].

    The first ``FRAMES`` frames give the graph, and the forecast starts from the one after them.
    """
    types = model.type_probabilities(series[:, :FRAMES]).argmax(axis=1)
    ahead = model.forecast(series[:, : FRAMES + 1], max(HORIZONS), types)
    errors = forecast_errors(ahead, series[:, FRAMES + 1 :], extent)
    return [100 * edge_accuracy(types, truth, model.settings.types, model.settings.null_type), *errors]


def forecast_errors(ahead: np.ndarray, future: np.ndarray, extent: np.ndarray) -> list[float]:
    """The mean square at each of ``HORIZONS``, with ``extent`` scaled to [-1, 1]."""
    return [
        float(np.mean((2 * (ahead[:, each - 1] - future[:, each - 1]) / extent) ** 2)) for each in HORIZONS
    ]
