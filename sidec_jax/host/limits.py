"""The stated limits. Each is checked from sizes alone, before anything large is read or allocated."""

import psutil

from sidec_jax.host.errors import InputError

GIB = 2**30
MOST_COLUMNS = 10_000
MOST_VALUES = 10**10
LARGEST_TEXT = GIB // 2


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
    if memory_estimate(frames, nodes, features, lags) > (total := psutil.virtual_memory().total):
        raise InputError(
            f"{_describe(frames, nodes, features, lags)} This machine has {total / GIB:.0f} GiB."
        )


def check_working_memory(size: float, what: str, remedy: str) -> None:
    if size > (total := psutil.virtual_memory().total):
        raise InputError(
            f"{what} need about {size / GIB:,.1f} GiB of memory, "
            f"and this machine has {total / GIB:.0f}. {remedy}"
        )


def check_file(size: float, limit: float | None = None) -> None:
    """Refuse content that would not fit, by default in a third of the machine's memory."""
    limit = limit or psutil.virtual_memory().total / 3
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
