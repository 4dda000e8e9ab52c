"""The benchmark's observation noise."""

import jax
from jax import Array
from jax.typing import ArrayLike

DEVIATION_PER_LEVEL = 0.02


def add_noise(key: Array, trajectories: Array, level: ArrayLike) -> Array:
    """Add independent Gaussian noise of deviation ``0.02 * level``; the benchmark has levels 1 to 5."""
    noise = jax.random.normal(key, trajectories.shape, trajectories.dtype)
    return trajectories + DEVIATION_PER_LEVEL * level * noise
