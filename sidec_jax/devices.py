"""Spreading work over the visible devices, and over the hosts of ``jax.distributed``."""

import os
from collections.abc import Callable, Iterable, Iterator
from itertools import count, islice
from typing import Any, TypeVar

import jax
import numpy as np
from jax.experimental import multihost_utils
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from sidec_jax.compiling import Work, compiled
from sidec_jax.host.errors import InputError
from sidec_jax.host.limits import machine_memory
from sidec_jax.stats.moments import merge, merge_stacked

Tree = TypeVar("Tree")
SPLIT, SHARED = PartitionSpec("device"), PartitionSpec()
SMALL_CHUNK = 2**17
LONGEST_WAIT_MS = 20 * 24 * 3600 * 1000

_gathers = count()


def stream_moments(
    function: Callable[..., Any], chunks: Iterable[Any], *arguments: Any, across_hosts: bool = False
) -> Any:
    """The merged ``function(*arguments, chunk)`` of all chunks, of which each device holds one at a time.

    Args:
        function: Such as ``lagged_moments`` or ``accumulate``. It is compiled once per shape of chunk.
        chunks: ``(trajectory, time, ...)`` arrays. One that is smaller than those before is padded with NaN.
        arguments: Pytrees of arrays. Bind any others first, as in ``partial(lagged_moments, lag=2)``.
        across_hosts: Merge the results of all processes, each of which must bring at least one chunk.
    """
    mesh, totals = Mesh(np.array(jax.local_devices()), "device"), None
    split, arguments = NamedSharding(mesh, SPLIT), jax.device_put(arguments, NamedSharding(mesh, SHARED))
    for group in _groups(iter(chunks), mesh.size):
        if totals is None:
            shapes = jax.eval_shape(function, *arguments, group[0])
            empty = jax.tree.map(lambda leaf: np.zeros((mesh.size, *leaf.shape), leaf.dtype), shapes)
            totals = jax.device_put(empty, split)
            work: Work = "light" if group[0].size <= SMALL_CHUNK else "usual"
        # The next group is read while this one is worked on, but no more than that pile up.
        absorb = compiled(_absorb, work, static_argnums=(0, 1), donate_argnums=2)
        totals = absorb(
            function, mesh, jax.block_until_ready(totals), jax.device_put(group, split), arguments
        )
    if totals is None:
        raise InputError("There are no chunks to take moments of.")
    totals = jax.device_get(totals) if mesh.size > 1 else totals
    total = compiled(merge_stacked, "light")(totals)
    return merge_stacked(from_all_hosts(total)) if across_hosts else total


def _groups(chunks: Iterator[Any], size: int) -> Iterator[np.ndarray]:
    shape: tuple[int, ...] = ()
    while group := [np.asarray(chunk) for chunk in islice(chunks, size)]:
        shapes = [chunk.shape for chunk in group] + [shape] * bool(shape)
        if len(frames := {each[2:] for each in shapes}) > 1:
            raise InputError(f"Every chunk must have the same nodes and features, not {sorted(frames)}.")
        shape = tuple(np.max(shapes, axis=0))
        if size == 1 and group[0].shape == shape and group[0].dtype in (np.float32, np.float64):
            yield group[0][None]
            continue
        stacked = np.full((size, *shape), np.nan, np.result_type(np.float32, *group))
        for row, each in zip(stacked, group, strict=False):
            row[tuple(map(slice, each.shape))] = each
        yield stacked


def _absorb(function: Callable[..., Any], mesh: Mesh, totals: Any, group: Any, arguments: Any) -> Any:
    def absorb(total: Any, chunk: Any, arguments: Any) -> Any:
        return merge(total, jax.tree.map(lambda leaf: leaf[None], function(*arguments, chunk[0])))

    specs = (SPLIT, SPLIT, SHARED)
    return jax.shard_map(absorb, mesh=mesh, in_specs=specs, out_specs=SPLIT, check_vma=False)(
        totals, group, arguments
    )


def join_hosts() -> None:
    """Start ``jax.distributed`` in a task of a Slurm or Open MPI job, before any other use of JAX.

    JAX gives every task one GPU. A task that is alone on its host gets all of them here.
    """
    slurm = os.environ.get("SLURM_NTASKS", "none") == os.environ.get("SLURM_STEP_NUM_NODES")
    alone = slurm or os.environ.get("OMPI_COMM_WORLD_LOCAL_SIZE") == "1"
    # An empty list restricts nothing, whereas None lets JAX choose the one device.
    unrestricted = alone and "JAX_LOCAL_DEVICE_IDS" not in os.environ
    try:
        jax.distributed.initialize(local_device_ids=[] if unrestricted else None)
    except ValueError as error:
        raise InputError(f"This is not a task of a Slurm or Open MPI job: {error}") from None


def from_all_hosts(tree: Tree) -> Tree:
    """Each process's arrays, stacked along a new first axis. Waits for as long as the others are alive."""
    if jax.process_count() > 1:
        from orbax.checkpoint import multihost

        # The gather itself gives a late host only 30 seconds.
        multihost.get_barrier_sync_fn()(key=f"sidec-{next(_gathers)}", timeout_ms=LONGEST_WAIT_MS)
    return multihost_utils.process_allgather(jax.device_get(tree))


def my_share(items: Iterable[Tree]) -> Iterator[Tree]:
    """The items that fall to this process."""
    return islice(items, jax.process_index(), None, jax.process_count())


def over_devices(values: Any) -> jax.Array:
    """Shard the first axis over as many of this host's devices as divide it."""
    devices = jax.local_devices()
    used = max(used for used in range(1, len(devices) + 1) if len(values) % used == 0)
    return jax.device_put(values, NamedSharding(Mesh(np.array(devices[:used]), "device"), SPLIT))


def device_memory() -> float:
    """Bytes per device. CPU devices share the machine's."""
    statistics = jax.local_devices()[0].memory_stats() or {}
    return statistics.get("bytes_limit", machine_memory() / jax.local_device_count())
