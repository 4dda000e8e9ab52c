"""From a system's name, or the user's function, to data sets with known graphs."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import jax
import numpy as np
from jax import Array

from sidec_jax.compiling import compiled
from sidec_jax.data.loading import load
from sidec_jax.data.runs import stored
from sidec_jax.data.trajectories import Trajectories, numbered
from sidec_jax.data.truth import load_truth
from sidec_jax.devices import device_memory, over_devices
from sidec_jax.host.errors import InputError, as_input_error, check_count
from sidec_jax.host.limits import GIB, check_size
from sidec_jax.results.metrics import scorable_truth
from sidec_jax.terminal import Report, silent
from simulators import add_noise
from simulators.catalogue import Size, System

# Trajectories that are simulated at once, and the copies of them that a simulator is assumed to hold.
CHUNK, CHUNK_COPIES = 200, 8
LARGEST_GROUP = 4 * GIB

# From (key, nodes) to trajectories and their graph.
SystemFn = Callable[[Array, int], tuple[Any, Any]]


class Draw(NamedTuple):
    """Which graph of a system, and which seed for the trajectories and a method's own randomness."""

    graph: int
    seed: int


class Problem(NamedTuple):
    """The truth may have self-loops, which only the authors' scoring reads."""

    data: Trajectories
    truth: np.ndarray


def sized(
    system: System, nodes: int | None = None, trajectories: int | None = None, frames: int | None = None
) -> Size:
    """The system's usual size, but for what is given."""
    given = {"nodes": nodes, "trajectories": trajectories, "frames": frames}
    size = system.usual._replace(**{name: count for name, count in given.items() if count is not None})
    for name, count, least in zip(Size._fields, size, (2, 1, 1), strict=True):
        check_count(name, count, least)
    if system.names and size.nodes != len(system.names):
        raise InputError(f"This system has {len(system.names)} nodes, not {size.nodes}.")
    check_size(size.trajectories * size.frames, size.nodes, 1)
    return size


def seeds_at_once(system: System, size: Size) -> int:
    """As many as half of each device's memory can simulate, and a temporary file of a few GiB can hold."""
    with as_input_error():
        one = size._replace(trajectories=1)
        values = jax.eval_shape(
            lambda key: system.simulate(key, system.draw(key, one), one), jax.random.key(0)
        )
    per_device = int(device_memory() / 2 / (8 * CHUNK_COPIES * CHUNK * values.size))
    fitting = min(
        max(1, per_device) * jax.local_device_count(), LARGEST_GROUP // (8 * size.trajectories * values.size)
    )
    return max(1, fitting)


def simulate(
    system: System, size: Size, noise: float, draws: Sequence[Draw], report: Report = silent
) -> list[Problem]:
    """All draws under one ``vmap``, a chunk of trajectories at a time. Large data waits in a file."""
    graph_keys, data_keys = _keys(size.nodes, over_devices(np.array(draws)))
    structures = _structures(graph_keys, system, size)

    def chunks() -> Iterator[np.ndarray]:
        for start in range(0, size.trajectories, CHUNK):
            report("Simulating", None)
            part = size._replace(trajectories=min(CHUNK, size.trajectories - start))
            yield np.asarray(_chunk(data_keys, start, structures, system, part, noise)).swapaxes(0, 1)

    values, names = stored(chunks(), size.trajectories), system.names or numbered(size.nodes)
    return [
        Problem(Trajectories(list(values[:, place]), names), scorable_truth(graph, names) | (graph != 0))
        for place, graph in enumerate(np.asarray(system.graph(structures)))
    ]


def call(function: SystemFn, nodes: int, draws: Sequence[Draw], report: Report) -> list[Problem]:
    """The user's function is called once per draw, so it may use NumPy or read files."""
    problems = []
    for key in _keys(nodes, np.array(draws))[1]:
        report("Simulating", None)
        result = function(key, nodes)
        if not isinstance(result, tuple | list) or len(result) != 2:
            raise InputError(f"A system must return (trajectories, graph), not {type(result).__name__}.")
        data = load(result[0])
        if data.nodes != nodes:
            raise InputError(
                f"A system that was asked for {nodes} nodes returned {data.nodes}. "
                "The axes are (trajectory, time, node, feature)."
            )
        problems.append(
            Problem(data, scorable_truth(result[1], data.names) | load_truth(result[1], data.names))
        )
    return problems


@partial(compiled, work="light")
@partial(jax.vmap, in_axes=(None, 0))
def _keys(nodes: int, draw: Array) -> tuple[Array, Array]:
    graph_key, data_key = jax.random.split(jax.random.fold_in(jax.random.key(nodes), draw[0]))
    return graph_key, jax.random.fold_in(jax.random.fold_in(data_key, draw[1]), 0)


@partial(compiled, work="light", static_argnames=("system", "size"))
def _structures(keys: Array, system: System, size: Size) -> Any:
    return jax.vmap(lambda key: system.draw(key, size))(keys)


@partial(compiled, static_argnames=("system", "size", "noise"))
def _chunk(keys: Array, start: int, structures: Any, system: System, size: Size, noise: float) -> Array:
    def one(key: Array, structure: Any) -> Array:
        state_key, noise_key = jax.random.split(jax.random.fold_in(key, start))
        states = system.simulate(state_key, structure, size)
        return add_noise(noise_key, states, noise) if noise else states

    return jax.vmap(one)(keys, structures)
