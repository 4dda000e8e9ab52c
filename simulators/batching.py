"""Branches and large arrays that stay cheap under ``vmap``."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array
from jax.custom_batching import custom_vmap, sequential_vmap


@custom_vmap
def any_in_batch(flags: Array) -> Array:
    """``any`` that also reduces over vmapped axes; a ``cond`` on a batched flag would run both branches."""
    return jnp.any(flags)


@any_in_batch.def_vmap
def _rule(_size: int, _batched: list[bool], flags: Array) -> tuple[Array, bool]:
    return any_in_batch(flags), False


def one_at_a_time(function: Callable[..., Any]) -> Callable[..., Any]:
    """On a CPU, ``vmap`` then loops, so that one member's large arrays stay in the cache."""

    @jax.custom_jvp
    def looping(*arguments: Any) -> Any:
        return (sequential_vmap(function) if jax.default_backend() == "cpu" else function)(*arguments)

    # A custom batching rule has no reverse mode, so derivatives take the plain function.
    looping.defjvp(lambda primals, tangents: jax.jvp(function, primals, tangents))
    return looping
