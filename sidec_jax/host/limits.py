"""The stated limits. Each is checked from sizes alone, before anything large is read or allocated."""

from contextlib import suppress
from pathlib import Path

import psutil

from sidec_jax.host.errors import InputError

GIB = 2**30
MOST_COLUMNS = 10_000
MOST_VALUES = 10**10
LARGEST_TEXT = GIB // 2
OWN_GROUPS, GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def machine_memory() -> int:
    """In bytes, within any limit that a container or a cluster's scheduler has set."""
    limits = [psutil.virtual_memory().total]
    with suppress(OSError):
        for line in OWN_GROUPS.read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            file = "memory.limit_in_bytes" if controllers else "memory.max"
            # A limit on any enclosing group holds too.
            paths = (
                GROUPS / controllers / each / file for each in [Path(group[1:]), *Path(group[1:]).parents]
            )
            limits += [
                int(text)
                for path in paths
                if path.exists() and (text := path.read_text().strip()).isdecimal()
            ]
    return min(limits)


def memory_estimate(frames: int, nodes: int, features: int, lags: int = 1) -> float:
    """Peak bytes: a sample of the data, the moments and their factors, and the pair matrices."""
    columns = nodes * features
    return 8.0 * (4 * min(frames, 6 * columns) * columns + 6 * ((lags + 1) * columns) ** 2 + 40 * nodes**2)


def check_size(frames: int, nodes: int, features: int) -> None:
    if nodes * features > MOST_COLUMNS or frames * nodes * features > MOST_VALUES:
        raise InputError(
            f"{_describe(frames, nodes, features)} The limits are {MOST_COLUMNS:,} nodes times features, and "
            f"{MOST_VALUES:,} values. If time and nodes are swapped, transpose the data or use --axes."
        )


def check_memory(frames: int, nodes: int, features: int, lags: int = 1) -> None:
    if memory_estimate(frames, nodes, features, lags) > (total := machine_memory()):
        raise InputError(
            f"{_describe(frames, nodes, features, lags)} This machine has {total / GIB:.0f} GiB."
        )


def check_working_memory(size: float, what: str, remedy: str, device: float | None = None) -> None:
    """Against the machine's memory, or that of the ``device``."""
    if size > (total := device or machine_memory()):
        raise InputError(
            f"{what} need about {size / GIB:,.1f} GiB of memory, "
            f"and {'the device' if device else 'this machine'} has {total / GIB:.0f}. {remedy}"
        )


def check_file(size: float, limit: float | None = None) -> None:
    """Refuse content that would not fit, by default in a third of the machine's memory."""
    limit = limit or machine_memory() / 3
    if size > limit:
        raise InputError(
            f"This takes {size / GIB:,.1f} GiB, and the limit is {limit / GIB:,.1f} GiB. "
            "Use less data, or a .npy file, which is mapped and not loaded."
        )


def _describe(frames: int, nodes: int, features: int, lags: int = 1) -> str:
    size = memory_estimate(frames, nodes, features, lags) / GIB
    return (
        f"{nodes:,} nodes of {features} features over {frames:,} frames need about {size:,.1f} GiB of memory."
    )
