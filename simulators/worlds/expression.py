"""Genes whose proteins switch each other's transcription on or off, by Hill kinetics with molecular noise."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from simulators.worlds.dice import Dice
from simulators.worlds.graphs import draw_graph
from simulators.worlds.kinds import KINDS, STEPS

# Frames in which a cell settles before the recording starts.
BURN_IN = 12
MOST_REGULATORS = 6


class Cell(NamedTuple):
    """Amounts are shares of a gene's largest, and rates are per frame.

    Attributes:
        graph: ``[source, target]``.
        regulators: ``(slot, gene)``, like the next three. An empty slot has no effect.
        effects: By how much a regulator that is fully bound raises or lowers transcription.
        thresholds: The amount of its protein at which it is half bound.
        steepness: Its Hill coefficient.
        joint: Whether a gene's regulators act only all together, and not each for itself.
        basal: Each gene's transcription without regulators.
        turnover: ``(2, node)``: of its RNA and of its protein.
        noise: The size of molecular noise.
        pushed: The share of genes whose basal transcription is changed in the first half of a run.
        upset: The deviation of the logarithm of the amounts at a run's start.
        error: ``(2,)``: the deviations of a measurement's relative and of its absolute error.
    """

    graph: Array
    regulators: Array
    effects: Array
    thresholds: Array
    steepness: Array
    joint: Array
    basal: Array
    turnover: Array
    noise: Array
    pushed: Array
    upset: Array
    error: Array


def draw_cell(key: Array, nodes: int) -> Cell:
    dice = Dice(key, 8 * nodes**2 + 60 * nodes + 100)
    wanted = draw_graph(dice, nodes, jnp.asarray(KINDS.index("genes")))[0]
    graph = wanted & (wanted.cumsum(axis=0) <= MOST_REGULATORS)
    regulators = jnp.argsort(~graph, axis=0)[:MOST_REGULATORS]
    filled, slots = jnp.take_along_axis(graph, regulators, axis=0), regulators.shape
    effects = (
        filled * dice.uniform(0.3, 1, slots) * jnp.where(dice.chance(dice.uniform(0.15, 0.6), slots), -1, 1)
    )
    effects /= jnp.sqrt(jnp.maximum(graph.sum(axis=0), 1))
    # What is mostly repressed must be on by itself, or nothing would show.
    basal = jnp.where(graph.any(axis=0), 0.25 - 0.8 * effects.sum(axis=0), 0.5) + 0.2 * dice.normal(nodes)
    pushed = dice.maybe(0.8, dice.uniform(0.15, 0.6))
    return Cell(
        graph,
        regulators,
        effects,
        dice.uniform(0.03, 0.9, slots),
        1 + dice.scale(1, 5) * dice.uniform(shape=slots) ** 2 * 2,
        dice.chance(dice.uniform(0, 0.6), nodes),
        basal.clip(0.02, 1),
        dice.scale(0.25, 2.5) * dice.spread(2.5, (2, nodes)),
        dice.scale(0.015, 0.15),
        pushed,
        dice.maybe(jnp.where(pushed > 0, 0.15, 0.8), dice.uniform(0.3, 1.2)),
        jnp.stack([dice.scale(0.02, 0.25), dice.scale(0.004, 0.05)]),
    )


def transcription(cell: Cell, proteins: Array) -> Array:
    """What ``(trajectory, node)`` proteins add to each gene's basal transcription."""
    bound = jax.nn.sigmoid(
        cell.steepness * (jnp.log(proteins + 1e-9)[:, cell.regulators] - jnp.log(cell.thresholds))
    )
    each = jnp.sum(cell.effects * bound, axis=1)
    agreeing = jnp.where(cell.effects > 0, bound, 1 - bound).prod(axis=1, where=cell.effects != 0)
    together = jnp.abs(cell.effects).sum(axis=0) * agreeing + jnp.minimum(cell.effects, 0).sum(axis=0)
    return jnp.where(cell.joint, together, each)


def simulate_cell(key: Array, cell: Cell, trajectories: int, frames: int) -> Array:
    """``(trajectory, time, node, 1)`` measured amounts of RNA."""
    shape, start = (trajectories, len(cell.graph)), STEPS * BURN_IN
    run_key, noise_key, error_key = jax.random.split(key, 3)
    dice = Dice(run_key, 3 * trajectories * len(cell.graph))
    push = dice.chance(cell.pushed, shape) * (dice.uniform(shape=shape) - cell.basal)
    upset, kept = jnp.exp(cell.upset * dice.normal(shape)), jnp.exp(-cell.turnover / STEPS)[:, None]

    def step(amounts: Array, given: tuple[Array, Array]) -> tuple[Array, Array]:
        time, luck = given
        amounts *= jnp.where(time == start, upset, 1)
        pushing = (time >= start) & (time < start + STEPS * frames / 2)
        made = jnp.stack(
            [(cell.basal + pushing * push + transcription(cell, amounts[1])).clip(0, 1), amounts[0]]
        )
        spread = cell.noise * jnp.sqrt((made + amounts) * (1 - kept**2) / 2)
        return jnp.maximum(made + kept * (amounts - made) + spread * luck, 0), amounts[0]

    luck = jax.random.normal(noise_key, (start + STEPS * frames, 2, *shape))
    rna = jax.lax.scan(step, cell.basal + 0 * luck[0], (jnp.arange(len(luck)), luck))[1][start::STEPS]
    relative, absolute = cell.error[:, None, None, None] * jax.random.normal(error_key, (2, *rna.shape))
    return jnp.maximum(rna * jnp.exp(relative) + absolute, 0).swapaxes(0, 1)[..., None]
