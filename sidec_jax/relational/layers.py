"""Layers on nodes and on ordered pairs.

Nodes lie on the first axis, and pairs on the first two, as (shift, target): the source is the node
``shift + 1`` places on. That leaves out self-pairs, and makes every sum over sources a sum of whole blocks.
"""

from functools import partial

import flax.linen as nn
import jax.numpy as jnp
import numpy as np
from jax import Array

Linear = partial(
    nn.Dense, kernel_init=nn.initializers.xavier_normal(), bias_init=nn.initializers.constant(0.1)
)
Normalise = partial(nn.BatchNorm, momentum=0.9)


def _sources(nodes: int) -> np.ndarray:
    return (np.arange(1, nodes)[:, None] + np.arange(nodes)) % nodes


def to_pairs(matrices: Array) -> Array:
    """From ``(batch, source, target, type)`` to ``(shift, target, batch, type)``."""
    nodes = matrices.shape[1]
    return jnp.moveaxis(matrices[:, _sources(nodes), np.arange(nodes)], 0, 2)


def to_matrices(pairs: Array) -> Array:
    """The inverse of ``to_pairs``, with zeros on the diagonal."""
    place = np.arange(pairs.shape[1])
    padded = jnp.concatenate([jnp.zeros_like(pairs[:1]), pairs])
    return jnp.moveaxis(padded[(place[:, None] - place) % len(place), place], 2, 0)


def pair_up(as_source: Array, as_target: Array) -> Array:
    """The sum of the two ends' values. A linear layer on [source, target] is this, at a node's cost."""
    return as_source[_sources(len(as_source))] + as_target


class PairLinear(nn.Module):
    """A linear layer on [source, target]. If ``relative``, it starts as one on their difference."""

    width: int
    relative: bool = False

    @nn.compact
    def __call__(self, nodes: Array) -> Array:
        if self.relative:
            shared = nn.Dense(self.width, use_bias=False)(nodes)
            return pair_up(shared, nn.Dense(self.width, kernel_init=nn.initializers.zeros)(nodes) - shared)
        return pair_up(Linear(self.width, use_bias=False)(nodes), Linear(self.width)(nodes))


class Block(nn.Module):
    """NRI's two layers and batch normalisation, on the concatenation of values and their nodes' values."""

    hidden: int
    width: int
    dropout: float
    normalise_hidden: bool = False
    # Whether pairs get twice the width, of which each two neighbours' larger is kept.
    pooled: bool = False

    @nn.compact
    def __call__(self, values: Array | None, nodes: Array | None, training: bool) -> Array:
        factor = 2 if self.pooled and nodes is not None else 1
        first = 0 if values is None else Linear(factor * self.hidden, use_bias=nodes is None)(values)
        hidden = nn.elu(first + (0 if nodes is None else PairLinear(factor * self.hidden)(nodes)))
        hidden = Normalise(use_running_average=not training)(hidden) if self.normalise_hidden else hidden
        last = nn.elu(
            Linear(factor * self.width)(nn.Dropout(self.dropout, deterministic=not training)(hidden))
        )
        last = jnp.maximum(last[..., ::2], last[..., 1::2]) if factor == 2 else last
        return Normalise(use_running_average=not training)(last)


class Convolution(nn.Module):
    """Unpadded, over the last axis but one. As a matrix product it is several times faster on a CPU."""

    channels: int
    size: int = 5
    use_bias: bool = True

    @nn.compact
    def __call__(self, values: Array) -> Array:
        length = values.shape[-2] - self.size + 1
        patches = jnp.concatenate(
            [values[..., start : start + length, :] for start in range(self.size)], axis=-1
        )
        start = nn.initializers.normal((2 / (self.size * self.channels)) ** 0.5)
        return Linear(self.channels, use_bias=self.use_bias, kernel_init=start)(patches)
