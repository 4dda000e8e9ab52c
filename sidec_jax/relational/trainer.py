"""The host's training loop: validation, progress, and a checkpoint at every check."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import jax
import numpy as np

from sidec_jax.host.errors import InputError
from sidec_jax.relational.objectives import Batch, Objective, Variables
from sidec_jax.relational.settings import RelationalSettings
from sidec_jax.relational.training import Progress, Schedule, begin, train_until
from sidec_jax.terminal import Report
from sidec_jax.training.loop import train_in_segments, training_stage

VALIDATION_SHARE, MOST_VALIDATED = 0.1, 500
PROGRESS_STEPS = 100
WINDOWS_AT_ONCE = 32

# The objective is the first argument, and static.
_call = jax.jit(
    lambda objective, method, *arguments: getattr(objective, method)(*arguments), static_argnums=(0, 1)
)


def in_batches(function: Callable[[Batch], Any], data: Batch) -> Any:
    """Apply a function of equal batches to all rows. The last batch is filled up with repeats."""
    count = len(data["series"])
    rows = np.arange(-(-count // WINDOWS_AT_ONCE) * WINDOWS_AT_ONCE).reshape(-1, WINDOWS_AT_ONCE) % count
    parts = [jax.device_get(function({name: values[each] for name, values in data.items()})) for each in rows]
    return jax.tree.map(lambda *pieces: np.concatenate(pieces)[:count], *parts)


def evaluate(objective: Objective, method: str, variables: Variables, data: Batch, step: np.ndarray) -> Any:
    """One of the objective's methods, compiled, on all rows."""
    variables = jax.device_put(variables)
    return in_batches(lambda batch: _call(objective, method, variables, batch, step), data)


@dataclass(frozen=True)
class Trainer:
    """Trains the parts of one model. With ``checkpoints``, each is a stage that a rerun resumes or skips.

    ``seconds`` collects what each part took when it was computed.
    """

    settings: RelationalSettings
    seed: int
    checkpoints: Path | None
    report: Report
    seconds: dict[str, float] = field(default_factory=dict)

    def train(
        self,
        name: str,
        objective: Objective,
        data: Batch,
        step: np.ndarray,
        steps: int,
        adjust: Callable[[Variables], Variables] = lambda variables: variables,
    ) -> Variables:
        """``adjust`` may replace some of the initial variables."""
        settings = self.settings
        init_key, key = jax.random.split(jax.random.fold_in(jax.random.key(self.seed), len(self.seconds)))
        variables = adjust(_call(objective, "init", init_key, {each: data[each][:2] for each in data}, step))
        schedule = Schedule(steps, settings.batch_size, settings.learning_rate, settings.schedule)
        checks = np.unique(np.ceil(np.linspace(0, steps, settings.checks + 1)).astype(int))[1:]
        order = np.random.default_rng(0).permutation(len(data["series"]))
        held, used = np.split(order, [int(np.clip(VALIDATION_SHARE * len(order), 1, MOST_VALIDATED))])
        validation = {each: values[held] for each, values in data.items()}
        training = jax.device_put({each: values[used] for each, values in data.items()})

        def advance(state: Progress, check: int) -> Progress:
            while (done := int(state.training.step)) < check:
                self.report(f"Training {name}", done / steps)
                state = train_until(
                    key, state, training, step, min(check, done + PROGRESS_STEPS), objective, schedule
                )
            error = evaluate(objective, "validate", state.variables, validation, step).mean(dtype=np.float32)
            if not np.isfinite(error):
                raise InputError(f"Training {name} diverged at a learning rate of {settings.learning_rate}.")
            if error > state.best_error:
                return state
            return state._replace(best=state.variables, best_error=jax.numpy.asarray(error))

        def program(state: Progress, training: Batch, validation: Batch, checks: jax.Array) -> Any:
            state = train_until(key, state, training, step, checks[0], objective, schedule)
            return state, objective.validate(state.variables, validation, jax.numpy.asarray(step))

        start, folder = begin(variables, schedule), name.lower().replace(" ", "-")
        stage = training_stage(self.checkpoints, folder, program, start, training, validation, checks)
        best, self.seconds[name] = train_in_segments(
            start, checks.tolist(), advance, stage, lambda end: end.best
        )
        return best
