"""Training any ``Objective``, as pure functions."""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import optax
from jax import Array

from sidec_jax.relational.objectives import Batch, Objective, Variables
from sidec_jax.training.loop import TrainState, start_training, train_step

WARM_UP_SHARE, HALVING_SHARE = 0.02, 0.4


class Schedule(NamedTuple):
    """Static under ``jit``. ``shape`` is "cosine", "halving" or "constant"."""

    steps: int
    batch_size: int
    learning_rate: float
    shape: str

    def rate(self) -> optax.Schedule:
        if self.shape == "constant":
            return optax.constant_schedule(self.learning_rate)
        if self.shape == "halving":
            period = max(1, round(HALVING_SHARE * self.steps))
            return optax.exponential_decay(self.learning_rate, period, 0.5, staircase=True)
        return optax.warmup_cosine_decay_schedule(
            0, self.learning_rate, int(WARM_UP_SHARE * self.steps), self.steps
        )


class Progress(NamedTuple):
    """Training's state, the batch statistics, and the best variables so far, with their error."""

    training: TrainState
    statistics: Any
    best: Variables
    best_error: Array

    @property
    def variables(self) -> Variables:
        return {"params": self.training.params, "batch_stats": self.statistics}


@partial(jax.jit, static_argnames="schedule")
def begin(variables: Variables, schedule: Schedule) -> Progress:
    training = start_training(variables["params"], optax.adam(schedule.rate()))
    return Progress(training, variables["batch_stats"], variables, jnp.array(jnp.inf, jnp.float32))


@partial(jax.jit, static_argnames=("objective", "schedule"))
@jax.default_matmul_precision("highest")
def train_until(
    key: Array,
    state: Progress,
    data: Batch,
    step: Array,
    until: int,
    objective: Objective,
    schedule: Schedule,
) -> Progress:
    """Take Adam steps until ``until`` are done. ``step`` is each feature's typical change per frame."""
    optimiser = optax.adam(schedule.rate())

    def update(state: Progress) -> Progress:
        share = (state.training.step + 0.5) / schedule.steps

        def loss(params: Any, key: Array, batch: Batch) -> tuple[Array, Any]:
            return objective.loss(
                state.variables | {"params": params}, key, batch | {"progress": share}, step
            )

        training, statistics = train_step(key, state.training, data, schedule.batch_size, loss, optimiser)
        return state._replace(training=training, statistics=statistics)

    return jax.lax.while_loop(lambda state: state.training.step < until, update, state)
