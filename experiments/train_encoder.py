"""Train an encoder through the block PCOR kernel, without labels, on springs seen through 32 noisy sensors.

It learns the latents in which a few pairs' scores stand out from low ones. All encoders are
then judged on graphs that none of them has seen.
"""

import argparse
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from benchmarks.gradients import minimise, paired_table
from sidec_jax import VdeSettings, load
from sidec_jax.core import edge_scores
from sidec_jax.terminal import print_table, short_errors, use_compilation_cache
from sidec_jax.vde.fit import fit_vdes
from sidec_jax.vde.model import Perceptron
from simulators.catalogue import Size, system

NODES, FRAMES, TRAINING_GRAPHS = 8, 49, 32
SYSTEM = system("VN_SP_SENSED")


@partial(jax.jit, static_argnums=(1, 2))
def draw(key: Array, graphs: int, trajectories: int) -> tuple[Array, Array]:
    size = Size(NODES, trajectories, FRAMES)

    def one(key: Array) -> tuple[Array, Array]:
        graph_key, data_key = jax.random.split(key)
        graph = SYSTEM.draw(graph_key, size)
        return graph, SYSTEM.simulate(data_key, graph, size)

    return jax.vmap(one)(jax.random.split(key, graphs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"seed": 0, "latents": 2, "trajectories": 20, "steps": 1000, "graphs": 40}.items():
        parser.add_argument(f"--{name}", type=int, default=default, help=f"default: {default}")
    options = parser.parse_args()
    use_compilation_cache()
    training_key, test_key, weight_key, batch_key = jax.random.split(jax.random.key(options.seed), 4)
    _, training = draw(training_key, TRAINING_GRAPHS, options.trajectories)
    network = Perceptron(32, options.latents, dropout=0)
    encode: Any = partial(network.apply, training=False)

    def loss(parameters: Any, key: Array) -> Array:
        # Latents that hide a node's own state raise every score, so the mean counts against them.
        scores = edge_scores(jax.random.choice(key, training), partial(encode, parameters))
        pairs = ~jnp.eye(NODES, dtype=bool)
        return scores.mean(where=pairs) - scores.std(where=pairs)

    untrained = network.init(weight_key, training[0, 0], training=False)
    runs = training.reshape(-1, *training.shape[2:])
    components = jnp.linalg.eigh(jnp.cov(runs.reshape(-1, runs.shape[-1]).T))[1][:, -options.latents :]
    vde = VdeSettings(latents=options.latents, learning_rate=3e-3)
    encoders = {
        "raw sensors": None,
        "untrained": partial(encode, untrained),
        "principal components": lambda sensors: sensors @ components,
        "VDE": fit_vdes([load(runs)], [options.seed], vde)[0],
        "through the kernel": partial(encode, minimise(loss, untrained, batch_key, options.steps, 3e-3)),
    }
    graphs, test = draw(test_key, options.graphs, options.trajectories)
    scores = {name: jax.lax.map(partial(edge_scores, encoder=each), test) for name, each in encoders.items()}
    print_table(paired_table(scores, graphs))


if __name__ == "__main__":
    with short_errors(), jax.enable_x64(True):
        main()
