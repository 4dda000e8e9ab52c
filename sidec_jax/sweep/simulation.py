"""The simulate stage: one graph, and trajectories for each of several seeds."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from sidec_jax.devices import device_memory, over_devices
from sidec_jax.errors import InputError
from sidec_jax.limits import memory_estimate
from sidec_jax.stages import Stage, source_digest
from simulators import GENE_NETWORKS, add_noise
from simulators.catalogue import DATASETS

LARGEST_STORED_BYTES = 2**23
CHUNK_COPIES = 8


@dataclass(frozen=True)
class Case:
    """One graph of one data set.

    Attributes:
        dataset: A key of ``simulators.catalogue.DATASETS``, such as "VN_SP".
        nodes: The size of the graph.
        graph: Which graph of that family and size.
        seeds: Each draws its own trajectories and network weights.
        trajectories: Per seed.
        frames: Per trajectory.
        noise: The level of observation noise.
        chunk: How many trajectories are simulated at once.
    """

    dataset: str
    nodes: int
    graph: int = 0
    seeds: tuple[int, ...] = (0, 1, 2)
    trajectories: int = 12_000
    frames: int = 49
    noise: float = 0.0
    chunk: int = 200

    def __post_init__(self) -> None:
        if self.nodes < 3 or not self.seeds or self.trajectories * (self.frames - 1) < 5 * self.nodes:
            raise InputError("A sweep needs at least 3 nodes, one seed, and five rows per node.")

    def split(self) -> list["Case"]:
        """Groups of seeds that fit the devices' memory, and at least one for every host."""
        if len(self.seeds) == 1 or self.dataset not in DATASETS:
            return [self]
        one = jax.eval_shape(
            lambda key: DATASETS[self.dataset].simulate(
                key, _graph(key, self.dataset, self.nodes), 1, self.frames
            ),
            jax.random.key(0),
        )
        per_seed = 8 * CHUNK_COPIES * self.chunk * one.size + memory_estimate(0, *one.shape[2:])
        fitting = max(1, int(device_memory() / 2 / per_seed)) * jax.local_device_count()
        size = min(fitting, -(-len(self.seeds) // jax.process_count()))
        return [
            replace(self, seeds=self.seeds[start : start + size]) for start in range(0, len(self.seeds), size)
        ]


class Simulation:
    """A case's data. If it is too large to be worth storing, it is regenerated from its keys in chunks."""

    def __init__(self, case: Case, root: Path) -> None:
        if case.dataset not in DATASETS:
            raise InputError(f"There is no data set {case.dataset!r}. Choose from {', '.join(DATASETS)}.")
        if case.dataset in GENE_NETWORKS and case.nodes != (genes := len(GENE_NETWORKS[case.dataset].names)):
            raise InputError(f"{case.dataset} has {genes} genes, not {case.nodes}.")
        self.case = case
        random = {
            name: jax.config.values[name] for name in ("jax_default_prng_impl", "jax_threefry_partitionable")
        }
        self.stage = Stage(
            root,
            "simulate",
            {"case": case, "random": random, "code": source_digest("../simulators", "sweep/simulation.py")},
        )

    @property
    def graph(self) -> np.ndarray:
        return self._saved["graph"]

    def keys(self, purpose: int) -> Array:
        """One key per seed, sharded over the devices. Purpose 0 draws the trajectories."""
        return _for_purpose(over_devices(self._saved["keys"]), purpose)

    def chunks(self) -> Iterator[Array]:
        """``(seed, trajectory, time, node, feature)`` arrays."""
        if "trajectories" not in self._saved:
            return self._generate(self.keys(0), self.graph)
        starts = range(0, self.case.trajectories, self.case.chunk)
        return (
            over_devices(self._saved["trajectories"][:, start : start + self.case.chunk]) for start in starts
        )

    @cached_property
    def _saved(self) -> dict[str, np.ndarray]:
        return self.stage.result(self._draw)

    def _draw(self) -> dict[str, Array]:
        case = self.case
        graph_key, data_key = jax.random.split(jax.random.fold_in(jax.random.key(case.nodes), case.graph))
        graph = _graph(graph_key, case.dataset, case.nodes)
        keys = jnp.stack([jax.random.key_data(jax.random.fold_in(data_key, seed)) for seed in case.seeds])
        saved = {"graph": graph, "keys": keys}
        one = jax.eval_shape(lambda: DATASETS[case.dataset].simulate(data_key, graph, 1, case.frames))
        if 8 * len(case.seeds) * case.trajectories * one.size <= LARGEST_STORED_BYTES:
            saved["trajectories"] = jnp.concatenate(
                list(self._generate(_for_purpose(keys, 0), graph)), axis=1
            )
        return saved

    def _generate(self, keys: Array, graph: Array | np.ndarray) -> Iterator[Array]:
        case = self.case
        for start in range(0, case.trajectories, case.chunk):
            count = min(case.chunk, case.trajectories - start)
            yield _chunk(keys, start, graph, case.dataset, count, case.frames, case.noise)


class Recording(Simulation):
    """Measured ``(trajectory, time, node, feature)`` data in a simulation's place; seeds share it."""

    def __init__(self, name: str, series: np.ndarray, graph: np.ndarray, seeds: int, root: Path) -> None:
        count, frames, nodes, _ = series.shape
        self.case = Case(name, nodes, 0, tuple(range(seeds)), count, frames, chunk=count)
        self.stage = Stage(root, "record", {"case": self.case, "series": series, "graph": graph})
        self._series, self._graph = series, graph

    def chunks(self) -> Iterator[Array]:
        yield jnp.broadcast_to(self._series, (len(self.case.seeds), *self._series.shape))

    def _draw(self) -> dict[str, Array]:
        keys = jnp.stack([jax.random.key_data(jax.random.key(seed)) for seed in self.case.seeds])
        return {"graph": jnp.asarray(self._graph), "keys": keys}


@jax.jit
def _for_purpose(key_data: Array, purpose: int) -> Array:
    return jax.vmap(lambda data: jax.random.fold_in(jax.random.wrap_key_data(data), purpose))(key_data)


@partial(jax.jit, static_argnames=("dataset", "nodes"))
def _graph(key: Array, dataset: str, nodes: int) -> Array:
    return DATASETS[dataset].graph(key, nodes)


@partial(jax.jit, static_argnames=("dataset", "count", "frames", "noise"))
def _chunk(
    keys: Array, start: int, graph: Array, dataset: str, count: int, frames: int, noise: float
) -> Array:
    def simulate(key: Array) -> Array:
        state_key, noise_key = jax.random.split(jax.random.fold_in(key, start))
        states = DATASETS[dataset].simulate(state_key, graph, count, frames)
        return add_noise(noise_key, states, noise) if noise else states

    return jax.vmap(simulate)(keys)
