"""The three things that get trained: a backbone, a prior network, or both at once.

A batch is a dictionary of arrays with one row per window: ``series``, and as needed ``embeddings`` and
``log_prior`` from a prior network, or ``labels``.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from sidec_jax.relational.backbone import Backbone, over_pairs
from sidec_jax.relational.encoders import PriorNetwork

Batch = dict[str, Any]
Variables = dict[str, Any]
TEMPERATURE = 0.5
CAUCHY_SCALE = 0.5
# A decoder errs alike for several frames running, so a window counts as at most this many.
# Counting every frame would drown the prior.
ERRORS_PER_WINDOW = 6
# But under a flat prior it takes every frame to set the types apart, until this share of training is done.
SEPARATED = 0.25
LEAST_LOG_PRIOR = float(np.log(1e-8))
WEIGHT_DECAY, ADAPTATION_RATE = 1e-6, 0.01


class Objective(Protocol):
    """Hashable, so that it can be a static argument."""

    def init(self, key: Array, batch: Batch, step: Array) -> Variables: ...

    def loss(self, variables: Variables, key: Array, batch: Batch, step: Array) -> tuple[Array, Any]:
        """Also returns the new batch statistics. ``batch["progress"]`` is the share of training done."""

    def validate(self, variables: Variables, batch: Batch, step: Array) -> Array:
        """An error per window."""


class Terms(NamedTuple):
    """The parts of a backbone's loss per node, the new batch statistics, and the edges behind them."""

    error: Array
    regulariser: Array
    statistics: Any
    logits: Array
    edges: Array


@dataclass(frozen=True)
class Reconstruction:
    """NRI's loss: the forecasts' error under sampled edges, plus the edges' divergence from their prior."""

    backbone: Backbone

    def init(self, key: Array, batch: Batch, step: Array) -> Variables:
        return {"batch_stats": {}, **self.backbone.init(key, batch["series"], step, batch.get("embeddings"))}

    def logits(self, variables: Variables, batch: Batch, step: Array) -> Any:
        return self.backbone.apply(
            variables, batch["series"], step, batch.get("embeddings"), False, method="edge_logits"
        )

    def predict(self, variables: Variables, series: Array, step: Array, observed: Any, edges: Array) -> Any:
        return self.backbone.apply(variables, series, step, observed, edges, method="predict")

    def loss(self, variables: Variables, key: Array, batch: Batch, step: Array) -> tuple[Array, Any]:
        terms = self.terms(variables, key, batch, step)
        return terms.error + terms.regulariser, terms.statistics

    def terms(self, variables: Variables, key: Array, batch: Batch, step: Array) -> Terms:
        dropout_key, edge_key, time_key = jax.random.split(key, 3)
        logits, updated = self.backbone.apply(
            variables,
            *(batch["series"], step, batch.get("embeddings"), True),
            method="edge_logits",
            mutable="batch_stats",
            rngs={"dropout": dropout_key},
        )
        error, regulariser, edges = self._given(logits, variables, edge_key, time_key, batch, step)
        return Terms(error, regulariser, updated["batch_stats"], logits, edges)

    def adapted(self, variables: Variables, batch: Batch, step: Array) -> Any:
        """ACD's test-time adaptation: the logits after Adam has refined them on the same loss."""
        logits, adam = self.logits(variables, batch, step), optax.adam(ADAPTATION_RATE)

        def loss(logits: Array, key: Array) -> Array:
            edge_key, time_key = jax.random.split(key)
            error, regulariser, _ = self._given(
                logits, variables, edge_key, time_key, batch | {"progress": 1.0}, step
            )
            return error + regulariser

        def refine(state: tuple[Any, Any], key: Array) -> tuple[tuple[Any, Any], None]:
            change, memory = adam.update(jax.grad(loss)(state[0], key), state[1])
            return (state[0] + change, memory), None

        keys = jax.random.split(jax.random.key(0), self.backbone.settings.adaptation)
        return jax.lax.scan(refine, (logits, adam.init(logits)), keys)[0][0]

    def revised(self, variables: Variables, batch: Batch, step: Array, progress: Any) -> Any:
        return self.backbone.revised(variables["batch_stats"], self.logits(variables, batch, step), progress)

    def _given(
        self, logits: Array, variables: Variables, edge_key: Array, time_key: Array, batch: Batch, step: Array
    ) -> tuple[Array, Array, Array]:
        series, settings = batch["series"], self.backbone.settings
        edges = jax.nn.softmax(
            (logits + jax.random.gumbel(edge_key, logits.shape, logits.dtype)) / TEMPERATURE
        )
        log_q = jax.nn.log_softmax(logits)
        log_prior = jnp.maximum(batch.get("log_prior", -np.log(settings.types)), LEAST_LOG_PRIOR)
        divergence = over_pairs(jnp.sum(jnp.exp(log_q) * (log_q - log_prior), axis=-1)).mean()
        error = self._training_error(variables, time_key, series, step, edges)
        if settings.variance is None:
            separated = "log_prior" in batch or batch["progress"] > SEPARATED
            error *= jnp.where(separated, min(1, ERRORS_PER_WINDOW / (series.shape[1] - 1)), 1)
        nodes = series.shape[2]
        return (
            error / nodes,
            settings.divergence * divergence / nodes + self.backbone.penalty(series, log_q),
            edges,
        )

    def validate(self, variables: Variables, batch: Batch, step: Array) -> Array:
        series, logits = batch["series"], self.logits(variables, batch, step)
        edges = jax.nn.one_hot(logits.argmax(axis=-1), logits.shape[-1], dtype=series.dtype)
        forecasts = self.predict(variables, series[:, :-1], step, np.ones(series.shape[1] - 1, bool), edges)
        return self._surprise(forecasts - series[:, 1:], step).sum(axis=1)

    def _training_error(
        self, variables: Variables, key: Array, series: Array, step: Array, edges: Array
    ) -> Array:
        """Scaled to a whole window, however few stretches of it are forecast."""
        settings, last = self.backbone.settings, series.shape[1] - 1
        length = last if settings.decoder == "rnn" else min(settings.rollout, last)
        if settings.decoder == "rnn" or settings.stretches is None:
            starts = jnp.arange(0, last, length)
        else:
            count = min(settings.stretches, last - length + 1)
            starts = jax.random.choice(key, last - length + 1, (count,), replace=False)
        frames = starts[:, None] + jnp.arange(length + 1)
        stretches = series[:, jnp.minimum(frames, last)].reshape(-1, length + 1, *series.shape[2:])
        observed = np.arange(length) <= max(0, length - settings.rollout + (settings.decoder == "rnn"))
        forecasts = self.predict(
            variables, stretches[:, :-1], step, observed, edges.repeat(len(starts), axis=0)
        )
        surprise = self._surprise(forecasts - stretches[:, 1:], step).reshape(len(series), -1, length)
        return last * surprise.mean(where=frames[:, 1:] <= last)

    def _surprise(self, errors: Array, step: Array) -> Array:
        """The negative log likelihood of each frame, up to a constant."""
        variance = self.backbone.settings.variance
        if variance is not None:
            return jnp.sum(errors**2, axis=(-2, -1)) / (2 * variance)
        relative = errors / (CAUCHY_SCALE * jnp.where(step > 0, step, 1))
        return jnp.log1p(relative**2).sum(axis=(-2, -1))


