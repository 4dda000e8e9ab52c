"""The work by which one device is checked against another. ``run`` is meant for a fresh process."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import numpy as np

import simulators
from benchmarks.series import sparse_autoregression
from benchmarks.speed import seconds
from sidec_jax import compare, infer
from sidec_jax.core import edge_scores


def sweep() -> Callable[[], Any]:
    return lambda: compare(["sidec", "auto"], ["VN_SP"], [15, 50], 3, trajectories=600).runs["auroc"] / 100


def seeds() -> Callable[[], Any]:
    graph, keys = simulators.vascular_graph(jax.random.key(0), 15), jax.random.split(jax.random.key(1), 64)
    scores = jax.jit(jax.vmap(lambda key: edge_scores(simulators.springs(key, graph, 100))))
    return lambda: -np.expm1(-np.asarray(scores(keys)))


def auto() -> Callable[[], Any]:
    series = sparse_autoregression(0, 250, 2000, (0.3, 0.3))[0]
    return lambda: infer(series).probability


def pair_law() -> Callable[[], Any]:
    links = simulators.random_couplings(jax.random.key(0), 400, 5, np.array([0.5, 0.5, 0])) != 0
    values = np.asarray(simulators.undirected_springs(jax.random.key(1), links))
    return lambda: infer(values, "pair-law").type_probabilities


# Each work's results lie between 0 and 1, and may differ by this much. Training amplifies rounding.
WORKS = {"sweep": (sweep, 0.03), "seeds": (seeds, 1e-4), "auto": (auto, 1e-3), "pair-law": (pair_law, 1e-2)}


def run(platform: str | None, names: list[str]) -> dict[str, tuple[str, float, float, np.ndarray]]:
    jax.config.update("jax_enable_compilation_cache", False)
    if platform:
        jax.config.update("jax_platforms", platform)
    found = {}
    with jax.enable_x64(True):
        for name in names:
            work, results = WORKS[name][0](), list[Any]()
            first, warm = (
                seconds(partial(lambda work, into: into.append(work()), work, results)) for _ in range(2)
            )
            found[name] = jax.devices()[0].device_kind, first, warm, np.asarray(results[-1])
    return found
