"""Training, for every network here: a pure step, and a host loop that resumes from checkpoints."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from sidec_jax.training.keys import program_digest
from sidec_jax.training.stages import Stage, flatten, shaped_like, timed

State = TypeVar("State")
# From (params, key, batch) to the loss and anything else.
Loss = Callable[[Any, Array, Any], tuple[Array, Any]]


class TrainState(NamedTuple):
    """A network's parameters, the optimiser's state, and the number of steps taken."""

    params: Any
    optimiser: optax.OptState
    step: Array


def start_training(params: Any, optimiser: optax.GradientTransformation) -> TrainState:
    return TrainState(params, optimiser.init(params), jnp.zeros((), jnp.int32))


def train_step(
    key: Array,
    state: TrainState,
    data: Any,
    batch_size: int,
    loss: Loss,
    optimiser: optax.GradientTransformation,
) -> tuple[TrainState, Any]:
    """One update on rows drawn from ``data``, a pytree of arrays. Also returns the loss's second result.

    A step's randomness depends only on the key and the step's number, so pass every step the same key:
    where training is cut, or resumed, then makes no difference.
    """
    batch_key, loss_key = jax.random.split(jax.random.fold_in(key, state.step))
    rows = jax.random.randint(batch_key, (batch_size,), 0, len(jax.tree.leaves(data)[0]), jnp.int32)
    batch = jax.tree.map(lambda values: values[rows], data)
    gradient, extra = jax.grad(loss, has_aux=True)(state.params, loss_key, batch)
    updates, optimiser_state = optimiser.update(gradient, state.optimiser, state.params)
    return TrainState(optax.apply_updates(state.params, updates), optimiser_state, state.step + 1), extra


def training_stage(root: Path | None, name: str, program: Callable[..., Any], *inputs: Any) -> Stage | None:
    """A stage keyed by what ``program(*inputs)`` computes, which no comment or unrelated edit changes.

    ``None`` without a ``root``, or if the program calls back into Python.
    """
    if root is None or (digest := program_digest(program, *inputs)) is None:
        return None
    return Stage(root, name, {"program": digest, "inputs": flatten(inputs)})


def train_in_segments(
    start: State,
    ends: Sequence[int],
    advance: Callable[[State, int], State],
    stage: Stage | None,
    outcome: Callable[[State], Any],
) -> tuple[Any, float]:
    """Call ``advance(state, end)`` for each of the rising ``ends``.

    With a stage, every segment is saved, a rerun resumes after the last, and a finished run is only read.

    Returns:
        The ``outcome`` of the last state, and the seconds that it took when it was computed.
    """

    def train() -> dict[str, np.ndarray]:
        done = stage.latest_step() if stage else 0
        state = stage.load_step(done, like=start) if stage and done else start
        for end in ends:
            if end > done:
                state = advance(state, end)
                if stage and end != ends[-1]:
                    stage.save_step(end, state)
        return flatten(outcome(state))

    arrays = stage.result(train) if stage else timed(train)
    return shaped_like(outcome(start), arrays), float(arrays["seconds"])
