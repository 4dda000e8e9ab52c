"""The train, encode and infer stages of each method, for all of a case's seeds at once."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial, reduce
from itertools import islice
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from sidec_jax.auto import Choices, Plan, accumulate, make_plan, weigh_evidence
from sidec_jax.errors import InputError
from sidec_jax.estimators.correlation import spread_frames
from sidec_jax.pcor.baselines import distance_correlation
from sidec_jax.pcor.moments import Moments, merge
from sidec_jax.pcor.pairs import channel_correlations, channel_moments
from sidec_jax.pcor.shifted import KERNELS
from sidec_jax.stages import Stage, source_digest
from sidec_jax.sweep.features import Features, learn_features
from sidec_jax.sweep.simulation import Simulation
from sidec_jax.terminal import Report
from sidec_jax.vde.settings import VdeSettings


class Outcome(NamedTuple):
    """``(seed, source, target)`` scores, and the seconds that all the method's stages took together."""

    scores: np.ndarray
    seconds: float


def run_correlation(
    simulation: Simulation,
    report: Report,
    kind: str = "closed-form",
    vde: VdeSettings | None = None,
    joint: bool = False,
    shift: int = 1,
) -> Outcome:
    """``sidec`` and its relatives: a key of ``CORRELATIONS``, on a VDE's latents or the raw features.

    The encode stage keeps only the moments. With ``joint``, one encoder sees all nodes: SIDEC(Full).
    ``shift`` is the lag of the shifted kernels, in frames.
    """
    features = learn_features(simulation, vde, report, joint)
    lag = shift if kind in KERNELS else 0
    encoding = _stage("encode", features.stage, ["pcor"], lag=lag)
    encoded = encoding.result(
        lambda: _merge_all(_moments(chunk, lag) for chunk in features.chunks("Encoding", report))._asdict()
    )
    moments = Moments(*(jnp.asarray(encoded[name]) for name in Moments._fields))
    inferred = _stage("infer", encoding, [], kind=kind).result(lambda: {"scores": _magnitudes(moments, kind)})
    return _outcome(features, inferred, encoded)


def run_per_trajectory(simulation: Simulation, report: Report, vde: VdeSettings) -> Outcome:
    """The paper taken literally: one covariance per trajectory, and the mean of the magnitudes."""
    case = simulation.case
    if case.frames - 1 < case.nodes + 2:
        raise InputError(
            f"Too few rows: {case.frames - 1} per trajectory are singular for {case.nodes} nodes."
        )
    features = learn_features(simulation, vde, report)

    def infer() -> dict[str, Any]:
        return {
            "scores": sum(map(_summed_magnitudes, features.chunks("Encoding", report))) / case.trajectories
        }

    return _outcome(features, _stage("per-trajectory", features.stage, ["pcor"]).result(infer))


def run_distance(simulation: Simulation, report: Report) -> Outcome:
    """Distance correlation, on frames spread over the first chunk."""
    features = learn_features(simulation, None, report)

    def infer() -> dict[str, Any]:
        chunk = np.asarray(next(features.chunks("Correlating", report)))
        return {"scores": _distances(np.stack([spread_frames(runs) for runs in chunk]))}

    return _outcome(
        features, _stage("distance", features.stage, ["pcor", "estimators/correlation.py"]).result(infer)
    )


def run_auto(
    simulation: Simulation, report: Report, choices: Choices | None = None, vde: VdeSettings | None = None
) -> Outcome:
    """``auto`` without its repairs. Each seed gets its own plan; plans of one shape run under vmap."""
    case, features = simulation.case, learn_features(simulation, vde, report)

    def infer() -> dict[str, np.ndarray]:
        # Free particles keep their velocity, so with fewer runs than columns they would look collinear.
        first = list(
            map(np.asarray, islice(features.chunks("Planning", report), -(-3 * case.nodes // case.chunk)))
        )
        samples = [[run for chunk in first for run in chunk[seed]] for seed in range(len(case.seeds))]
        plans = [make_plan(runs, choices, frames=case.trajectories * case.frames).plan for runs in samples]
        scores = np.empty((len(plans), case.nodes, case.nodes))
        for seeds in _groups(plans):
            stacked = jax.tree.map(lambda *leaves: np.stack(leaves), *(plans[seed] for seed in seeds))
            chunks = features.chunks("Accumulating moments", report)
            scores[seeds] = _auto_scores(
                stacked, _merge_all(_accumulate(stacked, chunk, seeds) for chunk in chunks)
            )
        return {"scores": scores}

    stage = _stage("auto", features.stage, ["auto", "pcor"], choices=choices or Choices())
    return _outcome(features, stage.result(infer))


def _groups(plans: list[Plan]) -> Iterator[np.ndarray]:
    groups = defaultdict(list)
    for seed, plan in enumerate(plans):
        groups[jax.tree.structure(plan), *map(np.shape, jax.tree.leaves(plan))].append(seed)
    return map(np.array, groups.values())


def _stage(name: str, parent: Stage, sources: list[str], **settings: Any) -> Stage:
    return Stage(
        parent.root,
        name,
        {"input": parent, "code": source_digest("sweep/pipelines.py", *sources), **settings},
    )


def _outcome(features: Features, inferred: dict[str, np.ndarray], *earlier: dict[str, np.ndarray]) -> Outcome:
    return Outcome(
        inferred["scores"], features.seconds + float(sum(part["seconds"] for part in (inferred, *earlier)))
    )


@partial(jax.jit, static_argnames="lag")
def _moments(chunk: Array, lag: int) -> Moments:
    return jax.vmap(partial(channel_moments, lag=lag))(chunk)


@partial(jax.jit, static_argnames="kind")
def _magnitudes(moments: Moments, kind: str) -> Array:
    return jnp.abs(jax.vmap(partial(channel_correlations, kind=kind))(moments)).mean(axis=1)


@jax.jit
def _summed_magnitudes(chunk: Array) -> Array:
    return jax.vmap(lambda run: _magnitudes(_moments(run[:, None], 1), "closed-form"), in_axes=1)(chunk).sum(
        axis=0
    )


@jax.jit
def _distances(frames: Array) -> Array:
    return jax.vmap(jax.vmap(distance_correlation, in_axes=-1))(frames)[0].mean(axis=1)


@jax.jit
def _accumulate(plans: Plan, chunk: Array, seeds: Array) -> Moments:
    return jax.vmap(accumulate)(plans.design, chunk[seeds])


@jax.jit
def _auto_scores(plans: Plan, moments: Moments) -> Array:
    return jax.vmap(weigh_evidence)(plans, moments).scores


_merge = jax.jit(merge)


def _merge_all(parts: Iterable[Moments]) -> Moments:
    """Waiting for each part keeps queued chunks from piling up in memory."""
    return reduce(lambda total, part: jax.block_until_ready(_merge(total, part)), parts)
