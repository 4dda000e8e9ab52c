"""Training as a pure initialiser and a fixed-length scan, for any ``Objective``."""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jax import Array

from sidec_jax.relational.objectives import Batch, Objective, Variables


class Schedule(NamedTuple):
    """Static. ``shape`` is "cosine" or "halving"."""

    batch_size: int
    learning_rate: float
    shape: str

    def rate(self, progress: Array) -> Array:
        if self.shape == "halving":
            return self.learning_rate * 0.5 ** jnp.floor(progress / 0.4)
        return self.learning_rate * jnp.minimum(progress / 0.02, (1 + jnp.cos(jnp.pi * progress)) / 2)


class TrainState(NamedTuple):
    """Also holds the variables that have validated best so far, and their error."""

    variables: Variables
    optimiser: optax.OptState
    taken: Array
    best: Variables
    best_error: Array


@jax.jit
def init_training(variables: Variables) -> TrainState:
    adam = optax.scale_by_adam().init(variables["params"])
    return TrainState(variables, adam, jnp.zeros((), jnp.int32), variables, jnp.array(jnp.inf, jnp.float32))


@partial(jax.jit, static_argnames=("objective", "schedule"))
def train_until(
    key: Array,
    state: TrainState,
    data: Batch,
    step: Array,
    until: int,
    total: int,
    objective: Objective,
    schedule: Schedule,
) -> TrainState:
    """Take Adam steps until ``until`` of ``total`` are done.

    A step's randomness depends only on the key and its number, so a resumed run gives the same numbers.
    """

    def update(state: TrainState) -> TrainState:
        batch_key, loss_key = jax.random.split(jax.random.fold_in(key, state.taken))
        rows = jax.random.randint(batch_key, (schedule.batch_size,), 0, len(data["series"]), jnp.int32)
        progress = (state.taken + 0.5) / total
        batch = {name: values[rows] for name, values in data.items()} | {"progress": progress}

        def loss(params: Any) -> tuple[Array, Any]:
            return objective.loss(state.variables | {"params": params}, loss_key, batch, step)

        gradient, statistics = jax.grad(loss, has_aux=True)(state.variables["params"])
        direction, adam = optax.scale_by_adam().update(gradient, state.optimiser)
        rate = schedule.rate(progress)
        params = jax.tree.map(lambda old, move: old - rate * move, state.variables["params"], direction)
        variables = {"params": params, "batch_stats": statistics}
        return state._replace(variables=variables, optimiser=adam, taken=state.taken + 1)

    return jax.lax.while_loop(lambda state: state.taken < until, update, state)
