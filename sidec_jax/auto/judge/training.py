"""On the host: from a seed to the judge's weights."""

import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array
from joblib import Parallel, delayed

from sidec_jax.auto.judge.examples import Example, examples
from sidec_jax.auto.judge.inputs import NAMES, SUMMARISED, Stacked, pair_inputs, summarise
from sidec_jax.auto.judge.network import Judge
from sidec_jax.auto.judge.ruling import Weights, as_odds, network_inputs
from sidec_jax.auto.judge.sources import SOURCES, Source
from sidec_jax.auto.knowledge import Told, draw_knowledge, pair_states
from sidec_jax.auto.views.names import GROUPS
from sidec_jax.host.files import staged
from sidec_jax.terminal import Report, silent, use_compilation_cache
from sidec_jax.training.loop import TrainState, start_training, train_step
from sidec_jax.training.stages import flatten

WORLDS, STEPS = sum(source.examples for source in SOURCES), 56_000
PAIRS_PER_STEP, MOST_WORLDS_PER_STEP = 3000, 40
LEARNING_RATE, WEIGHT_DECAY = 6e-3, 0.03
# How often each group of views is hidden, as a plan for wide data or a user's choice may leave it out.
HIDDEN = {"same_step": 0.03, "nonlinear": 0.02, "delays": 0.05, "surprises": 0.06, "broad": 0.03}
# Exact inputs would let the network recognise a world and recall its graph. The jitter is in deviations.
INPUT_DROPOUT, JITTER = 0.04, 0.15
# The weights of the loss without the surroundings, and of the loss on the limits.
ALONE, DIAGNOSIS = 0.25, 0.05
# How often the judge is given each kind of knowledge that a user may have.
TOLD = 0.1
UNSEEN_SHARE, SOURCES_PER_CACHE = 2e-4, 10


def make_examples(
    seed: int, worlds: int = WORLDS, sources: Sequence[Source] = SOURCES, report: Report = silent
) -> dict[int, Example]:
    """About ``worlds`` examples, stacked by their number of nodes. Every core makes some."""
    total, by_nodes = sum(source.examples for source in sources), defaultdict(list)
    for place, source in enumerate(sources):
        by_nodes[source.size.nodes].append(
            (source, max(1, round(worlds * source.examples / total)), (seed, place))
        )
    # A process takes all sources of one size, since they share their compiled programs.
    jobs = Parallel(min(len(by_nodes), os.cpu_count() or 1), return_as="generator_unordered")
    found = {}
    for made in jobs(delayed(_stacked)(by_nodes[nodes]) for nodes in sorted(by_nodes, reverse=True)):
        found[made.graph.shape[1]] = made
        report("Simulating", len(found) / len(by_nodes))
    return dict(sorted(found.items()))


def _stacked(tasks: list[tuple[Source, int, Any]]) -> Example:
    use_compilation_cache()
    made: list[Example] = []
    with jax.default_device(jax.devices("cpu")[0]):  # the many small programs gain nothing from a GPU
        for done, task in enumerate(tasks):
            if done % SOURCES_PER_CACHE == 0:
                jax.clear_caches()  # compiled programs hold memory maps, of which a process has only so many
            made += examples(*task) * task[0].repeats
    return jax.tree.map(lambda *parts: np.stack(parts), *made)


