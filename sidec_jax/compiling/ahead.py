"""Compiling a chain of programs side by side, before the first of them runs."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import Any

import jax

from sidec_jax.compiling.options import Work, jitted


def rehearse(chain: Callable[..., Any], *arguments: Any) -> None:
    """Call ``chain(jit, *arguments)`` on shapes alone, while a thread compiles each program that it meets.

    That ``jit`` stands in for ``compiled``, whose later calls find the programs, and raise any error.
    """
    leaves, tree = jax.tree.flatten(arguments)
    _rehearse(chain, tree, tuple(map(jax.typeof, leaves)))


def on_device(tree: Any) -> Any:
    """JAX compiles anew for arrays that are not bound to a device, so a rehearsed chain's all must be."""
    return jax.device_put(tree, jax.local_devices()[0])


def shape_of(array: Any, sharding: Any = None) -> jax.ShapeDtypeStruct:
    return jax.ShapeDtypeStruct(array.shape, array.dtype, weak_type=array.weak_type, sharding=sharding)


@cache
def _rehearse(chain: Callable[..., Any], tree: Any, types: tuple[Any, ...]) -> None:
    placed = partial(shape_of, sharding=on_device(0).sharding)

    def jit(function: Callable[..., Any], work: Work, **options: Any) -> Callable[..., Any]:
        def start(*arguments: Any) -> Any:
            traced = jitted(function, work, **options).trace(*arguments)
            threads.submit(jax.enable_x64(jax.config.values["jax_enable_x64"])(traced.lower().compile))
            return jax.tree.map(placed, traced.out_info)

        return start

    with ThreadPoolExecutor() as threads:
        chain(jit, *jax.tree.unflatten(tree, map(placed, types)))
