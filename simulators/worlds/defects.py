"""What happens to a recording after the sensors: processing, faults and losses."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from simulators.worlds.dice import Dice
from simulators.worlds.kinds import by_kind


class Defects(NamedTuple):
    """Lengths are in frames, and 1 does nothing. A stretch is a start and an end, as shares of a run.

    Attributes:
        mixing: ``[node, sensor]``: what each sensor picks up, by crosstalk or a subtracted mean.
        loud_runs: The deviation of the logarithm of each run's loudness.
        loud_stretch: Where all nodes are louder.
        loudness: By what factor.
        summed: Whether each value is the sum of all so far.
        windows: Of rolling means, one after another.
        interval: Per node: it is measured only this often.
        interpolated: Whether the frames between are filled by lines, and not by the last value.
        stuck: ``(2, node)``: where each sensor repeats one value.
        outages: ``(2, outage)``: where all nodes are logged as a value far below their usual ones.
        wild: The share of values that are wildly wrong.
        missing: Per node: the share of values that are NaN.
    """

    mixing: Array
    loud_runs: Array
    loud_stretch: Array
    loudness: Array
    summed: Array
    windows: Array
    interval: Array
    interpolated: Array
    stuck: Array
    outages: Array
    wild: Array
    missing: Array


def draw_defects(dice: Dice, nodes: int, kind: Array) -> Defects:
    of_kind = partial(by_kind, kind)
    prone = of_kind(1, linear=0.8, genes=0.1, imaging=0.05, basin=0.3, control=0.2, flow=0.3, field=0.3)

    def stretches(probability: Array, lengths: Array) -> Array:
        start = dice.uniform(shape=lengths.shape)
        return jnp.stack([start, start + dice.maybe(probability, lengths)])

    def some_nodes() -> Array:
        return dice.chance(dice.uniform(0.1, 1.8), nodes)

    leaks = dice.scale(0.05, 0.4) * dice.chance(dice.uniform(0.5, 1.5) / nodes, (nodes, nodes))
    mixing = dice.maybe(0.05 * prone, leaks) - dice.maybe(0.04 * prone * (nodes > 3), 1 / nodes)
    return Defects(
        jnp.eye(nodes) + mixing,
        dice.maybe(0.2 * prone, dice.uniform(0.2, 0.8)),
        stretches(0.06 * prone, dice.scale(0.03, 0.4)),
        dice.scale(2, 6),
        dice.chance(0.07 * prone),
        1
        + dice.maybe(
            0.1 * prone, dice.scale(1, 9) * dice.chance(jnp.array([1, 0.5, 0.5, 0.5, 0.3]), 5)
        ).astype(int),
        1 + dice.maybe(0.07 * prone, dice.scale(1, 8) * some_nodes()).astype(int),
        dice.chance(0.5),
        stretches(0.07 * prone, dice.scale(0.02, 0.4, nodes) * some_nodes()),
        stretches(0.04 * prone, dice.scale(0.002, 0.03) * dice.chance(0.7, 4)),
        dice.maybe(0.06 * prone, dice.scale(3e-4, 1e-2)),
        dice.maybe(0.06 * prone, jnp.minimum(dice.scale(0.002, 0.15) * dice.spread(20, nodes), 0.8)),
    )


def spoil(key: Array, defects: Defects, values: Array) -> Array:
    """Both the values and the result are ``(frame, trajectory, node)``."""
    frames, trajectories, _ = values.shape
    run_key, luck_key = jax.random.split(key)
    frame = jnp.arange(frames)[:, None]

    def within(stretch: Array) -> Array:
        return (frame >= frames * stretch[0]) & (frame < frames * stretch[1])

    def at(series: Array, times: Array) -> Array:
        return jnp.take_along_axis(series, jnp.clip(times, 0, frames - 1)[:, None], axis=0)

    values = (
        values @ defects.mixing * jnp.exp(defects.loud_runs * jax.random.normal(run_key, (trajectories, 1)))
    )
    values *= jnp.where(within(defects.loud_stretch), defects.loudness, 1)[:, None]

    def running_sum(series: Array) -> Array:
        return (series - series.mean(axis=(0, 1))).cumsum(axis=0)

    def rolled(series: Array, window: Array) -> tuple[Array, None]:
        sums = running_sum(series)
        mean = (sums - at(sums, frame - window) * (frame >= window)[:, None]) / window
        return jnp.where(window > 1, mean, series), None

    values = jax.lax.scan(rolled, jnp.where(defects.summed, running_sum(values), values), defects.windows)[0]

    last, since = frame - frame % defects.interval, frame % defects.interval / defects.interval
    values = at(values, last) + (defects.interpolated * since)[:, None] * (
        at(values, last + defects.interval) - at(values, last)
    )
    values = at(values, jnp.where(within(defects.stuck), (frames * defects.stuck[0]).astype(int), frame))

    deviation, luck = values.std(axis=(0, 1)), jax.random.uniform(luck_key, values.shape)
    values = jnp.where(
        within(defects.outages).any(axis=1)[:, None, None], -2 * defects.loudness * deviation, values
    )
    values += (luck > 1 - defects.wild) * deviation * 3 * defects.loudness * (1e5 * luck % 2 - 0.7)
    return jnp.where(luck < defects.missing, jnp.nan, values)