def train(seed: int, data: dict[int, Example], steps: int = STEPS, report: Report = silent) -> Weights:
    """Muon on the cross-entropy. A step takes worlds of one size, with about ``PAIRS_PER_STEP`` pairs."""
    init_key, key = jax.random.split(jax.random.key(seed))
    weights, sample = _describe(data)
    schedule = optax.warmup_cosine_decay_schedule(0, LEARNING_RATE, steps // 50, steps)
    muon = optax.contrib.muon(
        schedule, weight_decay=WEIGHT_DECAY, consistent_rms=0.2, muon_weight_dimension_numbers=_kernels
    )
    optimiser = optax.chain(optax.clip_by_global_norm(1), muon)
    state = start_training(
        jax.jit(Judge().init)(
            init_key, *network_inputs(weights, sample, summarise(sample), Told.nothing(len(sample.pairs)))
        ),
        optimiser,
    )

    def loss(params: Any, key: Array, batch: Example) -> tuple[Array, Array]:
        losses = jax.vmap(world_loss, (None, 0, 0))(
            weights._replace(params=params), jax.random.split(key, len(batch.graph)), batch
        )
        return losses.sum() / len(losses) ** 0.5, losses.mean()

    @jax.jit(static_argnames="size")
    def step(state: TrainState, worlds: Example, size: int) -> tuple[TrainState, Array]:
        return train_step(key, state, worlds, size, loss, optimiser)

    sizes = {nodes: int(np.clip(PAIRS_PER_STEP // nodes**2, 1, MOST_WORLDS_PER_STEP)) for nodes in data}
    # A world is drawn less often the more it costs, but far less than in proportion.
    turns = np.array([len(data[nodes].graph) / size / (nodes + 10) for nodes, size in sizes.items()])
    data = jax.device_put(data)
    for done, nodes in enumerate(
        np.random.default_rng(seed).choice(list(data), steps, p=turns / turns.sum())
    ):
        state, _ = step(state, data[nodes], sizes[nodes])
        if done % 100 == 0:
            report("Training the judge", round(int(state.step) / steps, 2))
    return weights._replace(params=jax.device_get(state.params))


def _kernels(params: Any) -> Any:
    """Muon would go by the number of axes, and the layers' parameters are stacked along one more."""
    matrix = optax.contrib.MuonDimensionNumbers(-2, -1)
    return jax.tree.map_with_path(lambda path, _: matrix if path[-1].key == "kernel" else None, params)


def world_loss(weights: Weights, key: Array, example: Example) -> Array:
    """A world counts about in proportion to its nodes, and not to its pairs."""
    hiding_key, dropout_key, node_key, whole_key, told_key = jax.random.split(key, 5)
    told = draw_knowledge(told_key, example.graph, TOLD)
    hidden = jax.random.bernoulli(hiding_key, np.array(list(HIDDEN.values()), np.float32))
    absent = (hidden[:, None] & np.array([np.isin(NAMES, GROUPS[group]) for group in HIDDEN])).any(axis=0)
    views = _single(example.views).without(absent)
    pairs, nodes, whole, real = network_inputs(weights, views, summarise(views), told)
    kept = jax.random.bernoulli(dropout_key, 1 - INPUT_DROPOUT, pairs.shape[-1:]) / (1 - INPUT_DROPOUT)
    kept = kept.at[-2:].set(1)
    nodes += JITTER * jax.random.normal(node_key, nodes.shape, nodes.dtype)
    whole += JITTER * jax.random.normal(whole_key, whole.shape, whole.dtype)
    outputs: Any = Judge().apply(weights.params, pairs * kept, nodes, whole, real)
    diagnosis = optax.sigmoid_binary_cross_entropy(outputs[2], example.limits).sum()
    return (
        _surprise(outputs[0], example.graph, told)
        + ALONE * _surprise(outputs[1], example.graph, told)
        + DIAGNOSIS * diagnosis
    )


def _surprise(logits: Array, graph: Array, told: Told) -> Array:
    """The cross-entropy over a pair's four states: no edge, one way, the other, and both."""
    states = jax.nn.log_softmax(jnp.stack(pair_states(*as_odds(logits, len(graph)), told)), axis=0)
    true = jax.nn.one_hot(graph + 2 * graph.T, 4, axis=0, dtype=states.dtype)
    return -jnp.triu(jnp.sum(true * states, axis=0), 1).sum() / (len(graph) + 4)


def _single(views: Stacked) -> Stacked:
    return views._replace(pairs=views.pairs.astype(np.float32))


def _describe(data: dict[int, Example]) -> tuple[Weights, Stacked]:
    """Weights without parameters, which hold the inputs' scales and ranges; and one world's views."""

    @jax.jit
    def inputs(worlds: Stacked) -> dict[str, Array]:
        def of_one(views: Stacked) -> dict[str, Array]:
            summary = summarise(views := _single(views))
            pair = pair_inputs(views.pairs[0, 1], summary.strongest[1], summary)
            return {"pairs": pair, "nodes": summary.nodes[0], "whole": summary.whole}

        return jax.lax.map(of_one, worlds)

    parts = [inputs(example.views) for example in data.values()]
    found = {kind: np.concatenate([part[kind] for part in parts]) for kind in parts[0]}
    present = np.concatenate([example.views.present for example in data.values()])[
        :, list(map(NAMES.index, SUMMARISED))
    ]
    entries = np.where(present | ~present.any(axis=0), found["whole"][:, : len(SUMMARISED)], np.nan)
    weights = Weights(
        None,
        {kind: values.mean(axis=0) for kind, values in found.items()},
        {kind: values.std(axis=0) + 0.05 for kind, values in found.items()},
        np.nanquantile(entries, [UNSEEN_SHARE, 1 - UNSEEN_SHARE], axis=0).astype(np.float32),
    )
    return weights, _single(jax.tree.map(lambda part: part[0], next(iter(data.values())).views))


def save_weights(weights: Weights, path: Path) -> None:
    arrays: dict[str, Any] = flatten(weights._asdict())
    with staged(path.parent) as scratch, (scratch / path.name).open("wb") as file:
        np.savez_compressed(file, **arrays)
