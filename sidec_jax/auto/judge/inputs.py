"""From views to the network's inputs. None of them changes with a node's unit, sign, offset or place."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import DTypeLike

from sidec_jax.auto.views.blocks import real_pairs
from sidec_jax.auto.views.names import CORRELATIONS, DIRECTIONS, OF_NODES, OF_PAIRS, OF_THE_WHOLE, Views

# What the judge can say of the data as a whole.
LIMITS = ("common driver", "slow sampling", "noisy sensors")
NAMES = (*OF_PAIRS, *OF_NODES, *OF_THE_WHOLE)
# The judge has seen no more than this. Further rows or nodes sharpen the views, but the sizes stop here.
MOST_ROWS, MOST_NODES = 60_000, 100
SIGNED = len(CORRELATIONS)
# The surprises have their own signs, by which every column is skewed upwards.
OF_SURPRISES = np.arange(SIGNED) >= CORRELATIONS.index("surprise")
# Whether each of these is present tells which groups of views are.
TELLTALES = [
    NAMES.index(name)
    for name in ("with terms", "dense", "level", "surprise lagged", "even, robust", "delay peak")
]


class Stacked(NamedTuple):
    """The views as arrays, in the order of ``NAMES``, with zeros for absent ones.

    Attributes:
        pairs: ``(source, target, view)``. Absent views at the end are left off, to save memory.
        nodes: ``(node, view)``.
        whole: ``(view,)``.
        present: Whether each view is there.
    """

    pairs: Array
    nodes: Array
    whole: Array
    present: Array

    @property
    def real(self) -> Array:
        """Which nodes are not padding."""
        return self.nodes[:, OF_NODES.index("observed")] > 0

    def without(self, absent: Array) -> "Stacked":
        pairs, nodes, whole = jnp.split(~absent, [len(OF_PAIRS), len(OF_PAIRS) + len(OF_NODES)])
        return Stacked(self.pairs * pairs, self.nodes * nodes, self.whole * whole, self.present & ~absent)


class Summary(NamedTuple):
    """What a pair's inputs need to know of all the others, and the inputs of the nodes and of the whole.

    Attributes:
        noise: The standard error of a correlation.
        signed: Whether signs mean anything, which they do not between nodes of several features.
        strongest: The size of each view's strongest input to each target, ``(target, view)``.
        nodes: ``(node, input)``.
        whole: ``(input,)``.
    """

    noise: Array
    signed: Array
    strongest: Array
    nodes: Array
    whole: Array


def stack(views: Views, dtype: DTypeLike) -> Stacked:
    nodes, last = (
        len(views["conditional"]),
        max(place for place, name in enumerate(OF_PAIRS) if name in views),
    )

    def stacked(names: tuple[str, ...], shape: tuple[int, ...]) -> Array:
        return jnp.stack(
            [jnp.broadcast_to(views.get(name, 0), shape).astype(dtype) for name in names], axis=-1
        )

    pairs = stacked(OF_PAIRS[: last + 1], (nodes, nodes)) * real_pairs(views["observed"] > 0)[..., None]
    present = jnp.array([name in views for name in NAMES])
    return Stacked(pairs, stacked(OF_NODES, (nodes,)), stacked(OF_THE_WHOLE, ()), present)


def summarise(views: Stacked) -> Summary:
    nodes, rows = views.real.sum(dtype=views.whole.dtype), views.whole[0]
    noise, size = jax.lax.rsqrt(rows), _size(views.pairs[..., :SIGNED])

    def logged(sizes: Array) -> Array:
        return jnp.log1p(padded(sizes, SIGNED) / noise)

    strongest = size.max(axis=0)
    typical = padded(jnp.log1p(size / noise).sum(axis=(0, 1)), SIGNED) / (nodes * (nodes - 1))
    outgoing = jnp.sqrt(jnp.sum(size**2, axis=1) / (nodes - 1) + 1e-12)
    relative = [logged(each) - typical for each in (strongest, size.max(axis=1), outgoing)]
    sizes = jnp.log(jnp.stack([jnp.minimum(rows, MOST_ROWS), jnp.minimum(nodes, MOST_NODES)]))
    whole = [
        sizes,
        views.whole[1:],
        typical,
        views.nodes.mean(axis=0, where=views.real[:, None]),
        views.present[np.array(TELLTALES)],
    ]
    signed = views.whole[OF_THE_WHOLE.index("features")] == 0
    return Summary(
        noise, signed, padded(strongest, SIGNED), jnp.hstack([views.nodes, *relative]), jnp.hstack(whole)
    )


# What each entry of Summary.whole is made from, up to the telltales.
SUMMARISED = ("rows", "conditional", *OF_THE_WHOLE[1:], *CORRELATIONS, *OF_NODES)


def pair_inputs(pairs: Array, strongest: Array, summary: Summary) -> Array:
    """``(..., input)``, from some pairs' views and their targets' rows of ``summary.strongest``."""
    r, directions, delay = jnp.split(
        padded(pairs, len(OF_PAIRS)), [SIGNED, SIGNED + len(DIRECTIONS)], axis=-1
    )
    size = _size(r)
    evidence, sure = jnp.log1p(size / summary.noise), summary.signed * _squashed(r / (2 * summary.noise))

    def sign_of(name: str) -> Array:
        return sure[..., CORRELATIONS.index(name), None]

    inputs = [
        evidence,
        evidence - jnp.log1p(strongest / summary.noise),
        # A sign means something only beside another of the same pair.
        sure * jnp.where(OF_SURPRISES, sign_of("surprise"), sign_of("own residual")),
        sure * jnp.where(OF_SURPRISES, 1, sign_of("one lag")),
        # Without noise, even an effect far below the standard error stands out from the other pairs'.
        jnp.log(size[..., :1] / (strongest[..., :1] + 1e-9) + 1e-3),
        _squashed(3 * directions),
        _squashed(directions / (15 * summary.noise)),
        delay,
    ]
    return jnp.concatenate(inputs, axis=-1)


def padded(values: Array, length: int) -> Array:
    return jnp.pad(values, [(0, 0)] * (values.ndim - 1) + [(0, length - values.shape[-1])])


def _size(r: Array) -> Array:
    """Like the root of explained over residual variance, but bounded."""
    size = jnp.minimum(jnp.abs(r), 1)
    return size * jax.lax.rsqrt(1.01 - size**2)


def _squashed(values: Array) -> Array:
    return values * jax.lax.rsqrt(1 + values**2)
