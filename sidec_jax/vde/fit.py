"""The host's training loop: segments of a vmapped scan, with a checkpoint after each."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from sidec_jax.errors import InputError
from sidec_jax.stages import Stage
from sidec_jax.terminal import Report, silent
from sidec_jax.vde.encoding import Encoder, to_unit_range
from sidec_jax.vde.settings import VdeSettings
from sidec_jax.vde.training import TrainState, init_training, train_segment


def fit_encoders(
    keys: Array,
    pairs: Array,
    settings: VdeSettings,
    stage: Stage | None = None,
    report: Report = silent,
) -> Encoder:
    """Train one encoder per key on ``(seed, pair, [t, t + tau], feature)`` values.

    With a ``stage``, training resumes from its latest checkpoint.
    """
    state, scaled, low, high = _start(keys, pairs, settings)
    done = stage.latest_step() if stage else 0
    if stage and done:
        state = stage.load_step(done, like=state)
    for segment in range(done + 1, settings.segments + 1):
        report("Training the encoder", (segment - 1) / settings.segments)
        state, losses = _segment(keys, state, scaled, settings)
        if not np.isfinite(losses).all():
            raise InputError(f"The VDE's training diverged at a learning rate of {settings.learning_rate}.")
        if stage:
            stage.save_step(segment, state)
    return Encoder(state.params, low, high)


@partial(jax.jit, static_argnames="settings")
def _start(keys: Array, pairs: Array, settings: VdeSettings) -> tuple[TrainState, Array, Array, Array]:
    low, high = pairs.min(axis=(1, 2)), pairs.max(axis=(1, 2))
    state = jax.vmap(lambda key: init_training(jax.random.split(key)[0], pairs.shape[-1], settings))(keys)
    return state, jax.vmap(to_unit_range)(pairs, low, high).astype(jnp.float32), low, high


@partial(jax.jit, static_argnames="settings")
def _segment(keys: Array, state: TrainState, pairs: Array, settings: VdeSettings) -> tuple[TrainState, Array]:
    step_keys = jax.vmap(jax.random.split)(keys)[:, 1]
    state, losses = jax.vmap(partial(train_segment, settings=settings))(step_keys, state, pairs)
    return state, losses.total
