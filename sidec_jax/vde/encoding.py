"""From trajectories to training pairs, and from a trained encoder to latent trajectories."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from sidec_jax.stats.moments import positive_or_one
from sidec_jax.vde.model import Vde
from sidec_jax.vde.settings import VdeSettings

# Hidden activations computed at once: they should fit a CPU's cache, and fill a GPU.
CPU_ACTIVATIONS = 2**18
GPU_ACTIVATIONS = 2**26


class Encoder(NamedTuple):
    """A VDE's weights, and each feature's extremes in the training sample, which map to -1 and 1."""

    params: Any
    low: Array
    high: Array


def sample_pairs(key: Array, trajectories: Array, count: int, tau: int) -> Array:
    """Draw ``(count, [t, t + tau], feature)`` values of single nodes, avoiding NaN where possible."""
    runs, frames, nodes, _ = trajectories.shape
    seen = ~jnp.isnan(trajectories).any(axis=-1)
    usable = jnp.cumsum((seen[:, :-tau] & seen[:, tau:]).ravel())
    drawn = jnp.searchsorted(usable, jax.random.randint(key, (count,), 1, usable[-1] + 1, jnp.int32))
    run, time, node = jnp.unravel_index(drawn, (runs, frames - tau, nodes))
    return jnp.stack([trajectories[run, time, node], trajectories[run, time + tau, node]], axis=1)


def to_unit_range(values: Array, low: Array, high: Array) -> Array:
    """Map each feature from [low, high] to [-1, 1]."""
    return (2 * values - low - high) / positive_or_one(high - low)


@jax.default_matmul_precision("highest")
def encode(encoder: Encoder, trajectories: Array, settings: VdeSettings, dtype: Any = None) -> Array:
    """From ``(..., node, feature)`` to the posterior means, ``(..., node, latent)``. NaN stays NaN.

    The network runs in ``dtype``, by default that of the trajectories. With the paper's scaling the
    posterior collapses and the mean varies by only about 0.005; the kernels are scale-free, so that
    is harmless as long as the products keep full precision.
    """
    features = trajectories.shape[-1]
    missing = jnp.isnan(trajectories)
    scaled = to_unit_range(jnp.where(missing, encoder.low, trajectories), encoder.low, encoder.high)
    model = Vde(settings, features)
    activations = CPU_ACTIVATIONS if jax.default_backend() == "cpu" else GPU_ACTIVATIONS
    latents = jax.lax.map(
        lambda point: model.apply(encoder.params, point, method="posterior")[0],
        scaled.reshape(-1, features).astype(dtype or scaled.dtype),
        batch_size=max(1, activations // settings.width),
    )
    latents = latents.reshape(*trajectories.shape[:-1], -1).astype(scaled.dtype)
    return jnp.where(missing.any(axis=-1, keepdims=True), jnp.nan, latents)
