"""Species that eat, crowd or help each other: Lotka-Volterra growth under random weather."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from simulators.worlds.dice import Dice
from simulators.worlds.graphs import draw_graph
from simulators.worlds.kinds import STEPS

# Logarithms of an abundance. A species at the lower bound has died out.
FEWEST, MOST = -60.0, 4.0


class Ecosystem(NamedTuple):
    """Per step, log n changes by ``growth + n @ interactions`` and by the weather.

    Attributes:
        graph: ``[source, target]``, like ``interactions``, whose diagonal is each species' own crowding.
        weather: ``(2, node)``: the deviations of each species' own luck, and of one that all share.
        upset: The deviation of log n at the start.
        error: The deviation of the logarithm of a count's error.
        logged: Whether logarithms are recorded.
    """

    graph: Array
    growth: Array
    interactions: Array
    weather: Array
    upset: Array
    error: Array
    logged: Array


def draw_ecosystem(key: Array, nodes: int) -> Ecosystem:
    dice = Dice(key, 8 * nodes**2 + 30 * nodes + 100)
    edges = draw_graph(dice, nodes, jnp.asarray(0))[0]
    graph = edges | (edges.T & dice.chance(0.7))
    rank = dice.uniform(shape=nodes)
    sign = jnp.where(
        dice.chance(0.7), jnp.sign(rank - rank[:, None]), jnp.sign(dice.uniform(-1, 0.4, graph.shape))
    )
    pace = dice.scale(0.02, 1.5) * dice.spread(2, nodes) / STEPS
    gains = graph * sign * dice.scale(0.3, 3) * dice.spread(2, graph.shape) - jnp.eye(nodes)
    # Without the random part, every species would be at rest at an abundance of 1.
    growth = dice.maybe(0.6, dice.scale(0.3, 2)) * dice.normal(nodes) - gains.sum(axis=0)
    luck = dice.scale(0.05, 0.6) * jnp.sqrt(pace)
    return Ecosystem(
        graph,
        pace * growth,
        pace * gains,
        jnp.stack([luck, dice.maybe(0.3, dice.uniform(0.3, 1.5)) * luck]),
        dice.scale(0.1, 1.5),
        dice.maybe(0.5, dice.scale(0.01, 0.3)),
        dice.chance(0.2),
    )


@jax.default_matmul_precision("highest")
def simulate_ecosystem(key: Array, system: Ecosystem, trajectories: int, frames: int) -> Array:
    """``(trajectory, time, node, 1)`` abundances."""
    weather_key, count_key = jax.random.split(key)
    luck = jax.random.normal(weather_key, (STEPS * frames + 1, trajectories, len(system.graph) + 1))

    def step(logs: Array, luck: Array) -> tuple[Array, Array]:
        change = (system.growth + jnp.exp(logs) @ system.interactions).clip(-1, 1)
        weather = system.weather[0] * luck[:, 1:] + system.weather[1] * luck[:, :1]
        return (logs + change + weather).clip(FEWEST, MOST), logs

    logs = jax.lax.scan(step, system.upset * luck[0, :, 1:], luck[1:])[1][::STEPS]
    logs += system.error * jax.random.normal(count_key, logs.shape)
    return jnp.where(system.logged, logs, jnp.exp(logs)).swapaxes(0, 1)[..., None]
