"""What drives a world: each node's own noise, hidden drivers, seasons and perturbations."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from simulators.worlds.dice import Dice, pick
from simulators.worlds.dynamics import Dynamics, low_pass
from simulators.worlds.kinds import STEPS, by_kind

NOISES = ("gaussian", "heavy-tailed", "skewed", "bursts", "on-off", "levels")


class Noise(NamedTuple):
    """Per source: an index into ``NOISES``, its shape, events per step, and the Gaussian part beside them."""

    kind: Array
    shape: Array
    rate: Array
    background: Array


class Inputs(NamedTuple):
    """A world's sources are its nodes, then its hidden drivers. Times are in steps.

    Attributes:
        noise: Of every source.
        smoothness: How much of its last value each source keeps.
        amplitude: Of each node's own noise.
        loadings: ``(driver, node)``.
        driver_delays: How late the drivers reach each node.
        on_sensors: Whether the drivers act on the sensors, and not on the states.
        volatility: The deviation of the logarithm of a loudness that all sources share.
        calm: How much of its last value that logarithm keeps.
        season: Its amplitude at each node.
        period: The season's length.
        phases: Its phase at each node.
        waveform: A sine, a rectified sine, a sawtooth or a square wave.
        perturbation: The size of a push on some nodes, through the first half of each run.
        kick: The size of a jolt at each run's start.
    """

    noise: Noise
    smoothness: Array
    amplitude: Array
    loadings: Array
    driver_delays: Array
    on_sensors: Array
    volatility: Array
    calm: Array
    season: Array
    period: Array
    phases: Array
    waveform: Array
    perturbation: Array
    kick: Array


def draw_inputs(dice: Dice, graph: Array, places: Array, dynamics: Dynamics, kind: Array) -> Inputs:
    of_kind, nodes = partial(by_kind, kind), len(graph)
    drivers = max(4, nodes // 3)
    sources, is_driver = nodes + drivers, jnp.arange(nodes + drivers) >= nodes

    weights = [0.36, 0.14, 0.14, 0.2, 0.11, 0.05]
    general = jnp.where(dice.chance(0.25), dice.choice(weights, sources), dice.choice(weights))
    noise = Noise(
        of_kind(
            general,
            linear=dice.choice([6, 1.3, 1.3, 1.4]),
            genes=0,
            imaging=dice.choice([0.5, 0, 1, 2.5, 12]),
            basin=3,
            flow=dice.choice([2, 1, 4, 3], sources),
            control=jnp.where(jnp.pad(graph.any(axis=0), (0, drivers)), 0, dice.choice([1, 0, 0, 0, 4, 5])),
        ),
        dice.uniform(0.3, 1),
        of_kind(
            dice.scale(0.001, 0.4),
            control=dice.scale(0.004, 0.15),
            imaging=dice.scale(0.25, 2.5),
            basin=dice.scale(0.002, 0.15),
            flow=dice.scale(0.02, 1),
        )
        * dynamics.stride
        / STEPS,
        of_kind(
            dice.scale(0.01, 0.6),
            control=dice.maybe(0.3, dice.scale(0.003, 0.1)),
            imaging=dice.scale(0.02, 0.3),
            basin=dice.scale(0.002, 0.15),
        ),
    )
    lifetime = jnp.where(
        is_driver,
        dice.maybe(0.75, of_kind(dice.scale(0.1, 60), basin=dice.scale(0.1, 15)) * dice.spread(5, sources)),
        dice.maybe(of_kind(0.15, linear=0, genes=0.3, imaging=0, basin=0.5, control=0), dice.scale(0.3, 8)),
    )

    quiet = jnp.where(
        dice.chance(of_kind(0.5, linear=0.15, imaging=0.1, basin=1, flow=0.7, field=0)), dice.scale(0.1, 1), 1
    )
    quiet = of_kind(quiet, control=dice.scale(0.003, 0.4))
    amplitude = of_kind(dice.spread(2.5, nodes), imaging=dice.spread(1.4, nodes)) * jnp.where(
        graph.any(axis=0), quiet, 1
    )
    amplitude *= of_kind(1, genes=dice.scale(0.15, 1), basin=dice.scale(0.1, 1))

    centres = places[(dice.uniform(shape=drivers) * nodes).astype(int)]
    local = jnp.exp(
        -jnp.linalg.norm(centres[:, None] - places, axis=-1) / dice.scale(0.1, of_kind(0.6, basin=1.5))
    )
    shared = jnp.where(dice.chance(0.3), dice.normal(local.shape), dice.spread(2.5, local.shape))
    count = dice.scale(1, 5) // 1
    shared *= (
        dice.chance(pick(dice.choice([2, 1, 1]), 1, 0.6, 0.3), local.shape)
        * (jnp.arange(drivers) < count)[:, None]
    )
    loadings = jnp.where(
        dice.chance(of_kind(0.25, basin=1, field=0.6)),
        local / (jnp.linalg.norm(local, axis=0) + 1e-9),
        shared / jnp.sqrt(count),
    )
    strength = dice.maybe(
        of_kind(0.5, linear=0.25, genes=0.15, imaging=0.2, basin=0.9, control=0.12),
        dice.scale(0.3, of_kind(3, genes=1, imaging=1.2)),
    )

    pushed = dice.chance(0.5)
    perturbed = dice.maybe(
        of_kind(0.15, linear=0, genes=0.95, imaging=0, basin=0, control=0.3),
        of_kind(dice.scale(1, 30), genes=dice.uniform(0.8, 2.2), control=dice.scale(0.3, 3)),
    )
    return Inputs(
        noise,
        jnp.exp(-1 / (STEPS * lifetime + 1e-9)),
        amplitude,
        strength * loadings,
        dice.maybe(
            of_kind(0.3, basin=0.6), dice.uniform(0, STEPS * dice.scale(1, of_kind(5, basin=15)), nodes)
        ).astype(int),
        dice.chance(of_kind(0.3, linear=0.5, basin=0)),
        dice.maybe(
            of_kind(0.28, linear=0.12, genes=0, imaging=0, basin=0.9, control=0), dice.uniform(0.3, 1.2)
        ),
        jnp.exp(-1 / (STEPS * dice.scale(3, 150))),
        dice.maybe(
            of_kind(0.22, linear=0.1, genes=0.03, imaging=0, basin=0.15, control=0.05),
            dice.scale(0.3, 5) * dice.spread(3, nodes),
        ),
        STEPS * dice.scale(6, 400),
        dice.normal(nodes) * dice.uniform() ** 2,
        dice.choice([3, 2, 1, 1]),
        perturbed * pushed,
        perturbed * ~pushed,
    )


def drive(
    key: Array, inputs: Inputs, dynamics: Dynamics, shape: tuple[int, int, int], start: int
) -> tuple[Array, Array, Array]:
    """What acts on the states, what acts on the sensors, and uniform luck, each ``(step, trajectory, node)``.

    The recording begins at the step ``start``.
    """
    (steps, trajectories, nodes), time = shape, jnp.arange(shape[0])
    normal_key, uniform_key, run_key = jax.random.split(key, 3)
    normal = jax.random.normal(normal_key, (steps, trajectories, len(inputs.smoothness) + 1))
    luck = jax.random.uniform(uniform_key, (steps, trajectories, len(inputs.smoothness)), minval=1e-6)
    loudness = jnp.exp(inputs.volatility * _wander(normal[..., -1:], inputs.calm))
    sources = _wander(
        loudness * _noise(inputs.noise, normal[..., :-1], luck, dynamics.stride), inputs.smoothness
    )
    hidden = jnp.take_along_axis(
        sources[..., nodes:] @ inputs.loadings,
        ((time[:, None] - inputs.driver_delays) % steps)[:, None],
        axis=0,
    )

    def unit_gain(smoothness: Array) -> Array:
        """What gives a node unit variance under an input that is this smooth."""
        overlap = smoothness**dynamics.stride * dynamics.memory
        return jnp.sqrt((1 - dynamics.memory**2) * (1 - overlap) / (1 + overlap))

    dice = Dice(run_key, trajectories * (2 * nodes + 1))
    angle = (
        2 * jnp.pi * time[:, None, None] / inputs.period
        + inputs.phases
        + dice.uniform(0, 7, (trajectories, 1))
    )
    sine = jnp.sin(angle)
    season = inputs.season * pick(
        inputs.waveform, sine, 2 * jnp.maximum(sine, 0), angle / jnp.pi % 2, jnp.sign(sine)
    )
    size, chosen = dice.normal((trajectories, nodes)), dice.chance(0.35, (trajectories, nodes))
    early = ((time >= start) & (2 * time < start + steps))[:, None, None]
    pushes = (1 - dynamics.memory) * (season + inputs.perturbation * early * size * chosen)
    pushes += inputs.kick * size * (time == start)[:, None, None]
    pushes += inputs.amplitude * unit_gain(inputs.smoothness[:nodes]) * sources[..., :nodes]
    pushes += ~inputs.on_sensors * unit_gain(inputs.smoothness[nodes:].mean()) * hidden
    own_luck = 1e3 * luck[..., :nodes] % 1
    return jnp.where(dynamics.event_rate > 0, hidden, pushes), inputs.on_sensors * hidden, own_luck


def _noise(noise: Noise, normal: Array, luck: Array, stride: Array) -> Array:
    """Each kind has about unit variance."""
    event, size = luck < noise.rate, luck / noise.rate
    acts = (jnp.arange(len(luck)) % stride == 0)[:, None, None]
    level = jnp.where(
        noise.kind == NOISES.index("on-off"), 2.2 * (size < 0.05 + 0.4 * noise.shape**2), normal
    )
    held = jax.lax.scan(lambda old, new: (jnp.where(*new, old),) * 2, 0 * level[0], (event & acts, level))[1]
    log_luck = jnp.log(luck)
    bursts = event * (jnp.log(noise.rate) - log_luck) * jax.lax.rsqrt(2 * noise.rate)
    return pick(
        noise.kind,
        normal,
        0.6 * normal * jnp.exp(-0.4 * noise.shape * log_luck),
        0.7 * jnp.expm1(noise.shape * normal) / noise.shape,
        bursts + noise.background * normal,
        0.5 * held + noise.background * normal,
        0.5 * held,
    )


def _wander(noise: Array, memory: Array) -> Array:
    """An autoregression that keeps the variance of its noise."""
    return low_pass(noise, memory) * jnp.sqrt((1 + memory) / (1 - memory))
