"""Kuramoto oscillators: a phase advances at its frequency, plus the sine of each parent's lead."""

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from simulators.runge_kutta import runge_kutta

STEP = 0.01
STEPS_PER_FRAME = 10


def kuramoto(
    key: Array, graph: Array, trajectories: int, frames: int = 49, coupling: ArrayLike = 1.0
) -> Array:
    """The three features of the NRI benchmark: phase velocity, sine of the phase, and natural frequency.

    ``graph`` is shared, or ``(trajectory, node, node)``. Each feature lies in [-1, 1]. The velocity is
    scaled per oscillator and trajectory, and is zero for an oscillator without inputs.
    """
    phase_key, frequency_key = jax.random.split(key)
    shape = (trajectories, graph.shape[-1])
    start = jax.random.uniform(phase_key, shape, maxval=2 * jnp.pi)
    frequencies = jax.random.uniform(frequency_key, shape, minval=1, maxval=10)
    phases, velocities = kuramoto_phases(start, frequencies, graph, frames, coupling)

    low, high = velocities.min(axis=1, keepdims=True), velocities.max(axis=1, keepdims=True)
    driven = jnp.any(graph, axis=-2)[..., None, :] & (high > low)
    scaled = jnp.where(driven, (2 * velocities - low - high) / jnp.where(driven, high - low, 1), 0)
    natural = jnp.broadcast_to(2 * (frequencies[:, None] - 1) / 9 - 1, phases.shape)
    return jnp.stack([scaled, jnp.sin(phases), natural], axis=-1)


@jax.default_matmul_precision("highest")
def kuramoto_phases(
    start: Array, frequencies: Array, graph: Array, frames: int, coupling: ArrayLike = 1.0
) -> tuple[Array, Array]:
    """Unwrapped phases 0.1 apart, from ``start`` itself on, and their forward differences over 0.01."""
    links = jnp.asarray(graph, start.dtype) * coupling

    def velocity(phase: Array) -> Array:
        # sin(a - b) = sin a cos b - cos a sin b needs n sines where the sum has n^2.
        sine, cosine = jnp.sin(phase), jnp.cos(phase)
        pull = jnp.einsum("k...j,...ji->k...i", jnp.stack([sine, cosine]), links)
        return frequencies + cosine * pull[0] - sine * pull[1]

    def advance(phase: Array, _: None) -> tuple[Array, tuple[Array, Array]]:
        soon = runge_kutta(velocity, phase, STEP, 1)
        return runge_kutta(velocity, soon, STEP, STEPS_PER_FRAME - 1), (phase, (soon - phase) / STEP)

    phases, velocities = jax.lax.scan(advance, start, length=frames)[1]
    return jnp.swapaxes(phases, 0, 1), jnp.swapaxes(velocities, 0, 1)
