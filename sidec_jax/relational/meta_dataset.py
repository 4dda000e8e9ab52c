"""IPSI's 26 simulated particle systems, on which a prior network can be trained with true labels."""

from functools import partial
from itertools import product

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

import simulators
from sidec_jax.relational.objectives import Batch
from sidec_jax.relational.settings import RelationalSettings
from sidec_jax.relational.windows import fit_units
from sidec_jax.terminal import Report

# Twelfths of the pairs that are attractive, null and repulsive.
MIXTURES = {"A": (6, 6, 0), "B": (6, 0, 6), "C": (5, 5, 2), "E": (5, 2, 5), "F": (4, 4, 4)}
LIKE_THE_TARGETS = {("A", 0), ("C", 0), ("B", 3), ("E", 3)}
SYSTEMS = [system for system in product(MIXTURES, range(-1, 5)) if system not in LIKE_THE_TARGETS]
DOUBLED_EXPONENTS = (-1, 4)
STRENGTHS = np.logspace(-2.5, 1.5, 16)
PILOT_RUNS = 8


@partial(jax.jit, static_argnums=(3, 4, 5, 6))
def _simulate(
    key: Array, mixture: Array, strengths: Array, count: int, nodes: int, frames: int, exponent: int
) -> tuple[Array, Array]:
    graph_key, state_key = jax.random.split(key)
    couplings = simulators.random_couplings(graph_key, count, nodes, mixture / 12)
    return simulators.particles(
        state_key, couplings * strengths[:, None, None], frames, 1, exponent
    ), couplings + 1


def simulate_system(
    key: Array, system: tuple[str, int], count: int, nodes: int, frames: int
) -> tuple[Array, Array]:
    """Trajectories whose mean speed is near 1, and each pair's force as an index into ``FORCES``."""
    mixture, exponent = np.array(MIXTURES[system[0]]), system[1]
    tried = np.resize(STRENGTHS, len(STRENGTHS) * PILOT_RUNS)
    pilot, _ = _simulate(key, mixture, tried, len(tried), nodes, frames, exponent)
    speeds = (
        jnp.linalg.norm(pilot[..., 2:], axis=-1).reshape(PILOT_RUNS, len(STRENGTHS), -1).mean(axis=(0, 2))
    )
    strengths = np.full(len(tried), STRENGTHS[np.abs(np.log(speeds)).argmin()])
    # Blocks of the pilot's size need no second compilation.
    keys = jax.random.split(key, -(-count // len(tried)))
    blocks = [_simulate(each, mixture, strengths, len(tried), nodes, frames, exponent) for each in keys]
    return jax.tree.map(lambda *parts: np.concatenate(parts)[:count], *blocks)


def meta_dataset(
    settings: RelationalSettings, nodes: int, frames: int, report: Report
) -> tuple[Batch, np.ndarray]:
    """``series`` and ``labels``, with each system in its own units, as a target will be; and their step."""
    series, labels, steps = [], [], []
    for done, (key, system) in enumerate(
        zip(jax.random.split(jax.random.key(0), len(SYSTEMS)), SYSTEMS, strict=True)
    ):
        report("Simulating the meta-dataset", done / len(SYSTEMS))
        count = settings.meta_size * (1 + (system[1] in DOUBLED_EXPONENTS))
        runs, forces = map(np.asarray, simulate_system(key, system, count, nodes, frames))
        units = fit_units(runs, settings)
        series.append(units.apply(runs))
        labels.append(forces.astype(np.int32))
        steps.append(units.step)
    return {"series": np.concatenate(series), "labels": np.concatenate(labels)}, np.mean(steps, axis=0)
