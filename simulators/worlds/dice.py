"""The hundreds of random numbers that describe a world, from one call of the generator."""

import math
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

Shape = int | tuple[int, ...]


class Dice:
    """Hands out the parts of one uniform draw in turn, which compiles far faster than a key for each."""

    def __init__(self, key: Array, count: int) -> None:
        self._left = jax.random.uniform(key, (count,), minval=1e-6, maxval=1 - 1e-6)

    def uniform(self, low: ArrayLike = 0.0, high: ArrayLike = 1.0, shape: Shape = ()) -> Array:
        shape = (shape,) if isinstance(shape, int) else shape
        taken, self._left = jnp.split(self._left, [math.prod(shape)])
        return taken.reshape(shape) * (jnp.asarray(high) - low) + low

    def scale(self, low: ArrayLike, high: ArrayLike, shape: Shape = ()) -> Array:
        """Uniform in the logarithm."""
        return jnp.exp(self.uniform(jnp.log(low), jnp.log(high), shape))

    def spread(self, most: float, shape: Shape) -> Array:
        """Factors around 1, which in some worlds are all alike and in others reach ``most`` either way."""
        return self.scale(1 / most, most, shape) ** self.uniform()

    def normal(self, shape: Shape = ()) -> Array:
        """Logistic with unit variance, which is near enough and cheap."""
        return 0.55 * jax.scipy.special.logit(self.uniform(shape=shape))

    def chance(self, probability: ArrayLike, shape: Shape = ()) -> Array:
        return self.uniform(shape=shape) < probability

    def maybe(self, probability: ArrayLike, value: Any) -> Array:
        """The value, or else zero."""
        return jnp.where(self.chance(probability), value, 0)

    def choice(self, weights: Any, shape: Shape = ()) -> Array:
        """An index, with probabilities in proportion to the weights."""
        bounds = jnp.cumsum(jnp.asarray(weights))
        return jnp.sum(self.uniform(0, bounds[-1], shape)[..., None] > bounds[:-1], axis=-1)


def pick(index: Array, *options: Any) -> Array:
    """The option that an index names, element by element."""
    return jnp.select([index == place for place in range(len(options))], options)
