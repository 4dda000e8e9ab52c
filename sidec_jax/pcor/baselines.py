"""The correlation baselines of the SIDEC paper. All are symmetric, and look within one frame.

The first three read ``lagged_moments(z, lag=0)``.
"""

import jax
import jax.numpy as jnp
from jax import Array

from sidec_jax.stats.linalg import inverse, regular_correlation, ridge, safe_sqrt, without_diagonal
from sidec_jax.stats.moments import Moments, positive_or_one


def pearson(moments: Moments) -> Array:
    return without_diagonal(jnp.clip(regular_correlation(moments.scatter), -1, 1))


@jax.default_matmul_precision("highest")
def semi_partial(moments: Moments) -> Array:
    """The correlation of one node with what all the rest leave of the other; the larger of the two ways."""
    precision = inverse(regular_correlation(moments.scatter))
    own = jnp.diag(precision)
    one_way = -precision * jax.lax.rsqrt(own * jnp.maximum(jnp.outer(own, own) - precision**2, own / 2))
    return without_diagonal(jnp.where(jnp.abs(one_way) >= jnp.abs(one_way.T), one_way, one_way.T))


def low_order(moments: Moments) -> Array:
    """Each pair's weakest partial correlation given no, one or two other nodes, in O(n^4) time."""
    correlation = regular_correlation(moments.scatter)
    nodes = jnp.arange(len(correlation))

    def weaker(best: Array, covariance: Array, first: Array, second: Array) -> Array:
        scale = jax.lax.rsqrt(jnp.maximum(jnp.diag(covariance), ridge(covariance)))
        r, free = covariance * jnp.outer(scale, scale), (nodes != first) & (nodes != second)
        return jnp.where(jnp.outer(free, free) & (jnp.abs(r) < jnp.abs(best)), r, best)

    def given(covariance: Array, node: Array) -> Array:
        variance = jnp.maximum(covariance[node, node], ridge(covariance))
        return covariance - jnp.outer(covariance[node], covariance[node]) / variance

    def with_first(first: Array, best: Array) -> Array:
        once = given(correlation, first)
        # Conditioning on the same node twice changes nothing, which covers the first order.
        return jax.lax.fori_loop(
            0, len(nodes), lambda second, best: weaker(best, given(once, second), first, second), best
        )

    return without_diagonal(jax.lax.fori_loop(0, len(nodes), with_first, jnp.clip(correlation, -1, 1)))


@jax.default_matmul_precision("highest")
def distance_correlation(frames: Array) -> tuple[Array, Array]:
    """Distance correlations of ``(frame, node)`` values, in O(frames^2) time, and a test statistic.

    Under independence, the statistic's upper tail is bounded by that of chi-squared with one degree of
    freedom (Szekely, Rizzo and Bakirov, 2007).
    """
    frames = frames - frames[0]
    frames = frames / positive_or_one(jnp.abs(frames).max(axis=0))
    row_means = jax.lax.map(lambda frame: jnp.abs(frames - frame).mean(axis=0), frames)
    mean = row_means.mean(axis=0)

    def add(total: Array, row: tuple[Array, Array]) -> tuple[Array, None]:
        centred = jnp.abs(frames - row[0]) - row[1] - row_means + mean
        return total + centred.T @ centred / len(frames) ** 2, None

    covariance, _ = jax.lax.scan(add, jnp.zeros((mean.size,) * 2, frames.dtype), (frames, row_means))
    statistic = len(frames) * covariance / positive_or_one(jnp.outer(mean, mean))
    return without_diagonal(safe_sqrt(jnp.minimum(regular_correlation(covariance), 1))), statistic
