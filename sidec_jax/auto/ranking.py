"""One score from several kinds of evidence, each weighted by how much of it stands above its noise."""

import jax
import jax.numpy as jnp
from jax import Array

from sidec_jax.auto.calling import Tests
from sidec_jax.stats.linalg import safe_sqrt
from sidec_jax.stats.moments import positive_or_one
from sidec_jax.stats.order import quantiles
from sidec_jax.stats.significance import null_inflation

NORMAL_QUARTILE_RANGE = 1.349
MOST_HUB_WEIGHT = 2.0
LEAST_RELIABILITY = 0.05
# The less likely direction of a same-step link keeps this share, so it still outranks unlinked pairs.
LEAST_DIRECTION_SHARE = 0.3
# However clear, a same-step link may be a hidden common cause: its z-score levels off here.
MOST_SAME_STEP = 20.0


def strength(tests: Tests) -> Array:
    """The root of the likelihood-ratio statistic: a z-score, for one coefficient."""
    return safe_sqrt(tests.dof * jnp.log1p(tests.effect))


def favour_hubs(scores: Array, allowed: Array) -> Array:
    """Add each source's level of influence, as in a random-effects model of the scores.

    The level is shrunk to the mean unless sources really differ, and counts in proportion to noise over
    signal. So it breaks near-ties in weak data, and leaves clear evidence alone.
    """
    energy, count = scores**2 * allowed, allowed.sum(axis=1)
    level = energy.sum(axis=1) / positive_or_one(count)
    mean = _mean(level, count > 0)
    chance = _mean((energy - level[:, None]) ** 2 / positive_or_one(count)[:, None], allowed)
    shrinkage = jnp.maximum(1 - chance / positive_or_one(_mean((level - mean) ** 2, count > 0)), 0)
    level = safe_sqrt(mean + shrinkage * (level - mean))

    low, high = quantiles(scores, allowed, [0.25, 0.75])
    # Sampling noise gives a z-score a variance of 1 at most; any wider spread is signal.
    noise = jnp.minimum(((high - low) / NORMAL_QUARTILE_RANGE) ** 2, 1)
    signal = _mean((scores - _mean(scores, allowed)) ** 2, allowed) - noise
    weight = noise / positive_or_one(jnp.maximum(signal, noise / MOST_HUB_WEIGHT))
    return scores + weight * (level - jnp.where(count > 0, level, level.max()).min())[:, None]


def add_same_step(scores: Array, lagged: Tests, same: Tests, orientation: Array) -> Array:
    """Add same-step evidence in quadrature, shared between a pair's two directions by their odds."""
    lag_statistic = strength(lagged) ** 2 * lagged.eligible
    same_statistic = strength(same) ** 2 / same.inflation * same.eligible
    lag_chance = _mean(lagged.tested, lagged.eligible) * null_inflation(
        lag_statistic, lagged.tested, lagged.eligible
    )
    weight = _reliability(same_statistic, same.tested, same.eligible) / _reliability(
        lag_statistic, lag_chance, lagged.eligible
    )
    odds = orientation + (lag_statistic - lag_statistic.T) / 2
    share = jnp.where(lagged.eligible.T, jax.nn.sigmoid(odds / 2), 1)
    share = LEAST_DIRECTION_SHARE + (1 - LEAST_DIRECTION_SHARE) * share
    bonus = weight * same_statistic
    return safe_sqrt(scores**2 + share * bonus / (1 + bonus / MOST_SAME_STEP**2))


def _reliability(statistic: Array, chance: Array, eligible: Array) -> Array:
    """The share of the mean statistic that chance does not account for."""
    observed = jnp.maximum(_mean(statistic, eligible), 1e-6)
    return jnp.maximum(1 - jnp.maximum(chance, 1) / observed, LEAST_RELIABILITY)


def _mean(values: Array, where: Array) -> Array:
    return jnp.sum(values * where) / jnp.maximum(where.sum(), 1)
