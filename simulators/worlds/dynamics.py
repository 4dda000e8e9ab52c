"""How a world's nodes act on each other: leaky units with delayed, perhaps nonlinear couplings."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from simulators.worlds.dice import Dice, pick
from simulators.worlds.kinds import STEPS, by_kind

# Parents per node whose edges have delays and shapes of their own. Any further ones act linearly in one step.
SLOTS = 4
LONGEST_DELAY = 44
BOUND = 300.0
SHAPES = ("linear", "saturating", "rectified", "even", "switch-like", "times the target's own state")


class Dynamics(NamedTuple):
    """Times are in steps, of which a frame has ``STEPS``.

    Attributes:
        stride: The state changes only once in this many steps. At ``STEPS``, time is discrete.
        memory: The share of its value that each node keeps.
        inertia: The share of its last change that it repeats.
        parents: ``(node, slot)``, like the next four.
        gains: Zero for an empty slot.
        delays: At least ``stride``.
        shapes: An index into ``SHAPES``.
        thresholds: Added to the parent before a shape is applied.
        plain: ``[source, target]`` gains of the edges that have no slot.
        at_once: The matrix by which a change spreads along the edges that act within a step.
        event_rate: If positive, nodes emit events at this rate, and a parent's event raises it.
    """

    stride: Array
    memory: Array
    inertia: Array
    parents: Array
    gains: Array
    delays: Array
    shapes: Array
    thresholds: Array
    plain: Array
    at_once: Array
    event_rate: Array


def draw_dynamics(dice: Dice, graph: Array, frames: int, kind: Array) -> Dynamics:
    of_kind, nodes = partial(by_kind, kind), len(graph)
    slots = (nodes, min(SLOTS, nodes - 1))
    events = dice.chance(of_kind(0.13, linear=0, genes=0, imaging=0, basin=0, control=0, flow=0, field=0))
    stride = of_kind(pick(dice.choice([0.5, 0.15, 0.35]), 1, 2, STEPS), linear=STEPS, genes=1, imaging=1)

    lifetime = of_kind(
        dice.scale(0.1, 30) * dice.spread(4, nodes),
        linear=dice.scale(0.15, 5) * dice.spread(2.5, nodes),
        genes=dice.scale(0.6, 6) * dice.spread(2, nodes),
        imaging=dice.scale(0.03, 0.6) * dice.spread(1.3, nodes),
        basin=dice.scale(0.5, 40) * dice.spread(3, nodes),
        flow=dice.scale(0.03, 1) * dice.spread(3, nodes),
        field=dice.scale(0.3, 10) * dice.spread(2, nodes),
        control=jnp.where(dice.chance(0.35), 0.01, dice.scale(0.5, 120)) * dice.spread(2.5, nodes),
    )
    controlled = dice.chance(
        of_kind(0.08, linear=0, genes=0, imaging=0, basin=0, flow=0, field=0, control=0.9)
    ) & ~graph.any(axis=0)
    memory = jnp.where(events | controlled, 0, jnp.exp(-stride / (STEPS * lifetime)))
    inertia = dice.maybe(
        of_kind(0.2, imaging=0, basin=0.3), dice.uniform(0, 0.9) * dice.uniform(0.5, 1, nodes) * memory
    )

    longest = of_kind(
        pick(dice.choice([0.55, 0.3, 0.15]), 0, dice.scale(1, 5), dice.scale(5, LONGEST_DELAY)),
        genes=dice.uniform(0, 1.2),
        imaging=0,
        field=dice.maybe(0.3, dice.scale(0.5, 3)),
        basin=dice.maybe(0.8, dice.scale(0.5, LONGEST_DELAY)),
    )
    longest = jnp.minimum(longest, longest_delay(frames) - 1)
    delays = stride * (1 + (dice.uniform(shape=slots) * (longest * STEPS / stride + 0.5)).astype(int))
    delays = jnp.minimum(delays, STEPS * longest_delay(frames))

    bent = dice.chance(of_kind(0.3, linear=0.15, genes=0.8, imaging=0, basin=0, flow=0)) & ~events
    liking = of_kind(
        jnp.array([1, 1.5, 1, 1.5, 1, 0.8]),
        linear=jnp.array([1, 1, 0.5, 4, 0.5, 0.5]),
        genes=jnp.array([1, 2.5, 0.7, 0.1, 1, 0.3]),
    )
    shapes = bent * dice.choice(jnp.log(dice.uniform(shape=6)) ** 2 * liking, slots)
    negative = (
        dice.maybe(
            of_kind(0.55, linear=0.8, genes=0.9, imaging=0.4, basin=0, flow=0.1, field=0),
            dice.uniform(0, 0.55),
        )
        * ~events
    )
    size = of_kind(
        dice.scale(0.25, 1.3),
        linear=dice.scale(0.2, 0.8),
        control=dice.uniform(0.5, 1.1),
        imaging=dice.scale(0.25, 0.7),
        basin=dice.uniform(0.5, 1),
        flow=dice.uniform(0.3, 1.1),
    )
    variety = of_kind(
        dice.spread(2.2, graph.shape),
        linear=dice.spread(3, graph.shape),
        imaging=dice.spread(1.6, graph.shape),
    )
    gains = graph * size * variety * jnp.where(dice.chance(negative, graph.shape), -1, 1)
    gains *= jnp.where(bent, dice.scale(1, 2.5), 1) / of_kind(
        1, basin=jnp.sqrt(jnp.maximum(graph.sum(axis=0), 1))
    )

    parents = jnp.argsort(~graph.T, axis=1, stable=True)[:, : slots[1]]
    slotted = parents, jnp.arange(nodes)[:, None]
    unbounded = graph.at[slotted].set((shapes == 0) | (shapes == 2) | (shapes == 5))
    radius = spectral_radius(jnp.abs(gains) * unbounded)
    gains *= jnp.minimum(1, dice.uniform(0.6, 0.97) / (radius + 1e-9))
    # Without a cycle, a slow node may also integrate its parents, and not only follow them.
    eager = dice.maybe(
        of_kind(0.4, linear=0.8, basin=0) * (radius < 1e-3), dice.uniform(0, of_kind(0.4, linear=0.7))
    )

    share = pick(dice.choice([0.8, 0.1, 0.1]), 0, dice.uniform(), 1)
    share = of_kind(
        share,
        linear=dice.maybe(0.12, dice.uniform()),
        genes=0,
        imaging=dice.maybe(0.4, 1),
        basin=0,
        flow=dice.uniform(0.7, 2),
    )
    sudden = dice.chance(share * ~events * ~bent, graph.shape)
    lasting = gains * ~sudden * (1 - memory) ** (1 - eager) * jnp.where(events, dice.scale(0.03, 1.5), 1)
    return Dynamics(
        stride,
        memory,
        inertia,
        parents,
        lasting[slotted],
        delays,
        shapes,
        0.5 * dice.normal(slots),
        lasting.at[slotted].set(0),
        all_paths(gains * sudden),
        events * dice.scale(0.001, 0.08) * dice.spread(3, nodes),
    )


def evolve(dynamics: Dynamics, drive: Array, luck: Array, frames: int) -> Array:
    """The states under a ``(step, trajectory, node)`` drive. ``luck`` is uniform, and decides the events."""
    length = STEPS * longest_delay(frames)
    emits = dynamics.event_rate > 0

    def step(carry: tuple[Array, Array, Array], given: tuple[Array, Array, Array]) -> tuple[tuple, Array]:
        (history, state, change), (time, push, chance) = carry, given
        parent = jnp.moveaxis(history[(time - dynamics.delays) % length, :, dynamics.parents], -1, 0)
        pull = jnp.sum(dynamics.gains * _shaped(dynamics, parent, state), axis=-1) + state @ dynamics.plain
        proposal = dynamics.memory * state + dynamics.inertia * change + (pull + push) @ dynamics.at_once
        event = chance < dynamics.event_rate * jnp.exp(push.clip(max=4)) + pull
        acts = time % dynamics.stride == 0
        new = jnp.where(acts, jnp.where(emits, event, proposal.clip(-BOUND, BOUND)), state)
        return (history.at[time % length].set(new), new, jnp.where(acts, new - state, change)), new

    rest = jnp.zeros_like(drive[0])
    start = jnp.zeros((length, *rest.shape), drive.dtype), rest, rest
    return jax.lax.scan(step, start, (jnp.arange(len(drive)), drive, luck))[1]


def _shaped(dynamics: Dynamics, parent: Array, own: Array) -> Array:
    def squashed(values: Array) -> Array:
        return values * jax.lax.rsqrt(1 + values**2)

    shifted = parent + dynamics.thresholds
    even, modulated = (
        2 * squashed(parent**2 / 2) - 0.6,
        parent * squashed(own[..., None] + dynamics.thresholds),
    )
    return pick(
        dynamics.shapes,
        parent,
        squashed(shifted),
        jnp.maximum(shifted, 0),
        even,
        squashed(4 * shifted),
        modulated,
    )


def longest_delay(frames: int) -> int:
    return max(2, min(LONGEST_DELAY, frames // 8))


def spectral_radius(matrix: Array) -> Array:
    """Of a matrix that is not negative, from the size of its 128th power."""
    log_size = jnp.zeros(())
    for squarings in range(8):
        size = matrix.sum() + 1e-30
        log_size += jnp.log(size) / 2**squarings
        matrix = (matrix / size) @ (matrix / size)
    return jnp.where(size > 1e-29, jnp.exp(log_size), 0)


def all_paths(gains: Array, doublings: int = 6) -> Array:
    """I + G + G^2 + ..., to ``2**doublings`` terms."""
    total = jnp.eye(len(gains))
    for _ in range(doublings):
        total, gains = total + total @ gains, gains @ gains
    return total


def low_pass(series: Array, memory: Array) -> Array:
    """An exponential moving average along the first axis."""
    return jax.lax.scan(lambda mean, new: (memory * mean + (1 - memory) * new,) * 2, 0 * series[0], series)[1]
