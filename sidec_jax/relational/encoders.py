"""From trajectories to logits of edge types: NRI's two encoders, and IPSI's prior network."""

from collections.abc import Callable
from typing import Any

import flax.linen as nn
import jax.numpy as jnp
from jax import Array

from sidec_jax.relational.layers import Block, Convolution, Linear, Normalise, pair_up, to_matrices
from sidec_jax.relational.settings import RelationalSettings

FEWEST_CNN_FRAMES = 15
PRIOR_DROPOUT = 0.2


def _inputs(series: Array, step: Array, settings: RelationalSettings) -> Array:
    """``(node, batch, time, channel)``. The changes are compressed, since a collision's are huge."""
    series = series.transpose(2, 0, 1, 3)
    if not settings.increments:
        return series
    changes = jnp.diff(series, axis=2) / jnp.where(step > 0, step, 1)
    return jnp.concatenate([series[:, :, :-1], jnp.arcsinh(changes)], axis=-1)


class Readout(nn.Module):
    """Gather each node's incoming pairs, and judge every pair again in the light of both its ends."""

    width: int
    last_hidden: int
    types: int
    dropout: float

    @nn.compact
    def __call__(self, pairs: Array, training: bool) -> Array:
        nodes = Block(self.width, self.width, self.dropout)(
            pairs.sum(axis=0) / pairs.shape[1], None, training
        )
        pairs = Block(self.last_hidden, self.width, self.dropout)(pairs, nodes, training)
        return to_matrices(Linear(self.types)(pairs))


class PairConvolutions(nn.Module):
    """Two convolutions along each pair's history, pooled by attention."""

    channels: int
    width: int
    dropout: float

    @nn.compact
    def __call__(self, inputs: Array, training: bool) -> Array:
        values = pair_up(
            Convolution(self.channels, use_bias=False)(inputs), Convolution(self.channels)(inputs)
        )
        values = Normalise(use_running_average=not training)(nn.relu(values))
        values = nn.Dropout(self.dropout, deterministic=not training)(values)
        half = values.shape[-2] // 2
        values = values[..., : 2 * half, :].reshape(*values.shape[:-2], half, 2 * self.channels)
        values = jnp.maximum(*jnp.split(values, 2, axis=-1))
        values = Normalise(use_running_average=not training)(nn.relu(Convolution(self.channels)(values)))
        attention = nn.softmax(Linear(1)(values), axis=-2)
        # Pooling commutes with the last linear map, which is cheaper after it.
        return Linear(self.width)((attention * values).sum(axis=-2)) / values.shape[-2]


class EdgeEncoder(nn.Module):
    """Given a prior network's ``embeddings``, ``(batch, node, width)``, it widens as IPSI's joint model."""

    settings: RelationalSettings
    block: Callable[..., Any] = Block
    # In place of ``Readout``: a module of the settings, which also reads the nodes' own embeddings.
    readout: Callable[..., Any] | None = None

    @nn.compact
    def __call__(self, series: Array, step: Array, embeddings: Array | None, training: bool) -> Array:
        settings, inputs = self.settings, _inputs(series, step, self.settings)
        width = settings.width * (1 if embeddings is None else 2)
        own, nodes = None, None if embeddings is None else embeddings.swapaxes(0, 1)
        if settings.encoder == "cnn":
            pairs = PairConvolutions(settings.channels, settings.width, settings.dropout)(inputs, training)
        else:
            flat = inputs.reshape(*inputs.shape[:2], -1)
            own = self.block(settings.width, settings.width, settings.dropout)(flat, None, training)
            pairs, nodes = None, own if nodes is None else jnp.concatenate([own, nodes], axis=-1)
        pairs = self.block(width, width, settings.dropout)(pairs, nodes, training)
        if self.readout is not None:
            return self.readout(settings)(pairs, own, training)
        return Readout(width, width**2 // settings.width, settings.types, settings.dropout)(pairs, training)


class PriorNetwork(nn.Module):
    """IPSI's supervised classifier. Returns logits, and the nodes' embeddings."""

    settings: RelationalSettings
    types: int

    @nn.compact
    def __call__(self, series: Array, step: Array, training: bool) -> tuple[Array, Array]:
        width, inputs = self.settings.width, _inputs(series, step, self.settings)
        if self.settings.embedding == "gru":
            uniform = nn.initializers.xavier_uniform()
            cell = nn.GRUCell(width, kernel_init=uniform, recurrent_kernel_init=uniform)
            last = nn.RNN(cell, return_carry=True)(inputs.reshape(-1, *inputs.shape[2:]))[0]
            nodes = Normalise(use_running_average=not training)(last.reshape(*inputs.shape[:2], width))
            nodes = nn.Dropout(PRIOR_DROPOUT, deterministic=not training)(nodes)
        else:
            nodes = Block(width, width, PRIOR_DROPOUT)(inputs.reshape(*inputs.shape[:2], -1), None, training)
        pairs = Block(width, width, PRIOR_DROPOUT)(None, nodes, training)
        return Readout(width, width, self.types, PRIOR_DROPOUT)(pairs, training), nodes.swapaxes(0, 1)
