"""From views to the odds of every edge, with the weights that the package holds."""

from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from sidec_jax.auto.judge.inputs import (
    MOST_NODES,
    NAMES,
    SUMMARISED,
    Stacked,
    Summary,
    pair_inputs,
    summarise,
)
from sidec_jax.auto.judge.network import Judge
from sidec_jax.auto.knowledge import Told
from sidec_jax.stats.batches import for_each_target
from sidec_jax.training.stages import unflatten

WEIGHTS = Path(__file__).with_name("weights.npz")
# Beyond this, each pair is judged on its own views and its nodes'.
MOST_NODES_AT_ONCE = 512
# What the user tells is rare, so it enters at this many deviations.
TOLD_SCALE = 3


class Weights(NamedTuple):
    """The network's parameters, and what the training inputs were like.

    Attributes:
        params: Of ``Judge``.
        centre: Each input's mean, under "pairs", "nodes" and "whole".
        spread: Its deviation, likewise.
        seen: ``(2, entry)``: the lowest and the highest of each entry of ``SUMMARISED``.
    """

    params: Any
    centre: dict[str, Any]
    spread: dict[str, Any]
    seen: Any

    def scaled(self, kind: str, inputs: Array) -> Array:
        return ((inputs - self.centre[kind]) / self.spread[kind]).astype(inputs.dtype)


class Ruling(NamedTuple):
    """Log odds against a pair having no edge at all.

    Attributes:
        one_way: Of an edge from source to target, and none back.
        both_ways: Of edges in both directions. Symmetric.
        chance: Of an edge between a random pair.
        limits: Not against no edge: the logits of ``LIMITS``.
        novelty: How far each entry of ``SUMMARISED`` lies outside what training saw, in deviations.
    """

    one_way: Array
    both_ways: Array
    chance: Array
    limits: Array
    novelty: Array


@cache
def packaged_weights() -> Weights:
    with np.load(WEIGHTS) as arrays:
        return Weights(**unflatten(arrays))


def network_inputs(
    weights: Weights, views: Stacked, summary: Summary, told: Told
) -> tuple[Array, Array, Array, Array]:
    pairs = pair_inputs(views.pairs, summary.strongest, summary)
    return (
        _with_knowledge(weights.scaled("pairs", pairs), told.inputs()),
        weights.scaled("nodes", summary.nodes),
        weights.scaled("whole", summary.whole),
        views.real,
    )


def _with_knowledge(inputs: Array, told: Array) -> Array:
    return jnp.concatenate([inputs, TOLD_SCALE * told.astype(inputs.dtype)], axis=-1)


def as_odds(logits: Array, nodes: Array | int) -> tuple[Array, Array]:
    """``one_way`` and ``both_ways``. Nodes have about as many edges in a large graph, so a pair has fewer.

    Misleading pairs thin out just as edges do. So nodes beyond the judge's experience add only pairs that
    look unrelated, and lower only the odds of the doubtful.
    """
    known = jnp.log(jnp.minimum(nodes, MOST_NODES))
    odds = jnp.stack([logits[..., 0], (logits[..., 1] + logits[..., 1].T) / 2]) - known
    one_way, both_ways = odds - (jnp.log(nodes) - known) * jax.nn.sigmoid(-odds)
    return one_way, both_ways


@jax.default_matmul_precision("highest")
def rule(weights: Weights, views: Stacked, told: Told) -> Ruling:
    summary, nodes = summarise(views), views.real.sum(dtype=views.whole.dtype)
    if len(views.pairs) <= MOST_NODES_AT_ONCE:
        logits = Judge().apply(weights.params, *network_inputs(weights, views, summary, told))[0]
    else:
        logits = _one_by_one(weights, views, summary, told)
    limits: Any = Judge().apply(weights.params, weights.scaled("whole", summary.whole), method="limits")

    entries, (low, high) = summary.whole[: len(SUMMARISED)], weights.seen
    excess = (
        jnp.maximum(jnp.maximum(low - entries, entries - high), 0)
        / weights.spread["whole"][: len(SUMMARISED)]
    )
    return Ruling(
        *as_odds(logits, nodes),
        -jnp.log(nodes),
        limits,
        excess * views.present[np.array(list(map(NAMES.index, SUMMARISED)))],
    )


def _one_by_one(weights: Weights, views: Stacked, summary: Summary, told: Told) -> Array:
    facts = told.inputs()
    nodes, whole = weights.scaled("nodes", summary.nodes), weights.scaled("whole", summary.whole)

    def row(source: Array) -> tuple[Any]:
        pairs = weights.scaled("pairs", pair_inputs(views.pairs[source], summary.strongest, summary))
        reverses = weights.scaled(
            "pairs", pair_inputs(views.pairs[:, source], summary.strongest[source], summary)
        )
        pairs, reverses = _with_knowledge(pairs, facts[source]), _with_knowledge(reverses, facts[:, source])
        logits = Judge().apply(
            weights.params, pairs[None], reverses[None], nodes[source, None], nodes, whole, method="alone"
        )
        return (logits[0],)

    return for_each_target(row, len(nodes), 4 * len(nodes) * len(weights.centre["pairs"]))[0]
