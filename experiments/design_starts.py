"""Optimise the initial conditions of a few noisy spring trajectories, so that they reveal the graph best.

The gradient runs from the scores back through the simulator, on simulated graphs. The design is then judged
on new graphs, against random starts with the same spread of positions and of velocities.
"""

import argparse
from functools import partial

import jax
import jax.numpy as jnp
from jax import Array

import simulators
from benchmarks.gradients import minimise, paired_table
from sidec_jax.core import edge_scores
from sidec_jax.terminal import print_table, short_errors, use_compilation_cache

NODES, FRAMES, NOISE_LEVEL, GRAPHS_PER_STEP = 8, 49, 1, 8
SPREAD = 0.5


def trial(design: Array, key: Array) -> tuple[Array, Array]:
    """A random graph, and its scores from the trajectories that begin at ``design``."""
    graph_key, noise_key = jax.random.split(key)
    graph = simulators.vascular_graph(graph_key, NODES)
    # Without a fixed size, the optimiser would simply drown the noise in larger motion.
    start = SPREAD * design * jax.lax.rsqrt(jnp.mean(design**2, axis=1, keepdims=True))
    series = simulators.springs_from(start, graph, FRAMES)
    return graph, edge_scores(simulators.add_noise(noise_key, series, NOISE_LEVEL))


def loss(design: Array, key: Array) -> Array:
    """A smooth share of the (edge, other pair) comparisons that the scores get wrong."""
    graphs, scores = jax.vmap(partial(trial, design))(jax.random.split(key, GRAPHS_PER_STEP))
    others = ~graphs & ~jnp.eye(NODES, dtype=bool)
    edges, others, scores = (each.reshape(GRAPHS_PER_STEP, -1) for each in (graphs, others, scores))
    wrong = jax.nn.sigmoid(scores[:, None] - scores[:, :, None])
    return jnp.mean(wrong, where=edges[:, :, None] & others[:, None])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"seed": 0, "trajectories": 4, "steps": 600, "graphs": 400}.items():
        parser.add_argument(f"--{name}", type=int, default=default, help=f"default: {default}")
    options = parser.parse_args()
    use_compilation_cache()
    start_key, training_key, test_key = jax.random.split(jax.random.key(options.seed), 3)
    random = jax.random.normal(start_key, (options.graphs, options.trajectories, NODES, 4))
    optimised = minimise(loss, random[0], training_key, options.steps, 0.1)

    trials = partial(jax.jit(jax.vmap(trial)), key=jax.random.split(test_key, options.graphs))
    graphs, before = trials(random)
    _, after = trials(jnp.broadcast_to(optimised, random.shape))
    print_table(paired_table({"random starts": before, "optimised": after}, graphs))


if __name__ == "__main__":
    with short_errors(), jax.enable_x64(True):
        main()
