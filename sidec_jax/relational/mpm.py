"""MPM (Chen et al., 2021): edges are typed in the light of each other, and the decoder remembers per edge."""

from functools import partial
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from sidec_jax.relational.backbone import Backbone, over_pairs
from sidec_jax.relational.decoders import Messages, Output
from sidec_jax.relational.encoders import EdgeEncoder
from sidec_jax.relational.layers import Block, Linear, to_matrices, to_pairs
from sidec_jax.relational.settings import RelationalSettings


class Interaction(nn.Module):
    """Each item on the first axis, after a GRU has read those before it, or with attention to all."""

    kind: str

    @nn.compact
    def __call__(self, items: Array, training: bool) -> Array:
        width = items.shape[-1]
        if self.kind == "attention":
            query, key, value = jnp.split(nn.tanh(nn.Dense(3 * width)(items)), 3, axis=-1)
            weights = nn.softmax(jnp.einsum("a...w,b...w->ab...", query, key) / width**0.5, axis=1)
            return jnp.einsum("ab...,b...w->a...w", weights, value)
        order = (
            jax.random.permutation(self.make_rng("dropout"), len(items))
            if training
            else jnp.arange(len(items))
        )
        flat = items[order].reshape(len(items), -1, width)
        states: Any = nn.RNN(nn.GRUCell(width), time_major=True)(flat)
        return states.reshape(items.shape)[jnp.argsort(order)]


class Relations(nn.Module):
    """A pair's logits, from its target's other incoming pairs and from the other targets."""

    settings: RelationalSettings

    @nn.compact
    def __call__(self, pairs: Array, own: Array | None, training: bool) -> Array:
        width, kind = self.settings.width, self.settings.interaction
        block = partial(Block, width, width, self.settings.dropout, normalise_hidden=True)
        pairs = block()(pairs, block()(pairs.mean(axis=0), None, training), training)
        within = Interaction(kind)(pairs, training)
        across = Interaction(kind)(within.mean(axis=0), training)
        return to_matrices(
            Linear(self.settings.types)(within) + Linear(self.settings.types, use_bias=False)(across)
        )


class RememberingStep(nn.Module):
    """One frame. Both memories start afresh from their inputs wherever the state is observed."""

    settings: RelationalSettings

    @nn.compact
    def __call__(
        self, memory: tuple[Array, Array], state: Array, edges: Array, fresh: Array
    ) -> tuple[Any, Array]:
        settings, features = self.settings, state.shape[-1]

        def remembered(old: Array, new: Array) -> Array:
            return jnp.where(fresh, new, nn.GRUCell(new.shape[-1])(old, new)[0])

        messages = Messages(settings, nn.tanh if settings.relative else nn.relu, summed=False)(state, edges)
        of_edges = remembered(memory[0], messages / (settings.types - settings.null_type))
        of_nodes = remembered(memory[1], jnp.concatenate([state, of_edges.mean(axis=0)], axis=-1))
        change = Output(settings.width, features)(of_nodes)
        return (of_edges, of_nodes), change + nn.Dense(features)(of_nodes) if settings.relative else change


class Mpm(Backbone):
    def setup(self) -> None:
        self.encoder = EdgeEncoder(self.settings, partial(Block, normalise_hidden=True), Relations)
        self.decoder = RememberingStep(self.settings)

    def edge_logits(self, series: Array, step: Array, embeddings: Array | None, training: bool) -> Array:
        return self.encoder(series, step, embeddings, training)

    def penalty(self, series: Array, log_q: Array) -> Array:
        """KL(q_ji || q_ij), which is zero if every pair's two directions agree."""
        reverse = log_q.swapaxes(1, 2)
        return (
            self.settings.symmetry
            * over_pairs(jnp.sum(jnp.exp(reverse) * (reverse - log_q), axis=-1)).mean()
            / log_q.shape[1]
        )

    def predict(self, series: Array, step: Array, observed: Array, edges: Array) -> Array:
        frames, pairs, width = series.transpose(1, 2, 0, 3), to_pairs(edges), self.settings.width

        def advance(decoder: Any, carry: tuple[Any, Array], given: tuple[Array, Array]) -> Any:
            state = jnp.where(given[1], given[0], carry[1])
            memory, change = decoder(carry[0], state, pairs, given[1])
            return (memory, state + step * change), state + step * change

        shapes = (*pairs.shape[:3], width), (*frames.shape[1:3], frames.shape[3] + width)
        start = tuple(jnp.zeros(shape, series.dtype) for shape in shapes), frames[0]
        scan = nn.scan(advance, variable_broadcast="params", split_rngs={"params": False})
        return scan(self.decoder, start, (frames, observed))[1].transpose(2, 0, 1, 3)
