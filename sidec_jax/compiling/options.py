"""The compiler's options on a CPU, which are chosen for a short compilation."""

import os
from collections.abc import Callable
from functools import cache
from typing import Any

import jax

# ``jax.jit``, or ``compiled`` in its place.
Jit = Callable[..., Callable[..., Any]]
# Jaxlib 0.10 still has its older code generator, which is several times quicker. Later ones lack the option.
OLDER_GENERATOR = {"xla_cpu_use_fusion_emitters": False} if jax.__version_info__ < (0, 11) else {}
UNOPTIMISED = {"xla_backend_optimization_level": 0}
# Higher levels take longer, and make our programs no faster.
OPTIMISED = {"xla_backend_optimization_level": 1}
# Each part of a program costs time of its own, so XLA's 32 pay only on as many cores.
PARTS = {"xla_cpu_parallel_codegen_split_count": min(os.cpu_count() or 1, 32)}


def compiled(function: Callable[..., Any], small: bool = False, **options: Any) -> Callable[..., Any]:
    """``jax.jit``, for calls from the host alone: JAX takes compiler options only at the top level."""
    return lambda *arguments: jitted(function, small, **options)(*arguments)


@cache
def jitted(function: Callable[..., Any], small: bool, **options: Any) -> Any:
    """The same at once, which starts JAX's backend. A choice in ``XLA_FLAGS`` stands."""
    ours = OLDER_GENERATOR | PARTS | (UNOPTIMISED if small else OPTIMISED)
    hurry = {name: value for name, value in ours.items() if name not in os.environ.get("XLA_FLAGS", "")}
    return jax.jit(function, compiler_options=hurry if jax.default_backend() == "cpu" else None, **options)
