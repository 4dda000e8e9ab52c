"""The one pass over the data. Everything that it takes adds across chunks, runs and devices."""

from typing import NamedTuple

import chex
import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import DTypeLike

from sidec_jax.auto.plan import Lens, Whitening
from sidec_jax.stats.design import AnyArray, Design, design_rows
from sidec_jax.stats.lagged import lagged
from sidec_jax.stats.moments import Moments, row_moments
from simulators.batching import one_at_a_time

# In deviations. Surprises keep a wide range, so that rare events count; powers of them do not.
SURPRISE_LIMIT, POWER_LIMIT, SQUARE_LIMIT = 30.0, 8.0, 4.0
MOST_ROBUST_LAGS = 4


class Powers(NamedTuple):
    """Sums that tell direction within a step, of series a. Matrices are ``(column j, column i)``.

    Attributes:
        marginal: Of a to the powers 1 to 4, and of sign(a) log cosh(a), as ``(5, column)``.
        product: Of a_j a_i.
        skew: Of a_j^2 a_i.
        tanh: Of tanh(a_j) a_i.
        burst: Of log cosh(a_j) a_i where a_j is positive.
        upper: Of a_j a_i there.
        upper_energy: Of a_i^2 there.
    """

    marginal: Array
    product: Array
    skew: Array
    tanh: Array
    burst: Array
    upper: Array
    upper_energy: Array


class Surprises(NamedTuple):
    """Sums over the surprises u and the levels' squares q, as ``(lag, source column, target column)``.

    Attributes:
        counts: Of the products at each lag.
        total: Of u, ``(column,)``.
        unchanged: How often each column repeats its last value.
        cross: Of u_j(t - lag) u_i(t), from lag 0.
        cross_energy: Of that product's square, for the first few lags.
        even: Of q_j(t - lag) u_i(t), from lag 1.
        even_energy: Of that product's square.
        powers: Of the levels and of the surprises, along a first axis.
    """

    counts: Array
    total: Array
    unchanged: Array
    cross: Array
    cross_energy: Array
    even: Array
    even_energy: Array
    powers: Powers


class Sums(NamedTuple):
    """What a ``Lens`` takes of the data. ``sidec_jax.pcor.merge`` joins two."""

    moments: Moments
    terms: Moments | None
    surprises: Surprises | None


def accumulate(design: Lens, chunk: Array) -> Sums:
    """The sums of a ``(trajectory, time, node, feature)`` chunk. NaN removes the rows that it touches."""
    return _accumulate(design, jnp.asarray(chunk, jnp.result_type(chunk, 1.0)))


@jax.jit
@one_at_a_time
def _accumulate(design: Lens, chunk: Array) -> Sums:
    before = jnp.full((len(chunk), design.reach, *chunk.shape[2:]), jnp.nan, chunk.dtype)
    return accumulate_continued(design, jnp.concatenate([before, chunk], axis=1))


def accumulate_continued(design: Lens, chunk: AnyArray) -> Sums:
    """The same, if the chunk's first ``design.reach`` frames only repeat the end of the chunk before."""
    chex.assert_shape(chunk, (None, None, *design.rows.origin.shape))
    reach = design.reach
    return Sums(
        _moments(design.rows, chunk[:, reach - design.rows.lags :]),
        None if design.terms is None else _moments(design.terms, chunk[:, reach - 1 :]),
        None
        if design.whitening is None
        else _surprises(design.whitening, chunk, reach, design.dtype or chunk.dtype),
    )


@jax.jit
def _moments(design: Design, chunk: Array) -> Moments:
    return row_moments(*design_rows(design, chunk))


@jax.jit(static_argnums=(2, 3))
@jax.default_matmul_precision("highest")
def _surprises(whitening: Whitening, chunk: Array, reach: int, dtype: DTypeLike) -> Surprises:
    order = len(whitening.taps) - 1
    values = chunk.reshape(*chunk.shape[:2], -1)
    seen = ~jnp.isnan(values).any(axis=-1, keepdims=True)
    levels = lagged((jnp.where(seen, values, whitening.origin) - whitening.origin) / whitening.scale, order)
    usable = jnp.stack(lagged(seen, order)).all(axis=0)
    surprise = sum(tap * level for tap, level in zip(whitening.taps, levels, strict=True)) - whitening.drift
    bounded = levels[0].clip(-SQUARE_LIMIT, SQUARE_LIMIT)
    square = bounded**2 - whitening.square_mean - whitening.square_slope * bounded

    def by_column(series: Array | float) -> Array:
        """``(column, trajectory, time)``, in which a product over rows is fastest."""
        return jnp.moveaxis(usable * series, -1, 0).astype(dtype)

    lags, frames = reach - order, chunk.shape[1] - reach

    def at(series: Array, lag: Array | int) -> Array:
        return jax.lax.dynamic_slice_in_dim(series, lags - lag, frames, axis=2).reshape(len(series), -1)

    def products(source: Array, target: Array, first: int, last: int) -> Array:
        present = at(target, 0)
        return jax.lax.map(lambda lag: at(source, lag) @ present.T, jnp.arange(first, last + 1))

    u, q, ones = by_column(surprise.clip(-SURPRISE_LIMIT, SURPRISE_LIMIT)), by_column(square), by_column(1.0)
    near = min(lags, order, MOST_ROBUST_LAGS)
    both = jnp.stack([at(by_column(levels[0]), 0), at(u, 0)]).clip(-POWER_LIMIT, POWER_LIMIT)
    sums = Surprises(
        products(ones, ones, 0, lags)[:, 0, 0],
        at(u, 0).sum(axis=1),
        at(by_column(levels[0] == levels[1]), 0).sum(axis=1),
        products(u, u, 0, lags),
        products(u**2, u**2, 0, near),
        products(q, u, 1, near),
        products(q**2, u**2, 1, near),
        jax.lax.map(_powers, both),
    )
    return jax.tree.map(lambda each: each.astype(chunk.dtype), sums)


def _powers(series: Array) -> Powers:
    size, positive = jnp.log(jnp.cosh(series)), (series > 0).astype(series.dtype)
    marginal = jnp.stack([*(series**power for power in range(1, 5)), jnp.sign(series) * size]).sum(axis=2)
    factors = jnp.stack([series, series**2, jnp.tanh(series), positive * size, positive * series])
    product, skew, tanh, burst, upper = factors @ series.T
    return Powers(marginal, product, skew, tanh, burst, upper, positive @ (series**2).T)
