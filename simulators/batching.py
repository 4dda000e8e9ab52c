"""Branching that stays cheap under ``vmap``."""

import jax.numpy as jnp
from jax import Array
from jax.custom_batching import custom_vmap


@custom_vmap
def any_in_batch(flags: Array) -> Array:
    """``any`` that also reduces over vmapped axes; a ``cond`` on a batched flag would run both branches."""
    return jnp.any(flags)


@any_in_batch.def_vmap
def _rule(_size: int, _batched: list[bool], flags: Array) -> tuple[Array, bool]:
    return any_in_batch(flags), False
