"""Batches of targets that suit the device."""

from collections.abc import Callable
from typing import TypeVar

import jax
import jax.numpy as jnp
from jax import Array

Tree = TypeVar("Tree")
# In elements. A CPU is several times faster if a batch fits its cache; elsewhere only memory bounds it.
CPU_BATCH, LARGEST_BATCH = 2**20, 2**23


def for_each_target(function: Callable[[Array], Tree], targets: int, elements: int) -> Tree:
    """``vmap`` over the targets, of which each holds ``elements``. Equal batches compile only once."""
    room = CPU_BATCH if jax.default_backend() == "cpu" else LARGEST_BATCH
    batches = -(-targets // max(1, room // elements))
    order = (jnp.arange(batches * -(-targets // batches)) % targets).reshape(batches, -1)
    results = jax.lax.map(jax.vmap(function), order)
    return jax.tree.map(lambda part: part.reshape(-1, *part.shape[2:])[:targets], results)
