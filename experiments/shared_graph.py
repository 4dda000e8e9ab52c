"""`nri` with its defaults, through `infer`, on trajectories of one directed spring graph."""

import argparse
import time

import jax
import numpy as np

import simulators
from sidec_jax import infer, score
from sidec_jax.terminal import progress, short_errors, use_compilation_cache


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=6)
    parser.add_argument("--trajectories", type=int, default=1000)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--steps", type=int, help="of training; default: the method's")
    options = parser.parse_args()
    use_compilation_cache()
    for seed in options.seeds:
        graph_key, state_key = jax.random.split(jax.random.key(seed))
        truth = simulators.vascular_graph(graph_key, options.nodes)
        series, began = simulators.springs(state_key, truth, options.trajectories), time.perf_counter()
        with progress() as report:
            graph = infer(series, "nri", seed, report=report, steps=options.steps)
        effects, seconds = np.round(graph.settings["type_effects"], 2), time.perf_counter() - began
        print(
            f"Seed {seed}: {score(graph, truth)}   effects of the types {effects}   {seconds:.0f} s",
            flush=True,
        )


if __name__ == "__main__":
    with short_errors():
        main()
