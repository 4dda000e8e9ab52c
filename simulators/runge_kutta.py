"""The classical fourth-order Runge-Kutta method."""

from collections.abc import Callable

import jax
from jax import Array


def runge_kutta(velocity_fn: Callable[[Array], Array], state: Array, step: float, steps: int) -> Array:
    """The state after ``steps`` steps of an autonomous system."""

    def advance(_: Array, x: Array) -> Array:
        first = velocity_fn(x)
        second = velocity_fn(x + step / 2 * first)
        third = velocity_fn(x + step / 2 * second)
        fourth = velocity_fn(x + step * third)
        return x + step / 6 * (first + 2 * second + 2 * third + fourth)

    return jax.lax.fori_loop(0, steps, advance, state)
