"""The network. Every pair holds a vector, which is revised in the light of the pairs around it."""

from functools import partial

import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array

from sidec_jax.auto.judge.inputs import LIMITS
from sidec_jax.auto.views.blocks import real_pairs

# The relations whose paths of two steps a pair can see.
RELATIONS = 6

Linear = partial(nn.Dense, use_bias=False)
Small = partial(nn.Dense, kernel_init=nn.initializers.variance_scaling(0.15, "fan_in", "normal"))


def _activation(values: Array) -> Array:
    """A smooth rectifier that needs no exponential."""
    return values * (1 + values * jax.lax.rsqrt(1 + values**2)) / 2


def _normalised(values: Array) -> Array:
    return values * jax.lax.rsqrt(jnp.mean(values**2, axis=-1, keepdims=True) + 1e-3)


class Surroundings(nn.Module):
    """One revision of ``(source, target, width)`` vectors. Nothing depends on the order of the nodes."""

    @nn.compact
    def __call__(self, pairs: Array, real: Array) -> tuple[Array, None]:
        nodes, width = real.sum(dtype=pairs.dtype), pairs.shape[-1]
        others, state = real_pairs(real)[..., None], _normalised(pairs)
        gates = nn.sigmoid(nn.Dense(RELATIONS + 1)(state) - 2.5) * others
        links, attention = jnp.moveaxis(gates[..., :-1], -1, 0), gates[..., -1:]

        # Indirect paths either way, common parents and common children.
        paths = links @ links
        triangles = jnp.moveaxis(
            jnp.concatenate([paths, paths.mT, links.mT @ links, links @ links.mT]), 0, -1
        )
        attended = state * attention
        outgoing, incoming = (attended.sum(axis) / (1 + attention.sum(axis)) for axis in (1, 0))
        ends = jnp.hstack([outgoing, incoming, jnp.sum(state * others, axis=1) / (nodes - 1)])
        as_source, as_target = jnp.split(Small(2 * width)(ends), 2, axis=-1)

        own, reverse = jnp.split(Linear(2 * width)(state), 2, axis=-1)
        mixed = own + reverse.swapaxes(0, 1) + Small(width)(3 * triangles / (0.5 + triangles))
        mixed += as_source[:, None] + as_target + Small(width)(ends.mean(axis=0, where=real[:, None]))
        return pairs + Small(width)(_activation(mixed)), None


class Judge(nn.Module):
    """Gives each ordered pair two logits: of an edge that way alone, and of edges both ways."""

    width: int = 48
    depth: int = 3

    def setup(self) -> None:
        self.of_pair, self.of_node, self.of_whole = (
            Linear(2 * self.width),
            Small(2 * self.width),
            Small(self.width),
        )
        self.hidden, self.back = nn.Dense(self.width), Small(self.width)
        # A loop over the layers compiles only one of them.
        self.layers = nn.scan(
            Surroundings,
            variable_axes={"params": 0},
            split_rngs={"params": True},
            in_axes=nn.broadcast,
            length=self.depth,
            check_constancy_invariants=False,
        )()
        self.first_ruling, self.last_ruling = Small(2), Small(2)
        self.diagnosis = nn.Sequential([nn.Dense(self.width), _activation, Small(len(LIMITS))])

    def __call__(self, pairs: Array, nodes: Array, whole: Array, real: Array) -> tuple[Array, Array, Array]:
        """The logits with the surroundings and without them, and those of ``LIMITS``."""
        own, reverse = jnp.split(self.of_pair(pairs), 2, axis=-1)
        first = self._start(own + reverse.swapaxes(0, 1), nodes, nodes, whole)
        state, _ = self.layers(first, real)
        return self.last_ruling(state), self.first_ruling(first), self.limits(whole)

    def alone(self, pairs: Array, reverses: Array, sources: Array, targets: Array, whole: Array) -> Array:
        """The logits of a block of pairs without their surroundings, for graphs too large to hold at once."""
        views = self.of_pair(pairs)[..., : self.width] + self.of_pair(reverses)[..., self.width :]
        return self.first_ruling(self._start(views, sources, targets, whole))

    def limits(self, whole: Array) -> Array:
        return self.diagnosis(whole)

    def _start(self, views: Array, sources: Array, targets: Array, whole: Array) -> Array:
        ends = self.of_node(sources)[:, None, : self.width] + self.of_node(targets)[:, self.width :]
        state = _activation(views + ends + self.of_whole(whole))
        return state + self.back(_activation(self.hidden(state)))
