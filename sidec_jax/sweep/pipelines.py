"""The train, encode and infer stages of each method, for all of a case's seeds at once."""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from sidec_jax.auto import Choices, Plan, accumulate, make_plan, weigh_evidence
from sidec_jax.estimators.base import merge_all
from sidec_jax.pcor.moments import Moments
from sidec_jax.pcor.pairs import channel_moments, channel_pcor
from sidec_jax.stages import Stage, flatten, source_digest, unflatten
from sidec_jax.sweep.simulation import Simulation
from sidec_jax.terminal import Report
from sidec_jax.vde.encoding import Encoder, encode, sample_pairs
from sidec_jax.vde.fit import fit_encoders
from sidec_jax.vde.settings import VdeSettings

# The code that each stage runs besides this file.
SOURCES = {"train": ["vde", "pcor"], "encode": [], "infer": [], "auto": ["auto", "pcor"]}
PAIR_KEYS, TRAINING_KEYS = 1, 2


class Outcome(NamedTuple):
    """``(seed, source, target)`` scores, and the seconds that all the method's stages took together."""

    scores: np.ndarray
    seconds: float


def _stage(name: str, parent: Stage, **settings: Any) -> Stage:
    return Stage(
        parent.root,
        name,
        {"input": parent, "code": source_digest("sweep/pipelines.py", *SOURCES[name]), **settings},
    )


def run_sidec(simulation: Simulation, vde: VdeSettings, report: Report, lag: int = 1) -> Outcome:
    """``sidec``, or ``sidec-v`` if ``lag`` is zero. Encoding keeps only the latents' moments."""
    training = _stage("train", simulation.stage, vde=vde)
    encoding = _stage("encode", training, lag=lag)

    def train() -> dict[str, np.ndarray]:
        pairs = _pairs(simulation.keys(PAIR_KEYS), next(simulation.chunks()), vde)
        return flatten(fit_encoders(simulation.keys(TRAINING_KEYS), pairs, vde, training, report)._asdict())

    trained = training.result(train)

    def encode_all() -> dict[str, Array]:
        encoder = Encoder(*(unflatten(trained)[name] for name in Encoder._fields))
        encoder, chunks = jax.device_put(encoder), _reported(simulation, "Encoding", report)
        return merge_all(_latent_moments(encoder, chunk, vde, lag) for chunk in chunks)._asdict()

    encoded = encoding.result(encode_all)
    moments = Moments(*(jnp.asarray(encoded[name]) for name in Moments._fields))
    inferred = _stage("infer", encoding).result(lambda: {"scores": _magnitudes(moments, lag)})
    return Outcome(inferred["scores"], float(sum(part["seconds"] for part in (trained, encoded, inferred))))


def run_auto(simulation: Simulation, choices: Choices, report: Report) -> Outcome:
    """Each seed gets its own plan; plans of the same shape run together under vmap."""
    case = simulation.case

    def infer() -> dict[str, np.ndarray]:
        report("Planning", None)
        # Free particles keep their velocity, so with fewer runs than columns they would look collinear.
        first = [np.asarray(chunk) for chunk in islice(simulation.chunks(), -(-3 * case.nodes // case.chunk))]
        samples = [[run for chunk in first for run in chunk[seed]] for seed in range(len(case.seeds))]
        plans = [make_plan(runs, choices, frames=case.trajectories * case.frames).plan for runs in samples]
        groups = defaultdict(list)
        for seed, plan in enumerate(plans):
            groups[jax.tree.structure(plan), *map(np.shape, jax.tree.leaves(plan))].append(seed)
        scores = np.empty((len(plans), case.nodes, case.nodes))
        for seeds in groups.values():
            stacked = jax.tree.map(lambda *leaves: np.stack(leaves), *(plans[seed] for seed in seeds))
            chunks = _reported(simulation, "Accumulating moments", report)
            moments = merge_all(_accumulate(stacked, chunk, np.array(seeds)) for chunk in chunks)
            scores[seeds] = _auto_scores(stacked, moments)
        return {"scores": scores}

    inferred = _stage("auto", simulation.stage, choices=choices).result(infer)
    return Outcome(inferred["scores"], float(inferred["seconds"]))


def _reported(simulation: Simulation, activity: str, report: Report) -> Iterable[Array]:
    for done, chunk in enumerate(simulation.chunks()):
        report(activity, done * simulation.case.chunk / simulation.case.trajectories)
        yield chunk


@partial(jax.jit, static_argnames="vde")
def _pairs(keys: Array, chunk: Array, vde: VdeSettings) -> Array:
    return jax.vmap(partial(sample_pairs, count=vde.pairs, tau=vde.tau))(keys, chunk)


@partial(jax.jit, static_argnames=("vde", "lag"))
def _latent_moments(encoder: Encoder, chunk: Array, vde: VdeSettings, lag: int) -> Moments:
    return jax.vmap(lambda *seed: channel_moments(encode(*seed, vde, jnp.float32), lag))(encoder, chunk)


@partial(jax.jit, static_argnames="lag")
def _magnitudes(moments: Moments, lag: int) -> Array:
    return jnp.abs(jax.vmap(partial(channel_pcor, lag=lag))(moments)).mean(axis=1)


@jax.jit
def _accumulate(plans: Plan, chunk: Array, seeds: Array) -> Moments:
    return jax.vmap(accumulate)(plans.design, chunk[seeds])


@jax.jit
def _auto_scores(plans: Plan, moments: Moments) -> Array:
    return jax.vmap(weigh_evidence)(plans, moments).scores
