"""`auto` through `infer`, ranking and calling, on nonlinear systems and noisy vascular networks."""

import argparse
from collections.abc import Iterator
from itertools import product
from typing import Any

import jax
import pandas as pd

import simulators
from benchmarks.series import even_coupling
from sidec_jax import infer, score
from sidec_jax.terminal import print_table, progress, short_errors, use_compilation_cache
from simulators.catalogue import Size, system


def systems(seed: int, sizes: list[int], trajectories: int) -> Iterator[tuple[str, Any, Any]]:
    graph_key, state_key, noise_key = jax.random.split(jax.random.key(seed), 3)
    yield "even coupling", *even_coupling(seed, 20, 2000)
    for forcing in 10.0, 40.0:
        series = simulators.lorenz96(state_key, forcing=forcing)
        yield f"Lorenz-96, F = {forcing:.0f}", series, simulators.lorenz96_graph(20)
    for name, nodes, noise in product(["VN_SP", "VN_NS"], sizes, [0, 5]):
        size = Size(nodes, trajectories, 49)
        graph = system(name).draw(graph_key, size)
        series = simulators.add_noise(noise_key, system(name).simulate(state_key, graph, size), noise)
        yield f"{name}, {nodes} nodes, noise {noise}", series, graph


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--nodes", type=int, nargs="+", default=[15, 50])
    parser.add_argument("--trajectories", type=int, default=2000)
    options = parser.parse_args()
    use_compilation_cache()
    rows = []
    with progress() as report, jax.enable_x64(True):
        for seed in range(options.seeds):
            for name, series, truth in systems(seed, options.nodes, options.trajectories):
                report(name, seed / options.seeds)
                result = score(infer(series), truth)
                rows.append((name, 100 * result.auroc, 100 * result.aupr, result.f1))
    table = pd.DataFrame(rows, columns=["system", "AUROC", "AUPR", "F1"])
    print_table(table.groupby("system", sort=False).mean().round(2).reset_index())


if __name__ == "__main__":
    with short_errors():
        main()