@dataclass(frozen=True)
class Classification:
    """The prior network's cross-entropy against ``labels``. ``classes`` maps edge types to its own."""

    network: PriorNetwork
    classes: tuple[int, ...]

    def init(self, key: Array, batch: Batch, step: Array) -> Variables:
        return dict(self.network.init(key, batch["series"], step, False))

    def guidance(self, variables: Variables, batch: Batch, step: Array) -> Batch:
        """What a joint model reads."""
        logits, embeddings = self.network.apply(variables, batch["series"], step, False)
        return {
            "embeddings": embeddings,
            "log_prior": jax.nn.log_softmax(logits[..., np.array(self.classes)]),
        }

    def loss(self, variables: Variables, key: Array, batch: Batch, step: Array) -> tuple[Array, Any]:
        (logits, _), updated = self.network.apply(
            variables, batch["series"], step, True, mutable="batch_stats", rngs={"dropout": key}
        )
        chosen = (jax.nn.log_softmax(logits) * jax.nn.one_hot(batch["labels"], logits.shape[-1])).sum(axis=-1)
        nodes, size = logits.shape[1], sum(jnp.sum(leaf**2) for leaf in jax.tree.leaves(variables["params"]))
        return WEIGHT_DECAY * size / 2 - over_pairs(chosen).mean() / (nodes * (nodes - 1)), updated[
            "batch_stats"
        ]

    def validate(self, variables: Variables, batch: Batch, step: Array) -> Array:
        logits, _ = self.network.apply(variables, batch["series"], step, False)
        return over_pairs(logits.argmax(axis=-1) != batch["labels"])


@dataclass(frozen=True)
class Together:
    """IPSI's joint-minimisation ablation: on each batch, the prior learns the joint model's labels."""

    joint: Reconstruction
    prior: Classification

    def init(self, key: Array, batch: Batch, step: Array) -> Variables:
        prior = self.prior.init(key, batch, step)
        return combine(self.joint.init(key, batch | self.prior.guidance(prior, batch, step), step), prior)

    def loss(self, variables: Variables, key: Array, batch: Batch, step: Array) -> tuple[Array, Any]:
        (joint, prior), (joint_key, prior_key) = separate(variables), jax.random.split(key)
        guided = batch | jax.lax.stop_gradient(self.prior.guidance(prior, batch, step))
        terms = self.joint.terms(joint, joint_key, guided, step)
        labels = jnp.asarray(self.prior.classes)[terms.logits.argmax(axis=-1)]
        second, prior_stats = self.prior.loss(prior, prior_key, batch | {"labels": labels}, step)
        return terms.error + terms.regulariser + second, {"joint": terms.statistics, "prior": prior_stats}

    def validate(self, variables: Variables, batch: Batch, step: Array) -> Array:
        joint, prior = separate(variables)
        return self.joint.validate(joint, batch | self.prior.guidance(prior, batch, step), step)


def combine(joint: Variables, prior: Variables) -> Variables:
    return {kind: {"joint": joint[kind], "prior": prior[kind]} for kind in ("params", "batch_stats")}


def separate(variables: Variables) -> list[Variables]:
    return [{kind: variables[kind][part] for kind in variables} for part in ("joint", "prior")]
