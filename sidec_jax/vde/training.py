"""Training as a pure initialiser and a fixed-length scan. Each is written for one seed: vmap for more."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jax import Array

from sidec_jax.vde.loss import LossTerms, loss_terms
from sidec_jax.vde.model import Vde
from sidec_jax.vde.settings import VdeSettings


class TrainState(NamedTuple):
    params: Any
    optimiser: optax.OptState
    step: Array


def init_training(key: Array, features: int, settings: VdeSettings) -> TrainState:
    params = Vde(settings, features).init(key, jnp.zeros((1, features), jnp.float32))
    return TrainState(params, optax.adam(settings.learning_rate).init(params), jnp.zeros((), jnp.int32))


def train_segment(
    key: Array, state: TrainState, pairs: Array, settings: VdeSettings
) -> tuple[TrainState, LossTerms]:
    """Take ``segment_steps`` Adam steps on ``(pair, [t, t + tau], feature)`` values; returns each loss.

    A step's randomness depends only on the key and the step's number, so pass every segment the same
    key: where training is cut, or resumed, then makes no difference.
    """
    model, optimiser = Vde(settings, pairs.shape[-1]), optax.adam(settings.learning_rate)

    def step(state: TrainState, _: None) -> tuple[TrainState, LossTerms]:
        batch_key, loss_key = jax.random.split(jax.random.fold_in(key, state.step))
        batch = pairs[jax.random.randint(batch_key, (settings.batch_size,), 0, len(pairs), jnp.int32)]

        def objective(params: Any) -> tuple[Array, LossTerms]:
            terms = loss_terms(loss_key, model, params, batch)
            return terms.total, terms

        gradient, terms = jax.grad(objective, has_aux=True)(state.params)
        updates, optimiser_state = optimiser.update(gradient, state.optimiser)
        return TrainState(optax.apply_updates(state.params, updates), optimiser_state, state.step + 1), terms

    return jax.lax.scan(step, state, length=settings.segment_steps)
