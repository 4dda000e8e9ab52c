"""RCSI (Wang et al., 2023): iSIDG, whose messages must also let a fixed reservoir forecast."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax import Array

from sidec_jax.relational.isidg import Isidg
from sidec_jax.relational.layers import to_pairs
from sidec_jax.relational.objectives import Batch, Reconstruction, Variables

LAYERS, UNITS, LINKS, RADIUS = 5, 20, 10, 0.99
# The share of training in which the reservoir's readout learns alone.
READOUT_FIRST = 0.05
# BOME keeps at least this much of the inner loss's descent.
BARRIER = 0.5


@cache
def reservoir(inputs: int) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Each layer's input weights, recurrent weights and bias. They are the same for every model."""
    rng = np.random.default_rng(0)

    def sparse(rows: int) -> np.ndarray:
        return rng.uniform(-2, 2, (rows, UNITS)) * rng.permuted(
            np.tile(np.arange(UNITS) < LINKS, (rows, 1)), axis=1
        )

    layers = []
    for size in [inputs, *[UNITS] * (LAYERS - 1)]:
        recurrent = sparse(UNITS).T
        recurrent *= RADIUS / np.abs(np.linalg.eigvals(recurrent)).max()
        layers.append(
            (
                sparse(size).astype(np.float32),
                recurrent.astype(np.float32),
                rng.uniform(-1, 1, UNITS).astype(np.float32),
            )
        )
    return layers


class Rcsi(Isidg):
    degree_weight = 10

    @nn.compact
    def echo_error(self, series: Array, edges: Array) -> Array:
        """The root mean square error of the reservoir's forecasts, over the deviation of their aims."""
        frames = series.transpose(2, 1, 0, 3)  # (node, time, batch, feature)
        received = self.decoder(frames, frames[:, :-1], to_pairs(edges)[:, :, None])[0]
        inputs = jnp.concatenate([frames[:, :-1], received], axis=-1).swapaxes(0, 1)

        def advance(states: list[Array], drive: Array) -> tuple[list[Array], Array]:
            new = []
            for state, (into, recurrent, bias) in zip(states, reservoir(inputs.shape[-1]), strict=True):
                new.append(drive := jnp.tanh(drive @ into + state @ recurrent + bias))
            return new, jnp.concatenate(new, axis=-1)

        states = jax.lax.scan(
            advance, [jnp.zeros((*inputs.shape[1:3], UNITS), inputs.dtype)] * LAYERS, inputs
        )[1]
        following = frames[:, 1:].swapaxes(0, 1)
        forecasts = nn.Dense(series.shape[-1], name="readout")(states)
        return jnp.sqrt(jnp.mean((forecasts - following) ** 2) / following.var())

    def __call__(self, series: Array, step: Array, embeddings: Array | None) -> Array:
        forecasts = super().__call__(series, step, embeddings)
        return forecasts + self.echo_error(
            series, nn.softmax(self.edge_logits(series, step, embeddings, False))
        )


@dataclass(frozen=True)
class Bilevel(Reconstruction):
    """BOME: descend the reservoir's loss, but never against iSIDG's own.

    Every weight that the inner loss reads is an inner variable, so the inner steps drop out of the gradient.
    """

    def loss(self, variables: Variables, key: Array, batch: Batch, step: Array) -> tuple[Array, Any]:
        settings = self.backbone.settings
        frames = batch["series"][:, : None if settings.stretches is None else settings.stretches + 1]

        def both(params: Any) -> tuple[tuple[Array, Array], Any]:
            terms = self.terms(variables | {"params": params}, key, batch, step)
            echo: Any = self.backbone.apply(
                variables | {"params": params}, frames, terms.edges, method="echo_error"
            )
            return (echo + terms.regulariser, terms.error + terms.regulariser), terms.statistics

        _, pull_back, statistics = jax.vjp(both, jax.lax.stop_gradient(variables["params"]), has_aux=True)
        one = jnp.ones((), frames.dtype)
        (outer,), (inner,) = pull_back((one, 0 * one)), pull_back((0 * one, one))
        weight = jnp.maximum(
            BARRIER - optax.tree.vdot(outer, inner) / (optax.tree.vdot(inner, inner) + 1e-12), 0
        )
        direction = optax.tree.add_scale(outer, weight, inner)
        others = batch["progress"] >= READOUT_FIRST
        direction = {
            name: part if name == "readout" else optax.tree.scale(others, part)
            for name, part in direction.items()
        }
        # The trainer descends a loss, and this one's gradient is that direction.
        return optax.tree.vdot(direction, variables["params"]), statistics
