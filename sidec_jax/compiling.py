"""On the host: programs for small data are compiled in a hurry, as compiling outlasts running them."""

from collections.abc import Callable
from functools import cache
from typing import Any

import jax

# ``jax.jit``, or ``compiled`` in its place.
Jit = Callable[..., Callable[..., Any]]
# Jaxlib 0.10 still has its older code generator, which is several times quicker. Later ones lack the option.
OLDER_GENERATOR = {"xla_cpu_use_fusion_emitters": False} if jax.__version_info__ < (0, 11) else {}
UNOPTIMISED = {"xla_backend_optimization_level": 0}


def compiled(function: Callable[..., Any], small: bool = False, **options: Any) -> Callable[..., Any]:
    """``jax.jit``, for calls from the host alone: JAX takes compiler options only at the top level."""
    return lambda *arguments: _jitted(function, small, jax.default_backend(), **options)(*arguments)


@cache
def _jitted(function: Callable[..., Any], small: bool, backend: str, **options: Any) -> Callable[..., Any]:
    hurry = OLDER_GENERATOR | (UNOPTIMISED if small else {})
    return jax.jit(function, compiler_options=hurry if backend == "cpu" else None, **options)
