"""The kinds of world. Each narrows some of the ranges to what a field's data is like."""

from typing import Any

from jax import Array

from simulators.worlds.dice import pick

KINDS = ("general", "linear", "genes", "imaging", "basin", "control", "flow", "field")
# Steps of the dynamics per frame.
STEPS = 4


def by_kind(kind: Array, general: Any, **others: Any) -> Array:
    """The value for that kind of world, which is the general one unless it has its own."""
    return pick(kind, *(others.get(name, general) for name in KINDS))
