"""One step of NRI's two decoders: from the nodes' states and the edges' types to the change in state."""

from collections.abc import Callable

import flax.linen as nn
import jax.numpy as jnp
from jax import Array

from sidec_jax.relational.layers import PairLinear
from sidec_jax.relational.settings import RelationalSettings


class Messages(nn.Module):
    """What each node receives: a two-layer network per active type, weighted by the edges' types."""

    settings: RelationalSettings
    activation: Callable[[Array], Array]
    summed: bool = True

    @nn.compact
    def __call__(self, nodes: Array, edges: Array) -> Array:
        width, total = self.settings.width, jnp.zeros(())
        for kind in range(self.settings.null_type, self.settings.types):
            message = self.activation(
                nn.Dense(width)(self.activation(PairLinear(width, self.settings.relative)(nodes)))
            )
            total += edges[..., kind, None] * message
        return total.sum(axis=0) if self.summed else total


class Output(nn.Module):
    width: int
    features: int

    @nn.compact
    def __call__(self, values: Array) -> Array:
        for _ in range(2):
            values = nn.relu(nn.Dense(self.width)(values))
        return nn.Dense(self.features)(values)


class MlpStep(nn.Module):
    """Has no memory. In its place, it returns what each node received."""

    settings: RelationalSettings

    @nn.compact
    def __call__(self, hidden: Array, state: Array, edges: Array) -> tuple[Array, Array]:
        received = Messages(self.settings, nn.tanh if self.settings.relative else nn.relu)(state, edges)
        inputs = jnp.concatenate([state, received], axis=-1)
        change = Output(self.settings.width, state.shape[-1])(inputs)
        return received, change + nn.Dense(state.shape[-1])(inputs) if self.settings.relative else change


class RecurrentStep(nn.Module):
    """A GRU in which the neighbours' messages take the place of the node's own hidden state."""

    settings: RelationalSettings

    @nn.compact
    def __call__(self, hidden: Array, state: Array, edges: Array) -> tuple[Array, Array]:
        width, features = self.settings.width, state.shape[-1]
        active = self.settings.types - self.settings.null_type
        received = Messages(self.settings, nn.tanh)(hidden, edges) / (active * features)
        own = jnp.split(nn.Dense(3 * width)(state), 3, axis=-1)
        others = jnp.split(nn.Dense(3 * width, use_bias=False)(received), 3, axis=-1)
        reset, keep = nn.sigmoid(own[0] + others[0]), nn.sigmoid(own[1] + others[1])
        hidden = (1 - keep) * nn.tanh(own[2] + reset * others[2]) + keep * hidden
        return hidden, Output(width, features)(hidden)
