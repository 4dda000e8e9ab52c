"""The train stage: what a method sees of a simulation, raw or through one VDE per seed."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from sidec_jax.errors import InputError
from sidec_jax.stages import Stage, flatten, source_digest, unflatten
from sidec_jax.sweep.simulation import Simulation
from sidec_jax.terminal import Report
from sidec_jax.vde.encoding import Encoder, encode, sample_pairs
from sidec_jax.vde.fit import fit_encoders
from sidec_jax.vde.settings import VdeSettings

PAIR_KEYS, TRAINING_KEYS = 1, 2


class Features(NamedTuple):
    """A simulation, a transform of its chunks, the stage that they depend on, and the time training took."""

    simulation: Simulation
    transform: Callable[[Array], Array]
    stage: Stage
    seconds: float

    def chunks(self, activity: str, report: Report) -> Iterator[Array]:
        case = self.simulation.case
        for done, chunk in enumerate(self.simulation.chunks()):
            report(activity, done * case.chunk / case.trajectories)
            yield self.transform(chunk)


def learn_features(
    simulation: Simulation, vde: VdeSettings | None, report: Report, joint: bool = False
) -> Features:
    """Train on the first chunk. With ``joint``, one network sees all nodes and has a latent for each."""
    if vde is None:
        return Features(simulation, lambda chunk: chunk, simulation.stage, 0.0)
    if vde.tau >= simulation.case.frames:
        raise InputError(
            f"tau must be below the {simulation.case.frames} frames of a trajectory, not {vde.tau}."
        )
    settings = replace(vde, latents=simulation.case.nodes) if joint else vde
    code = source_digest("vde", "pcor/moments.py", "pcor/linalg.py", "sweep/features.py")
    stage = Stage(
        simulation.stage.root,
        "train",
        {"input": simulation.stage, "vde": settings, "joint": joint, "code": code},
    )

    def train() -> dict[str, np.ndarray]:
        pairs = _pairs(simulation.keys(PAIR_KEYS), next(simulation.chunks()), settings, joint)
        return flatten(fit_encoders(simulation.keys(TRAINING_KEYS), pairs, settings, stage, report)._asdict())

    trained = unflatten(stage.result(train))
    encoders = jax.device_put(Encoder(*(trained[name] for name in Encoder._fields)))
    return Features(
        simulation, partial(_latents, encoders, vde=settings, joint=joint), stage, float(trained["seconds"])
    )


def _as_one_node(chunk: Array) -> Array:
    return chunk.reshape(*chunk.shape[:3], 1, -1)


@partial(jax.jit, static_argnames=("vde", "joint"))
def _pairs(keys: Array, chunk: Array, vde: VdeSettings, joint: bool) -> Array:
    return jax.vmap(partial(sample_pairs, count=vde.pairs, tau=vde.tau))(
        keys, _as_one_node(chunk) if joint else chunk
    )


@partial(jax.jit, static_argnames=("vde", "joint"))
def _latents(encoders: Encoder, chunk: Array, vde: VdeSettings, joint: bool) -> Array:
    latents = jax.vmap(partial(encode, settings=vde, dtype=jnp.float32))(
        encoders, _as_one_node(chunk) if joint else chunk
    )
    return latents.mT if joint else latents
