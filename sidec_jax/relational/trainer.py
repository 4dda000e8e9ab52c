"""The host's training loop: validation, progress, and a checkpoint at every check."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import jax
import numpy as np

from sidec_jax.errors import InputError
from sidec_jax.relational.objectives import Batch, Objective, Variables
from sidec_jax.relational.settings import DEFAULT_RELATIONAL, OF_IPSI, RelationalSettings
from sidec_jax.relational.training import Schedule, init_training, train_until
from sidec_jax.stages import Stage, flatten, source_digest, unflatten
from sidec_jax.terminal import Report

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
        key = jax.random.fold_in(jax.random.key(self.seed), len(self.seconds))
        init_key, key = jax.random.split(key)
        start = adjust(_call(objective, "init", init_key, {each: data[each][:2] for each in data}, step))
        # What only IPSI reads is in the data and the start, so NRI's stage serves as IPSI's first.
        shared = replace(self.settings, **{each: getattr(DEFAULT_RELATIONAL, each) for each in OF_IPSI})
        inputs = {"data": data, "step": step, "start": flatten(start), "seed": self.seed, "steps": steps}
        inputs |= {"settings": shared, "code": source_digest("relational")}
        stage = Stage(self.checkpoints, name.lower().replace(" ", "-"), inputs) if self.checkpoints else None

        def compute() -> dict[str, np.ndarray]:
            return flatten(self._loop(name, objective, key, start, data, step, steps, stage))

        began, arrays = time.perf_counter(), stage.result(compute) if stage else compute()
        self.seconds[name] = float(arrays.pop("seconds", time.perf_counter() - began))
        return {"batch_stats": {}} | unflatten(arrays)

    def _loop(
        self,
        name: str,
        objective: Objective,
        key: jax.Array,
        start: Variables,
        data: Batch,
        step: np.ndarray,
        steps: int,
        stage: Stage | None,
    ) -> Variables:
        order = np.random.default_rng(0).permutation(len(data["series"]))
        held, used = np.split(order, [int(np.clip(VALIDATION_SHARE * len(order), 1, MOST_VALIDATED))])
        validation = {each: values[held] for each, values in data.items()}
        training = jax.device_put({each: values[used] for each, values in data.items()})
        settings, state = self.settings, init_training(start)
        schedule = Schedule(settings.batch_size, settings.learning_rate, settings.schedule)
        if stage and (saved := stage.latest_step()):
            state = stage.load_step(saved, like=state)
        for check in np.unique(np.ceil(np.linspace(0, steps, settings.checks + 1)).astype(int)).tolist():
            if check <= state.taken:
                continue
            while (done := int(state.taken)) < check:
                self.report(f"Training {name}", done / steps)
                until = min(check, done + PROGRESS_STEPS)
                state = train_until(key, state, training, step, until, steps, objective, schedule)
            error = evaluate(objective, "validate", state.variables, validation, step).mean(dtype=np.float32)
            if not np.isfinite(error):
                raise InputError(f"Training {name} diverged at a learning rate of {settings.learning_rate}.")
            if error <= state.best_error:
                state = state._replace(best=state.variables, best_error=jax.numpy.asarray(error))
            if stage:
                stage.save_step(check, state)
        return state.best
