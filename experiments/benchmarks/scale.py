"""``infer`` on a large .npy file of VN_NS. Each function is meant for a fresh process."""

import resource
import sys
import time
from pathlib import Path

import jax
import numpy as np

import simulators
from sidec_jax import infer
from sidec_jax.host.limits import GIB
from sidec_jax.results.metrics import score

TRAJECTORIES_PER_CHUNK = 500


def write_netsims(path: Path, nodes: int, trajectories: int, frames: int, noise: float = 0) -> np.ndarray:
    """Write the file a chunk at a time, and return the true graph."""
    stored = np.lib.format.open_memmap(path, "w+", float, (trajectories, frames, nodes))
    with jax.enable_x64(True):
        graph_key, key = jax.random.split(jax.random.key(0))
        graph = simulators.vascular_graph(graph_key, nodes)
        # Every chunk builds the n^3 frame map again, so a larger graph takes larger chunks.
        size = min(trajectories, max(TRAJECTORIES_PER_CHUNK, nodes))
        simulate = jax.jit(simulators.netsims, static_argnums=(2, 3))
        for start in range(0, trajectories, size):
            state_key, noise_key = jax.random.split(jax.random.fold_in(key, start))
            chunk = np.asarray(
                simulators.add_noise(noise_key, simulate(state_key, graph, size, frames), noise)
            )
            stored[start : start + size] = chunk[: trajectories - start, ..., 0]
    stored.flush()
    return np.asarray(graph)


def measure(path: Path, truth: np.ndarray) -> tuple[float, ...]:
    """Seconds with compilation, the peak of resident GiB with mapped pages, AUROC, AUPR and F1."""
    began = time.perf_counter()
    graph = infer(path)
    elapsed = time.perf_counter() - began
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    found = score(graph, truth)
    return elapsed, peak / GIB, 100 * found.auroc, 100 * found.aupr, 100 * found.f1
