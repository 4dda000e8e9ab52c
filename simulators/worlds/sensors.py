"""How a world is seen: slowly, through drift and noise, and on a scale of the sensor's own."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from simulators.worlds.dice import Dice, pick
from simulators.worlds.dynamics import low_pass
from simulators.worlds.kinds import KINDS, STEPS, by_kind

SCALES = ("linear", "exponential", "counts", "binary", "rounded", "rectified", "saturating")
STAGES, CURVE_TERMS = 4, 8


class Sensors(NamedTuple):
    """Sizes are in deviations of the signal.

    Attributes:
        sluggishness: ``(stage, node)``: the memory of each of the filters in a row that smooth the state.
        undershoot: ``(2,)``: the share of its recent mean that is taken off the result, and that mean's
            memory.
        averaged: Whether a frame is the mean of its steps, and not one of them.
        run_offsets: ``(2, node)``: the size of each run's own level at a node, and of one that all nodes
            share.
        curves: ``(term, node)``: a smooth course that every run follows, such as a trend.
        responses: The height of a bump in every run, as a stimulus evokes.
        latencies: When each node's comes, as a share of the run.
        response_width: How long it lasts, likewise.
        walks: ``(2, node)``: the size of each node's own random walk, and of one that all share.
        shifts: Of a jump in each node's level.
        shift_times: When it comes, as a share of the run.
        noise: Of each node's measurement error.
        scale: An index into ``SCALES``, per node.
        setting: From 0 to 1: how steep, frequent or coarse that scale is.
    """

    sluggishness: Array
    undershoot: Array
    averaged: Array
    run_offsets: Array
    curves: Array
    responses: Array
    latencies: Array
    response_width: Array
    walks: Array
    shifts: Array
    shift_times: Array
    noise: Array
    scale: Array
    setting: Array


def draw_sensors(dice: Dice, nodes: int, kind: Array, events: Array) -> Sensors:
    """Events are recorded as they are."""
    of_kind = partial(by_kind, kind)

    def sometimes(probability: float, value: Array, **others: float) -> Array:
        return dice.maybe(
            of_kind(probability, **dict.fromkeys(KINDS[1:], 0) | others) * ~events,
            value,
        )

    lifetime = of_kind(dice.scale(0.2, 3), imaging=dice.scale(0.15, 1.5)) * dice.spread(1.5, nodes)
    stages = sometimes(
        0.22, dice.uniform(of_kind(0, imaging=1), STAGES), imaging=1, basin=0.5, linear=0.06, control=0.3
    )
    loading = jnp.where(dice.chance(0.6), dice.spread(2, nodes), dice.normal(nodes))
    roughness = (1.0 + jnp.arange(CURVE_TERMS))[:, None] ** -dice.uniform(0, 2.5)
    likeness = dice.uniform()
    curves = roughness * (
        likeness * dice.normal((CURVE_TERMS, 1)) * loading
        + (1 - likeness) * dice.normal((CURVE_TERMS, nodes))
    )
    noise = of_kind(
        dice.maybe(0.6, dice.scale(0.02, 1)),
        linear=dice.maybe(0.15, dice.scale(0.05, 0.5)),
        genes=dice.scale(0.05, 1),
        imaging=dice.scale(0.04, 0.55),
        basin=dice.scale(0.001, 0.1),
        control=dice.maybe(0.6, dice.scale(0.002, 0.1)),
    )
    weights = [0.65, 0.13, 0.05, 0.04, 0.05, 0.04, 0.04]
    general = jnp.where(dice.chance(0.12), dice.choice([3, 1, 1, 1, 1, 1], nodes), dice.choice(weights))
    scale = of_kind(
        general,
        linear=0,
        flow=dice.choice([6, 1]),
        genes=dice.choice([5, 3, 1, 0, 0, 1]),
        imaging=dice.maybe(0.5, SCALES.index("saturating")),
        basin=dice.choice([2, 2, 0, 0, 1]),
        control=dice.choice([5, 0, 0, 3, 2]),
    )
    return Sensors(
        jnp.exp(-1 / (STEPS * lifetime)) * (jnp.arange(STAGES) < stages)[:, None],
        jnp.stack(
            [sometimes(0.08, dice.uniform(0.2, 1), imaging=0.6), jnp.exp(-1 / (STEPS * dice.scale(2, 20)))]
        ),
        dice.chance(0.3) | events,
        sometimes(
            0.3,
            dice.scale(0.2, 2) * jnp.stack([jnp.ones(nodes), dice.maybe(0.6, loading)]),
            linear=0.3,
            genes=0.1,
            imaging=0.1,
        ),
        sometimes(0.12, dice.scale(0.3, 5) * curves, genes=0.12, linear=0.06),
        sometimes(0.06, dice.scale(1, 6) * loading, genes=0.05, linear=0.1),
        dice.uniform(0.2, 0.8) + dice.uniform(-0.2, 0.2, nodes) * dice.uniform(),
        dice.scale(0.02, 0.2),
        sometimes(
            0.12,
            dice.scale(0.02, 0.6) * jnp.stack([dice.maybe(0.5, jnp.ones(nodes)), dice.maybe(0.7, loading)]),
            linear=0.05,
        ),
        sometimes(0.12, dice.scale(1, 6) * loading * dice.chance(dice.uniform(0.3, 1.5), nodes), linear=0.05),
        jnp.where(dice.chance(0.4), dice.uniform(), dice.uniform(shape=nodes)),
        noise * of_kind(dice.spread(2, nodes), genes=1, imaging=1) * ~events,
        scale * ~events,
        jnp.clip(dice.uniform() + 0.15 * dice.normal(nodes), 0, 1),
    )


def observe(key: Array, sensors: Sensors, states: Array, disturbance: Array, start: int) -> Array:
    """From ``(step, trajectory, node)`` states and disturbances, to the frames from step ``start`` on."""
    states = _standardised(states, start) + 0.6 * disturbance
    states = jax.lax.scan(
        lambda series, memory: (low_pass(series, memory), None), states, sensors.sluggishness
    )[0]
    states -= sensors.undershoot[0] * low_pass(states, sensors.undershoot[1])
    steps = states[start:].reshape(-1, STEPS, *states.shape[1:])
    signal = _standardised(jnp.where(sensors.averaged, steps.mean(axis=1), steps[:, 0]), 0)

    frames, trajectories, nodes = signal.shape
    normal_key, uniform_key = jax.random.split(key)
    error, wander = jax.random.normal(normal_key, (2, frames + 1, trajectories, nodes + 1))
    time = jnp.linspace(0, 1, frames)[:, None]
    for sizes, draws in (sensors.run_offsets, error[0]), (sensors.walks, wander[1:].cumsum(axis=0)):
        signal += sizes[0] * draws[..., :-1] + sizes[1] * draws[..., -1:]
    course = jnp.cos(jnp.pi * time * jnp.arange(1, CURVE_TERMS + 1)) @ sensors.curves
    course += sensors.responses * jnp.exp(-(((time - sensors.latencies) / sensors.response_width) ** 2) / 2)
    signal += (course + sensors.shifts * (time > sensors.shift_times))[:, None]
    signal = _standardised(signal + sensors.noise * error[1:, :, :-1], 0)

    setting, luck = sensors.setting, jax.random.uniform(uniform_key, signal.shape)
    return pick(
        sensors.scale,
        signal,
        jnp.exp((0.1 + 0.9 * setting) * signal.clip(-6, 6)),
        _poisson(0.03 * 400**setting * jnp.exp(signal.clip(-5, 4)), luck),
        1.0 * (signal > 2 * setting - 0.5),
        jnp.round(signal * 0.7 * 40**setting),
        jnp.maximum(signal, 2 * setting - 1),
        jnp.tanh((0.05 + 0.35 * setting) * (signal + 2)),
    )


def _standardised(series: Array, start: int) -> Array:
    recorded = series[start:]
    return (series - recorded.mean(axis=(0, 1))) / (recorded.std(axis=(0, 1)) + 1e-12)


def _poisson(rate: Array, luck: Array) -> Array:
    """By inversion for small rates, and from the normal limit for the rest."""
    term = below = jnp.exp(-rate)
    count = jnp.zeros_like(rate)
    for events in range(1, 12):
        count, term = count + (luck > below), term * rate / events
        below += term
    limit = rate + jnp.sqrt(rate) * 0.55 * jax.scipy.special.logit(luck.clip(1e-4, 1 - 1e-4))
    return jnp.where(rate < 4, count, jnp.maximum(jnp.round(limit), 0))
