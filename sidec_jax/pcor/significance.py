"""Student and Fisher tail probabilities that stay finite, with finite gradients, where p underflows.

Use float64: with 1e5 degrees of freedom, float32 leaves only one or two correct digits.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.scipy.special import betainc, gammaln
from jax.typing import ArrayLike

FAR_TAIL = 1e-20
FRACTION_TERMS = 24
# An empirical null counts this many imaginary null pairs, so that a few nodes keep the theoretical one.
PRIOR_NULL_PAIRS = 24


class Significance(NamedTuple):
    """Student's t of a partial correlation, and its two-sided p-value."""

    t: Array
    p: Array
    log_p: Array


def pcor_significance(r: Array, dof: ArrayLike) -> Significance:
    """Test partial correlations against zero. For H rows and n nodes, ``dof`` is H - n."""
    t = r * jnp.sqrt(dof / jnp.maximum((1 - r) * (1 + r), jnp.finfo(r.dtype).eps))
    log_p = fisher_log_p(t**2, 1, dof)
    return Significance(t, jnp.exp(log_p), log_p)


def fisher_log_p(statistic: Array, tested: ArrayLike, dof: ArrayLike) -> Array:
    """log P(F > statistic), with ``tested`` and ``dof`` degrees of freedom. Differentiable in the first."""
    a, b = (jax.lax.stop_gradient(jnp.asarray(count, statistic.dtype)) / 2 for count in (dof, tested))
    odds = statistic * b / a
    null = odds < jnp.finfo(statistic.dtype).eps
    odds = jnp.where(null, 1, odds)
    p = betainc(a, b, 1 / (1 + odds))
    far = p < FAR_TAIL
    far_log_p = _log_beta_tail(a, b, jnp.where(far, odds, 1 + 2 * b))
    return jnp.where(null, 0, jnp.where(far, far_log_p, jnp.log(jnp.where(far, 1, p))))


def _log_beta_tail(a: Array, b: Array, odds: Array) -> Array:
    """log I_x(a, b) at x = 1 / (1 + odds), by its continued fraction, which is short in the far tail."""
    x = 1 / (1 + odds)

    def fold(rest: Array, m: Array) -> tuple[Array, None]:
        odd = -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
        even = (m + 1) * (b - m - 1) * x / ((a + 2 * m + 1) * (a + 2 * m + 2))
        return 1 + odd / (1 + even / rest), None

    fraction, _ = jax.lax.scan(
        fold, jnp.ones_like(x), jnp.arange(FRACTION_TERMS, dtype=x.dtype), reverse=True
    )
    log_beta = gammaln(a) + gammaln(b) - gammaln(a + b)
    return -a * jnp.log1p(odds) - b * jnp.log1p(1 / odds) - jnp.log(a * fraction) - log_beta


def null_inflation(statistic: Array, tested: ArrayLike, eligible: Array) -> Array:
    """How many times larger than chi-squared the median eligible statistic is; at least one."""
    ratios = jnp.where(eligible, statistic / (tested * (1 - 2 / (9 * tested)) ** 3), jnp.nan).ravel()
    return jnp.maximum(jnp.nanmedian(jnp.concatenate([ratios, jnp.ones(PRIOR_NULL_PAIRS, ratios.dtype)])), 1)


def false_discovery_q(p: Array, tested: Array) -> Array:
    """Benjamini-Hochberg q-values over the entries marked ``tested``; the others get one."""
    flat = jnp.where(tested, p, jnp.inf).ravel()
    order = jnp.argsort(flat)
    bound = flat[order] * jnp.maximum(tested.sum(), 1) / jnp.arange(1, flat.size + 1)
    q = jnp.minimum(jax.lax.cummin(bound, reverse=True), 1)
    return jnp.empty_like(q).at[order].set(q).reshape(p.shape)
