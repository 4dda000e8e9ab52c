"""Regions seen by fMRI: linear activity behind the balloon model of blood flow (Friston et al., 2000)."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from simulators.matrices import exponential_less_identity
from simulators.worlds.dice import Dice, pick
from simulators.worlds.dynamics import all_paths, low_pass, spectral_radius
from simulators.worlds.graphs import draw_graph
from simulators.worlds.kinds import KINDS

# Steps per frame, frames before the recording starts, and inputs that several regions may share.
STEPS, BURN_IN, SHARED = 12, 20, 3
# Per second, the decay of the dilating signal and the flow's feedback on it; and Grubb's exponent.
DECAY, FEEDBACK, STIFFNESS = 0.65, 0.41, 0.32
# The share of oxygen that is extracted at rest.
EXTRACTION = 0.34
# Of both matrix series. They stand in for LAPACK, whose batched calls can deadlock jaxlib 0.10.
DOUBLINGS = 14


class Brain(NamedTuple):
    """Times are in seconds. Inputs switch on and off: one for each region, and then the shared ones.

    Attributes:
        graph: ``[source, target]``, like ``gains``.
        lifetime: Of a region's activity.
        interval: Between frames.
        flips: ``(2, input)``: the rates of turning on and of turning off.
        loadings: ``(input, node)``.
        background: The deviation of the noise beside an input, whose height is 1.
        efficacy: How strongly each region's activity dilates its vessels.
        transit: The time that blood stays in its veins.
        latency: How late each region's response is seen.
        noise: Of each region's measurement, in deviations of its signal.
        high_pass: Drifts slower than this are removed.
    """

    graph: Array
    gains: Array
    lifetime: Array
    interval: Array
    flips: Array
    loadings: Array
    background: Array
    efficacy: Array
    transit: Array
    latency: Array
    noise: Array
    high_pass: Array


def draw_brain(key: Array, nodes: int) -> Brain:
    dice = Dice(key, 10 * nodes**2 + 40 * nodes + 100)
    graph = draw_graph(dice, nodes, jnp.asarray(KINDS.index("imaging")))[0]
    inhibits = dice.chance(dice.maybe(0.3, dice.uniform(0, 0.4)), graph.shape)
    gains = graph * dice.scale(0.25, 0.75) * dice.spread(1.8, graph.shape) * jnp.where(inhibits, -1, 1)
    shared = dice.maybe(0.2, dice.scale(0.15, 0.9)) * dice.chance(dice.uniform(0.15, 1.1), (SHARED, nodes))
    quiet = jnp.where(dice.chance(0.1) & graph.any(axis=0), dice.scale(0.1, 1), 1)
    off = 1 / dice.scale(1, 8)
    return Brain(
        graph,
        gains * jnp.minimum(1, dice.uniform(0.6, 0.95) / (spectral_radius(jnp.abs(gains)) + 1e-9)),
        dice.scale(0.03, 1.2),
        pick(dice.choice([1, 2]), dice.scale(0.25, 2), dice.uniform(1, 3.5)),
        jnp.stack([off / dice.scale(2, 14), off])[:, None] * dice.spread(1.3, nodes + SHARED),
        jnp.vstack([jnp.diag(quiet * dice.spread(1.5, nodes)), shared / SHARED**0.5]),
        dice.scale(0.03, 0.7),
        dice.scale(0.08, 2) * dice.spread(1.3, nodes),
        dice.scale(0.9, 2) * dice.spread(1.2, nodes),
        dice.maybe(0.85, dice.uniform(0.5, 2.5)) * dice.uniform(shape=nodes),
        dice.scale(0.05, 0.8) * dice.spread(1.5, nodes),
        jnp.where(dice.chance(0.6), dice.scale(20, 100), jnp.inf),
    )


@jax.default_matmul_precision("highest")
def simulate_brain(key: Array, brain: Brain, trajectories: int, frames: int) -> Array:
    """``(trajectory, time, node, 1)`` values of the BOLD signal."""
    nodes, step = len(brain.graph), brain.interval / STEPS
    shape = (STEPS * (BURN_IN + frames), trajectories, len(brain.loadings))
    flip_key, background_key, noise_key = jax.random.split(key, 3)

    def flip(on: Array, luck: Array) -> tuple[Array, Array]:
        return on ^ (luck < step * jnp.where(on, brain.flips[1], brain.flips[0])), on

    on = jax.lax.scan(flip, jnp.zeros(shape[1:], bool), jax.random.uniform(flip_key, shape))[1]
    inputs = (on + brain.background * jax.random.normal(background_key, shape)) @ brain.loadings
    # For inputs that are constant within a step, this is exact however short the lifetime is.
    kept = exponential((brain.gains - jnp.eye(nodes)) * step / brain.lifetime)
    resting = inputs @ all_paths(brain.gains, DOUBLINGS)
    activity = jax.lax.scan(lambda old, rest: (rest + (old - rest) @ kept,) * 2, 0 * resting[0], resting)[1]

    seen = STEPS * (BURN_IN + jnp.arange(frames))[:, None] - jnp.round(brain.latency / step).astype(int)
    signal = jnp.take_along_axis(balloon(brain.efficacy * activity, brain.transit, step), seen[:, None], 0)
    signal = (signal - signal.mean(axis=0)) / (signal.std(axis=(0, 1)) + 1e-12)
    signal += brain.noise * jax.random.normal(noise_key, signal.shape)
    signal -= low_pass(signal, jnp.exp(-brain.interval / brain.high_pass))
    return signal.swapaxes(0, 1)[..., None]


def exponential(matrix: Array) -> Array:
    return jnp.eye(len(matrix)) + exponential_less_identity(matrix, DOUBLINGS)


def balloon(drive: Array, transit: Array, step: Array) -> Array:
    """The BOLD signal under a drive whose first axis is time, in steps of that many seconds."""

    def advance(state: tuple, push: Array) -> tuple[tuple, Array]:
        dilation, flow, volume, deoxygenated = state
        dilation += step * (push - DECAY * dilation - FEEDBACK * (flow - 1))
        flow = jnp.maximum(flow + step * dilation, 0.05)
        # The outflow is taken implicitly, which keeps long steps stable.
        rate, drain = step / transit, volume ** (1 / STIFFNESS - 1)
        extracted = flow * (1 - (1 - EXTRACTION) ** (1 / flow)) / EXTRACTION
        volume += rate * (flow - drain * volume) / (1 + rate * drain / STIFFNESS)
        deoxygenated = (deoxygenated + rate * extracted) / (1 + rate * drain)
        bold = 7 * EXTRACTION * (1 - deoxygenated) + 2 * (1 - deoxygenated / volume)
        return (dilation, flow, volume, deoxygenated), bold + (2 * EXTRACTION - 0.2) * (1 - volume)

    rest = jnp.ones_like(drive[0])
    return jax.lax.scan(advance, (0 * rest, rest, rest, rest), drive)[1]
