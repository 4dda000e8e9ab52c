"""What training and IPSI ask of a relational model, and NRI as one."""

from typing import Any

import flax.linen as nn
import jax.numpy as jnp
from jax import Array

from sidec_jax.relational.decoders import MlpStep, RecurrentStep
from sidec_jax.relational.encoders import EdgeEncoder
from sidec_jax.relational.layers import to_pairs
from sidec_jax.relational.settings import RelationalSettings


def over_pairs(values: Array) -> Array:
    """The sum off the diagonal of the last two axes."""
    return (values * (1 - jnp.eye(values.shape[-1]))).sum(axis=(-2, -1))


class Backbone(nn.Module):
    """Subclass this to put another model inside IPSI.

    Series are ``(batch, time, node, feature)``, edges and logits ``(batch, source, target, type)``, and
    ``step`` is each feature's typical change per frame.
    """

    settings: RelationalSettings

    def edge_logits(self, series: Array, step: Array, embeddings: Array | None, training: bool) -> Array:
        """``embeddings``, ``(batch, node, width)``, come from IPSI's prior network."""
        raise NotImplementedError

    def predict(self, series: Array, step: Array, observed: Array, edges: Array) -> Array:
        """The frame after each frame. Where ``observed[time]`` is false, its own forecast stands in."""
        raise NotImplementedError

    def penalty(self, series: Array, log_q: Array) -> Array | float:
        """Added to the loss per node, given the edges' log probabilities."""
        return 0.0

    @nn.nowrap
    def revised(self, statistics: Any, logits: Array, progress: Any) -> Any:
        """Its ``batch_stats`` after a check that went well, given the logits of the held-out windows."""
        return statistics

    @nn.nowrap
    def known_graph(self, statistics: Any) -> Any:
        """The ``[source, target]`` pairs that it still reads, if training may rule some out."""
        return None

    def __call__(self, series: Array, step: Array, embeddings: Array | None) -> Array:
        """Touches every parameter, for ``init``."""
        edges = nn.softmax(self.edge_logits(series, step, embeddings, False))
        return self.predict(series, step, jnp.ones(series.shape[1], bool), edges)


class Nri(Backbone):
    """Neural relational inference (Kipf et al., 2018)."""

    def setup(self) -> None:
        self.encoder = EdgeEncoder(self.settings)
        self.decoder = (RecurrentStep if self.settings.decoder == "rnn" else MlpStep)(self.settings)

    def edge_logits(self, series: Array, step: Array, embeddings: Array | None, training: bool) -> Array:
        return self.encoder(series, step, embeddings, training)

    def predict(self, series: Array, step: Array, observed: Array, edges: Array) -> Array:
        frames, pairs = series.transpose(1, 2, 0, 3), to_pairs(edges)

        def advance(decoder: Any, carry: tuple[Array, Array], given: tuple[Array, Array]) -> Any:
            state = jnp.where(given[1], given[0], carry[1])
            hidden, change = decoder(carry[0], state, pairs)
            return (hidden, state + step * change), state + step * change

        start = jnp.zeros((*frames.shape[1:3], self.settings.width), series.dtype), frames[0]
        scan = nn.scan(advance, variable_broadcast="params", split_rngs={"params": False})
        return scan(self.decoder, start, (frames, observed))[1].transpose(2, 0, 1, 3)
