"""Any function from trajectories to scores, as a method."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import numpy as np

from sidec_jax.data.trajectories import Trajectories
from sidec_jax.devices import device_memory, over_devices
from sidec_jax.methods.contract import Context, Method, Prepared, Traits
from sidec_jax.results.evidence import Evidence
from sidec_jax.results.ranking import from_ranking
from sidec_jax.training.keys import program_digest

# A function is assumed to need room for this many copies of its input.
COPIES = 8


@dataclass(frozen=True, kw_only=True)
class Function(Method):
    """Calls ``function`` with float64 ``(trajectory, time, node, feature)`` values, just as they are."""

    function: Callable[[Any], Any]

    name = "function"
    traits = Traits(distinct_nodes=False)

    def prepare(self, data: Trajectories, context: Context) -> Prepared:
        return Prepared(lambda data: from_ranking(self.function(data.values), context.allowed), 0)

    def prepare_all(self, datasets: Sequence[Trajectories], contexts: Sequence[Context]) -> list[Prepared]:
        each = super().prepare_all(datasets, contexts)
        size = 8 * COPIES * len(datasets) * np.prod(datasets[0].shape)
        if len({data.shape for data in datasets}) > 1 or len(datasets) == 1 or size > device_memory():
            return each
        if not pure_program(self.function, datasets[0].shape):
            return each
        batched = jax.jit(jax.vmap(lambda values: self.function(values)))
        scores = np.asarray(batched(over_devices(np.stack([data.values for data in datasets]))))

        def apply(seed: int, data: Trajectories) -> Evidence:
            if data is datasets[seed]:
                return from_ranking(scores[seed], contexts[seed].allowed)
            return each[seed].apply(data)

        return [Prepared(partial(apply, seed), 0) for seed in range(len(datasets))]


def pure_program(function: Callable[[Any], Any], shape: tuple[int, ...]) -> str | None:
    """The hash of what a function computes from such an array, or ``None`` unless it is pure JAX."""
    values = jax.ShapeDtypeStruct(shape, np.float64)
    try:
        first, second = (program_digest(function, values) for _ in range(2))
    except Exception:  # whatever stops the trace, a plain call will either work or raise it properly
        return None
    # A function that draws NumPy's random numbers traces differently each time.
    return first if first == second else None
