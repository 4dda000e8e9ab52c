"""Weighted means and centred sums of products, which merge across chunks, runs and devices."""

from collections.abc import Iterable
from functools import reduce
from operator import itemgetter
from typing import Any, NamedTuple, TypeVar

import chex
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from sidec_jax.stats.lagged import lagged

Tree = TypeVar("Tree")
# Below this width, one product is faster than the smaller ones that would exploit its symmetry.
SMALLEST_SPLIT = 400
ROWS_PER_BLOCK = 1024


class Moments(NamedTuple):
    """Sufficient statistics of weighted rows.

    Attributes:
        rows: The number of rows with a positive weight.
        weight: The sum of the weights.
        mean: The weighted mean, ``(column,)``.
        scatter: The weighted sum of centred products, ``(column, column)``.
    """

    rows: Array
    weight: Array
    mean: Array
    scatter: Array

    @property
    def covariance(self) -> Array:
        return self.scatter / positive_or_one(self.weight)[..., None, None]


def positive_or_one(values: Any) -> Any:
    """A safe divisor in NumPy or JAX, masked before the division so that gradients stay finite too."""
    return (jnp if isinstance(values, Array) else np).where(values > 0, values, 1)


def row_moments(rows: Array, weights: Array) -> Moments:
    """Moments of ``(row, column)`` values. A row of weight zero is ignored, whatever it holds."""
    chex.assert_shape(rows, (weights.shape[0], None))
    count, width = rows.shape
    # On a CPU, a block that fits the cache is centred, transposed and multiplied before the next is read.
    blocks = count // max(ROWS_PER_BLOCK, 2 * width) if jax.default_backend() == "cpu" else 1
    if blocks < 2:
        return _block_moments(rows, weights)
    spare = -count % blocks
    rows = jnp.pad(rows, ((0, spare), (0, 0))).reshape(blocks, -1, width)
    weights = jnp.pad(weights, (0, spare)).reshape(blocks, -1)
    empty = Moments(*(jnp.zeros(shape, rows.dtype) for shape in [(), (), (width,), (width, width)]))
    return jax.lax.scan(
        lambda total, block: (merge(total, _block_moments(*block)), None), empty, (rows, weights)
    )[0]


def _block_moments(rows: Array, weights: Array) -> Moments:
    used = weights > 0
    rows = jnp.where(used[:, None], rows, 0)
    weights = weights.astype(rows.dtype)
    # As a decorator, JAX 0.10 would mix up the outer settings of two threads.
    with jax.default_matmul_precision("highest"):
        mean = weights @ rows / positive_or_one(weights.sum())
        scatter = gram((used * jnp.sqrt(positive_or_one(weights)))[:, None] * (rows - mean))
    return Moments(used.sum(dtype=rows.dtype), weights.sum(), mean, scatter)


def gram(rows: Any) -> Any:
    """``rows.T @ rows``, in NumPy or in JAX."""
    return _gram(transposed(rows)) if isinstance(rows, Array) else rows.T @ rows


def transposed(matrix: Array) -> Array:
    """A real transpose. Left to fold it into a product, XLA takes a path that is half as fast on a CPU."""
    return jax.lax.optimization_barrier(matrix.T)


def _gram(columns: Array) -> Array:
    """``columns @ columns.T``, with about half the work."""
    if len(columns) < SMALLEST_SPLIT:
        return columns @ columns.T
    upper, lower = jnp.array_split(columns, 2)
    cross = upper @ lower.T
    return jnp.block([[_gram(upper), cross], [cross.T, _gram(lower)]])


def merge(first: Tree, second: Tree) -> Tree:
    """The moments of both sets of rows. In a pytree of ``Moments``, any other array is a plain sum."""
    return jax.tree.map(_merge_one, first, second, is_leaf=lambda part: isinstance(part, Moments))


def _merge_one(first: Any, second: Any) -> Any:
    """Moments stay centred, so a large offset costs no accuracy."""
    if not isinstance(first, Moments):
        return first + second
    weight = first.weight + second.weight
    share = second.weight / positive_or_one(weight)
    gap = second.mean - first.mean
    between = (first.weight * share)[..., None, None] * gap[..., :, None] * gap[..., None, :]
    return Moments(
        first.rows + second.rows,
        weight,
        first.mean + share[..., None] * gap,
        first.scatter + second.scatter + between,
    )


def merge_all(parts: Iterable[Tree]) -> Tree:
    return reduce(_compiled_merge, parts)


_compiled_merge = jax.jit(merge)


@jax.jit
def merge_stacked(moments: Tree) -> Tree:
    """Merge along the first axis."""
    count = len(jax.tree.leaves(moments)[0])
    return reduce(merge, (jax.tree.map(itemgetter(place), moments) for place in range(count)))


def lagged_moments(series: Array, lag: int = 1, weights: Array | None = None) -> Moments:
    """Moments of the rows ``[z(t - lag), z(t)]``, or of ``z(t)`` alone if ``lag`` is zero.

    Args:
        series: ``(trajectory, time, node)``. Rows never cross the end of a trajectory, and a NaN
            removes only the rows that contain it.
        lag: The shift, in frames.
        weights: One per row, ``(trajectory, time - lag)``.
    """
    chex.assert_rank(series, 3)
    shifted = lagged(series, lag)
    rows = jnp.concatenate([shifted[lag], shifted[0]], axis=-1) if lag else series
    complete = ~jnp.isnan(rows).any(axis=-1)
    weights = complete * (1.0 if weights is None else weights)
    return row_moments(rows.reshape(-1, rows.shape[-1]), jnp.ravel(weights))
