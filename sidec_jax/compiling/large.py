"""Functions that are written for NumPy and JAX alike, and are compiled only where that pays."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import jax
import numpy as np

from sidec_jax.compiling.options import compiled

# In values. On a CPU, compiled code only saves passes through memory, so it takes more of them to pay.
LARGE_FOR_CPU, LARGE_FOR_ACCELERATOR = 2**24, 2**18
LENGTHS_PER_DOUBLING = 4


def is_large(values: np.ndarray) -> bool:
    return values.size >= (LARGE_FOR_CPU if jax.default_backend() == "cpu" else LARGE_FOR_ACCELERATOR)


def compiled_if_large(function: Callable[..., Any]) -> Callable[..., Any]:
    """From and to NumPy, in float64. The first argument decides."""

    @wraps(function)
    def run(*arguments: Any) -> Any:
        if not is_large(arguments[0]):
            return function(*arguments)
        # The caller may be in the midst of a trace of its own.
        with jax.core.eval_context(), jax.enable_x64(True):
            return jax.device_get(compiled(function)(*arguments))

    return run


def with_spare_rows(values: np.ndarray, fill: float = 0, like: np.ndarray | None = None) -> np.ndarray:
    """If they are large, or ``like`` is: filled up to one of a few lengths, which share their programs."""
    spare = -len(values) % max(1, 2 ** (len(values).bit_length() - 1) // LENGTHS_PER_DOUBLING)
    if not (spare and is_large(values if like is None else like)):
        return values
    return np.concatenate([values, np.full((spare, *values.shape[1:]), fill, values.dtype)])
