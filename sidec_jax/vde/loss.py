"""The VDE's three-term loss: forecast error + KL divergence - autocorrelation."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from sidec_jax.stats.linalg import inverse, regular_correlation
from sidec_jax.stats.moments import row_moments
from sidec_jax.vde.model import Vde


class LossTerms(NamedTuple):
    forecast: Array
    divergence: Array
    autocorrelation: Array

    @property
    def total(self) -> Array:
        return self.forecast + self.divergence - self.autocorrelation


def loss_terms(key: Array, model: Vde, params: Any, pairs: Array) -> LossTerms:
    """The loss on ``(pair, [t, t + tau], feature)`` values."""
    latent_key, now_key, later_key = jax.random.split(key, 3)
    now, later = pairs[:, 0], pairs[:, 1]
    outputs: Any = model.apply(params, now, True, rngs={"latent": latent_key, "dropout": now_key})
    forecast, mean, log_variance = outputs
    later_mean: Any = model.apply(params, later, True, method="posterior", rngs={"dropout": later_key})[0]
    return LossTerms(
        forecast=jnp.sum((forecast - later) ** 2, axis=-1).mean(),
        divergence=gaussian_divergence(mean, log_variance).mean(),
        autocorrelation=autocorrelation(mean, later_mean),
    )


def gaussian_divergence(mean: Array, log_variance: Array) -> Array:
    """KL divergence to the standard normal, summed over the last axis."""
    return jnp.sum(mean**2 + jnp.expm1(log_variance) - log_variance, axis=-1) / 2


@jax.default_matmul_precision("highest")
def autocorrelation(now: Array, later: Array) -> Array:
    """The correlation of one latent with itself tau later, or the VAMP-2 score of several.

    Summed correlations would let every latent learn the same slow mode. VAMP-2, the sum of squared
    canonical correlations, counts each mode once.
    """
    rows, size = now.shape
    joint = regular_correlation(row_moments(jnp.hstack([now, later]), jnp.ones(rows, now.dtype)).scatter)
    cross = joint[:size, size:]
    if size == 1:
        return cross[0, 0]
    return jnp.sum((inverse(joint[:size, :size]) @ cross) * (cross @ inverse(joint[size:, size:])))
