"""Any function from trajectories to scores, as a method."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from sidec_jax.data.trajectories import Trajectories
from sidec_jax.devices import device_memory, over_devices
from sidec_jax.methods.contract import Context, Method, Prepared, Traits
from sidec_jax.results.evidence import Evidence
from sidec_jax.results.ranking import from_ranking
from sidec_jax.training.keys import program_digest

# A function is assumed to need room for this many copies of its input.
COPIES = 8


class Program(NamedTuple):
    """A function that JAX can trace, and the hash of what it computes."""

    jitted: Callable[[Any], Any]
    digest: str


@dataclass(frozen=True, kw_only=True)
class Function(Method):
    """Calls ``function`` with float64 ``(trajectory, time, node, feature)`` values, just as they are.

    They are a JAX array if JAX can trace the function, and otherwise a NumPy array.
    """

    function: Callable[[Any], Any]

    name = "function"
    traits = Traits(distinct_nodes=False)

    def prepare(self, data: Trajectories, context: Context) -> Prepared:
        return self.prepare_all([data], [context])[0]

    def prepare_all(self, datasets: Sequence[Trajectories], contexts: Sequence[Context]) -> list[Prepared]:
        program = traced(self.function, datasets[0].shape)
        known = [] if program is None else self._all_at_once(program, datasets)

        def apply(seed: int, data: Trajectories) -> Evidence:
            if seed < len(known) and data is datasets[seed]:
                return from_ranking(known[seed], contexts[seed].allowed)
            values = data.values if program is None else jnp.asarray(data.values)
            return from_ranking(self.function(values), contexts[seed].allowed)

        return [Prepared(partial(apply, seed), 0) for seed in range(len(datasets))]

    def _all_at_once(self, program: Program, datasets: Sequence[Trajectories]) -> list[Any]:
        """The scores of all the data sets, or of as many as ``vmap`` can be trusted with."""
        size = 8 * COPIES * len(datasets) * np.prod(datasets[0].shape)
        if len({data.shape for data in datasets}) > 1 or len(datasets) == 1 or size > device_memory():
            return []
        scores = np.asarray(
            jax.vmap(program.jitted)(over_devices(np.stack([data.values for data in datasets])))
        )
        # The trace is wrong if the function draws NumPy's random numbers, or swallows the tracers' errors.
        plain = np.asarray(self.function(jnp.asarray(datasets[0].values)))
        agree = plain.shape == scores[0].shape and np.allclose(plain, scores[0], 1e-6, 0, equal_nan=True)
        return list(scores) if agree else [plain]


def traced(function: Callable[[Any], Any], shape: tuple[int, ...]) -> Program | None:
    jitted = jax.jit(lambda values: function(values))
    try:
        digest = program_digest(jitted, jax.ShapeDtypeStruct(shape, np.float64))
    except Exception:  # whatever stops the trace, a plain call will either work or raise it properly
        return None
    return None if digest is None else Program(jitted, digest)
