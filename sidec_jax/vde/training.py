"""Training as a pure initialiser and a fixed-length scan. Each is written for one seed: vmap for more."""

from typing import Any

import jax
import jax.numpy as jnp
import optax
from jax import Array

from sidec_jax.training.loop import TrainState, start_training, train_step
from sidec_jax.vde.loss import LossTerms, loss_terms
from sidec_jax.vde.model import Vde
from sidec_jax.vde.settings import VdeSettings


def init_training(key: Array, features: int, settings: VdeSettings) -> TrainState:
    """Random weights for nodes of ``features`` features, and Adam's first state."""
    params = Vde(settings, features).init(key, jnp.zeros((1, features), jnp.float32))
    return start_training(params, optax.adam(settings.learning_rate))


def train_segment(
    key: Array, state: TrainState, pairs: Array, settings: VdeSettings
) -> tuple[TrainState, LossTerms]:
    """Take ``settings.segment_steps`` Adam steps.

    Args:
        key: The same for every segment; a step's randomness comes from it and the step's number.
        state: From ``init_training``, or from the last segment.
        pairs: ``(pair, [t, t + tau], feature)`` values from ``sample_pairs``, scaled to [-1, 1].
        settings: Static under ``jit``.

    Returns:
        The new state, and the loss's terms at each step.
    """
    model, optimiser = Vde(settings, pairs.shape[-1]), optax.adam(settings.learning_rate)

    def loss(params: Any, key: Array, batch: Array) -> tuple[Array, LossTerms]:
        terms = loss_terms(key, model, params, batch)
        return terms.total, terms

    def step(state: TrainState, _: None) -> tuple[TrainState, LossTerms]:
        return train_step(key, state, pairs, settings.batch_size, loss, optimiser)

    return jax.lax.scan(step, state, length=settings.segment_steps)
