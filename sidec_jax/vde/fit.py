"""On the host: from trajectories to trained encoders, with seeds under ``vmap``."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax.errors import FlaxError
from jax import Array

from sidec_jax.compiling import compiled
from sidec_jax.data.runs import lengths
from sidec_jax.data.trajectories import Trajectories
from sidec_jax.devices import over_devices
from sidec_jax.host.errors import InputError
from sidec_jax.stats.sampling import end_to_end, sample_runs
from sidec_jax.terminal import Report, silent
from sidec_jax.training.loop import TrainState, train_in_segments, training_stage
from sidec_jax.vde.encoding import Encoder, sample_pairs, to_unit_range
from sidec_jax.vde.settings import VdeSettings
from sidec_jax.vde.trained import VdeModel
from sidec_jax.vde.training import init_training, train_segment

_sample_pairs = compiled(sample_pairs, static_argnums=(2, 3))


def fit_vdes(
    datasets: Sequence[Trajectories],
    seeds: Sequence[int],
    settings: VdeSettings,
    checkpoints: Path | None = None,
    report: Report = silent,
) -> list[VdeModel]:
    """One model for each data set and its seed, all trained at once."""
    keys = jnp.stack([jax.random.split(jax.random.key(seed)) for seed in seeds])
    pairs = np.stack([_pairs(key, data, settings) for key, data in zip(keys[:, 0], datasets, strict=True)])
    if settings.network is not None:
        _check_network(settings.network, pairs.shape[-1], settings.latents)
    encoders = jax.device_get(fit_encoders(keys[:, 1], over_devices(pairs), settings, checkpoints, report))
    return [
        VdeModel(jax.tree.map(lambda leaf, place=place: leaf[place], encoders), settings, data.feature_names)
        for place, data in enumerate(datasets)
    ]


def _check_network(network: Any, features: int, latents: int) -> None:
    needs = (
        "The network must be a hashable Flax module with no variables but its parameters. Called with "
        f"(values, training), it must return a mean and a log variance, each of {latents} latents."
    )
    try:
        hash(network)
        (mean, log_variance), variables = jax.eval_shape(
            lambda key: network.init_with_output(key, jnp.zeros((3, features)), True), jax.random.key(0)
        )
    except (AttributeError, FlaxError, TypeError, ValueError) as error:
        raise InputError(f"{needs} Trying it gave: {error}") from error
    if {mean.shape, log_variance.shape} != {(3, latents)} or set(variables) - {"params"}:
        raise InputError(needs)


def _pairs(key: Array, data: Trajectories, settings: VdeSettings) -> Array:
    long_enough = np.flatnonzero(lengths(data.runs) > settings.tau).tolist()
    runs = data.runs if len(long_enough) == len(data.runs) else [data.runs[index] for index in long_enough]
    if not runs:
        raise InputError(f"Too few rows: tau is {settings.tau}, and no trajectory is longer than that.")
    pairs = _sample_pairs(key, end_to_end(sample_runs(runs), gap=settings.tau), settings.pairs, settings.tau)
    if np.isnan(pairs).any():
        raise InputError(f"Too few rows: no node is observed at two frames that are {settings.tau} apart.")
    return pairs


def fit_encoders(
    keys: Array, pairs: Array, settings: VdeSettings, checkpoints: Path | None = None, report: Report = silent
) -> Encoder:
    """Train one encoder per key on ``(seed, pair, [t, t + tau], feature)`` values.

    With ``checkpoints``, training resumes after the last segment that was saved there.
    """
    start, scaled, low, high = _start(keys, pairs, settings)
    key_data = jax.random.key_data(keys)

    def advance(state: TrainState, segment: int) -> TrainState:
        report("Training the encoder", (segment - 1) / settings.segments)
        state, losses = compiled(_segment, "network", static_argnames="settings")(
            key_data, state, scaled, settings
        )
        if not np.isfinite(losses).all():
            raise InputError(f"The VDE's training diverged at a learning rate of {settings.learning_rate}.")
        return state

    def program(key_data: Array, state: TrainState, scaled: Array, _: Array) -> tuple[TrainState, Array]:
        # Under jit, this is the very trace that is run, and it is made only once.
        return jax.jit(_segment, static_argnames="settings")(key_data, state, scaled, settings)

    stage = training_stage(
        checkpoints, "train", program, key_data, start, scaled, np.array(settings.segments)
    )
    params, _ = train_in_segments(
        start, range(1, settings.segments + 1), advance, stage, lambda end: end.params
    )
    return Encoder(params, low, high)


@partial(compiled, work="light", static_argnames="settings")
def _start(keys: Array, pairs: Array, settings: VdeSettings) -> tuple[TrainState, Array, Array, Array]:
    low, high = pairs.min(axis=(1, 2)), pairs.max(axis=(1, 2))
    state = jax.vmap(lambda key: init_training(jax.random.split(key)[0], pairs.shape[-1], settings))(keys)
    return state, jax.vmap(to_unit_range)(pairs, low, high).astype(jnp.float32), low, high


def _segment(
    key_data: Array, state: TrainState, pairs: Array, settings: VdeSettings
) -> tuple[TrainState, Array]:
    step_keys = jax.vmap(jax.random.split)(jax.random.wrap_key_data(key_data))[:, 1]
    state, losses = jax.vmap(partial(train_segment, settings=settings))(step_keys, state, pairs)
    return state, losses.total
