"""The hidden phase of a feature that goes round a loop, such as the sine of an oscillator's angle."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from sidec_jax.pair_law.forms import wrapped

# A steady phase spends equal times everywhere, so a value's rank gives the phase but for its sign.
RANKS = np.linspace(0, 1, 129)
BACKWARDS = 0.25


def to_phase(series: Array, length: Array, quantiles: Array) -> Array:
    """Of one series, of which ``length`` frames count. Viterbi finds the smoothest forward course."""
    size = jnp.pi * jnp.interp(series, quantiles, RANKS.astype(series.dtype))
    options = jax.lax.stop_gradient(size)[:, None] * jnp.array([1, -1], size.dtype)
    steps = wrapped(options[1:, None] - options[:-1, :, None])  # (time, sign before, sign after)
    backwards = BACKWARDS * jnp.minimum(steps, 0) ** 2
    costs = (steps[1:, None] - steps[:-1, ..., None]) ** 2 + backwards[1:, None]
    costs *= (jnp.arange(2, len(series)) < length)[:, None, None, None]

    def forward(best: Array, cost: Array) -> tuple[Array, Array]:
        total = best[..., None] + cost
        return total.min(axis=0), total[1] < total[0]

    def back(signs: tuple[Array, Array], earlier: Array) -> tuple[tuple[Array, Array], Array]:
        sign = earlier[signs].astype(signs[0].dtype)
        return (sign, signs[0]), sign

    best, choices = jax.lax.scan(forward, backwards[0], costs)
    last = jnp.divmod(best.argmin(), 2)
    signs = jnp.concatenate([jax.lax.scan(back, last, choices, reverse=True)[1], jnp.stack(last)])
    return jnp.where(signs == 0, size, -size)


def from_phase(phase: Array, quantiles: Array) -> Array:
    return jnp.interp(jnp.abs(wrapped(phase)) / jnp.pi, RANKS.astype(phase.dtype), quantiles)
