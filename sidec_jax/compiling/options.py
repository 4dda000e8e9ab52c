"""The compiler's options on a CPU, by how much work a program will do."""

import os
from collections.abc import Callable
from functools import cache
from typing import Any, Literal

import jax
from joblib import cpu_count

# ``jax.jit``, or ``compiled`` in its place.
Jit = Callable[..., Callable[..., Any]]
Work = Literal["light", "usual", "network"]

# Jaxlib 0.10 still has its older code generator, which compiles in half the time. Later ones lack the option.
OLDER_GENERATOR = {"xla_cpu_use_fusion_emitters": False} if jax.__version_info__ < (0, 11) else {}
OPTIONS: dict[Work, dict[str, Any]] = {
    # Compiles in a third of the time, and runs at a third of the speed.
    "light": OLDER_GENERATOR | {"xla_backend_optimization_level": 0},
    # Higher levels take longer, and make our programs no faster.
    "usual": OLDER_GENERATOR | {"xla_backend_optimization_level": 1},
    # Activations are several times faster from the newer generator, and in the widest vectors.
    "network": {"xla_backend_optimization_level": 1, "xla_cpu_prefer_vector_width": 512},
}
# Each part of a program costs time of its own, so XLA's 32 pay only on as many cores.
PARTS = {"xla_cpu_parallel_codegen_split_count": min(cpu_count(), 32)}


def compiled(function: Callable[..., Any], work: Work = "usual", **options: Any) -> Callable[..., Any]:
    """``jax.jit``, for calls from the host alone: JAX takes compiler options only at the top level."""
    return lambda *arguments: jitted(function, work, **options)(*arguments)


@cache
def jitted(function: Callable[..., Any], work: Work, **options: Any) -> Any:
    """The same at once, which starts JAX's backend. A choice in ``XLA_FLAGS`` stands."""
    chosen = os.environ.get("XLA_FLAGS", "")
    ours = {name: value for name, value in (OPTIONS[work] | PARTS).items() if name not in chosen}
    return jax.jit(function, compiler_options=ours if jax.default_backend() == "cpu" else None, **options)
