"""A machine's on-off signals: each follows a gate of its parents, after a delay and some hesitation."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from simulators.worlds.dice import Dice
from simulators.worlds.dynamics import longest_delay
from simulators.worlds.graphs import draw_graph
from simulators.worlds.kinds import STEPS

# Switches that are not recorded, and that several nodes may obey.
HIDDEN = 2


class Circuit(NamedTuple):
    """Every node also has a switch of its own, which is not recorded. Times are in steps.

    Attributes:
        graph: ``[source, target]``.
        wiring: ``(input, node)``: 1, or -1 if negated, or 0. Inputs are the nodes, their switches, and the
            hidden ones.
        needs_all: Whether a node's gate is an AND, and not an OR.
        delays: How late each node reads its inputs.
        readiness: The chance per step that it follows its gate.
        flips: ``(2, switch)``: the chance per step of turning on, and of turning off.
    """

    graph: Array
    wiring: Array
    needs_all: Array
    delays: Array
    readiness: Array
    flips: Array


def draw_circuit(key: Array, nodes: int, frames: int) -> Circuit:
    dice = Dice(key, 10 * nodes**2 + 40 * nodes + 100)
    graph = draw_graph(dice, nodes, jnp.asarray(0))[0]
    obeys = dice.chance(dice.maybe(0.5, dice.uniform(0, 0.5)), (HIDDEN, nodes)) & ~graph.any(axis=0)
    switched = ~(graph.any(axis=0) | obeys.any(axis=0)) | dice.chance(dice.uniform(), nodes)
    wired = jnp.concatenate([graph, jnp.diag(switched), obeys])
    rates = dice.scale(0.5 / frames, 0.03) * dice.spread(4, (2, nodes + HIDDEN))
    return Circuit(
        graph,
        wired * jnp.where(dice.chance(dice.uniform(0, 0.5), wired.shape), -1, 1),
        dice.chance(0.5, nodes),
        1 + (dice.scale(1, STEPS * longest_delay(frames) - 1) * dice.uniform(shape=nodes) ** 2).astype(int),
        jnp.minimum(dice.scale(0.1, 3) * dice.spread(3, nodes), 1),
        rates,
    )


def simulate_circuit(key: Array, circuit: Circuit, trajectories: int, frames: int) -> Array:
    """``(trajectory, time, node, 1)`` zeros and ones. ``frames`` is as in ``draw_circuit``."""
    nodes, length = len(circuit.graph), STEPS * longest_delay(frames)
    luck = jax.random.uniform(key, (STEPS * frames + length, trajectories, len(circuit.wiring)))
    needed = jnp.where(circuit.needs_all, jnp.abs(circuit.wiring).sum(axis=0), 1)

    def step(carry: tuple[Array, Array], given: tuple[Array, Array]) -> tuple[tuple[Array, Array], Array]:
        (gates, state), (time, luck) = carry, given
        agreeing = jnp.where(state[..., None], circuit.wiring > 0, circuit.wiring < 0).sum(axis=1)
        gates = gates.at[time % length].set(agreeing >= needed)
        due = gates[(time + 1 - circuit.delays) % length, :, jnp.arange(nodes)].T
        signals = jnp.where(luck[:, :nodes] < circuit.readiness, due, state[:, :nodes])
        switches = state[:, nodes:] ^ (
            luck[:, nodes:] < jnp.where(state[:, nodes:], circuit.flips[1], circuit.flips[0])
        )
        return (gates, jnp.hstack([signals, switches])), signals

    start = jnp.zeros((length, trajectories, nodes), bool), luck[-1] < 0.5
    signals = jax.lax.scan(step, start, (jnp.arange(len(luck)), luck))[1]
    return 1.0 * signals[length::STEPS].swapaxes(0, 1)[..., None]
