"""The host's training loop: validation, progress, and a checkpoint at every check."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import jax
import numpy as np

from sidec_jax.host.errors import InputError
from sidec_jax.relational.objectives import Batch, Objective, Reconstruction, Variables
from sidec_jax.relational.settings import RelationalSettings
from sidec_jax.relational.training import Progress, Schedule, begin, train_until
from sidec_jax.terminal import Report
from sidec_jax.training.loop import train_in_segments, training_stage

VALIDATION_SHARE = 0.1
PROGRESS_STEPS = 100
WINDOWS_AT_ONCE, PAIRS_AT_ONCE, MOST_PRUNED_BY = 32, 8000, 64


@jax.jit(static_argnums=(0, 1))
@jax.default_matmul_precision("highest")
def _call(objective: Objective, method: str, *arguments: Any) -> Any:
    return getattr(objective, method)(*arguments)


def in_batches(function: Callable[[Batch], Any], data: Batch) -> Any:
    """Apply a function of equal batches to all rows. The last batch is filled up with repeats."""
    count, _, nodes, _ = data["series"].shape
    size = int(np.clip(PAIRS_AT_ONCE // nodes**2, 1, WINDOWS_AT_ONCE))
    rows = np.arange(-(-count // size) * size).reshape(-1, size) % count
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
        batch_size: int | None = None,
    ) -> Variables:
        """``adjust`` may replace some of the initial variables."""
        settings = self.settings
        init_key, key = jax.random.split(jax.random.fold_in(jax.random.key(self.seed), len(self.seconds)))
        variables = adjust(_call(objective, "init", init_key, {each: data[each][:2] for each in data}, step))
        # The published schedule leaves a prior network's rate as it is.
        shape = "constant" if settings.schedule == "halving" and "labels" in data else settings.schedule
        batch_size = batch_size or settings.windows_per_step(data["series"].shape[2])
        schedule = Schedule(steps, batch_size, settings.learning_rate, shape)
        prunes = (
            isinstance(objective, Reconstruction)
            and objective.backbone.known_graph(variables["batch_stats"]) is not None
        )
        checks = np.unique(np.ceil(np.linspace(0, steps, settings.checks + 1)).astype(int))[1:]
        order = np.random.default_rng(0).permutation(len(data["series"]))
        held, used = np.split(order, [int(np.clip(VALIDATION_SHARE * len(order), 1, settings.validated))])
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
            state = state._replace(best=state.variables, best_error=jax.numpy.asarray(error))
            if prunes:
                some = {each: values[:MOST_PRUNED_BY] for each, values in validation.items()}
                state = state._replace(
                    statistics=_call(objective, "revised", state.variables, some, step, check / steps)
                )
            return state

        def program(state: Progress, training: Batch, validation: Batch, checks: jax.Array) -> Any:
            state = train_until(key, state, training, step, checks[0], objective, schedule)
            return state, objective.validate(state.variables, validation, jax.numpy.asarray(step))

        start, folder = begin(variables, schedule), name.lower().replace(" ", "-")
        stage = training_stage(self.checkpoints, folder, program, start, training, validation, checks)
        best, self.seconds[name] = train_in_segments(
            start, checks.tolist(), advance, stage, lambda end: end.best
        )
        return best
