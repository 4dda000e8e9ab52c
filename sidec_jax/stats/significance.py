"""Student and Fisher tail probabilities that stay finite, with finite gradients, where p underflows.

Use float64: with 1e5 degrees of freedom, float32 leaves only one or two correct digits.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.scipy.special import gammaln
from jax.typing import ArrayLike

FRACTION_TERMS = 40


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
    # The fraction is short on one side of the mean. On the other, it gives 1 - p with a and b swapped.
    far = odds * (a + 1) > b + 1
    log_tail = _log_beta_tail(jnp.where(far, a, b), jnp.where(far, b, a), jnp.where(far, odds, 1 / odds))
    return jnp.where(null, 0, jnp.where(far, log_tail, jnp.log1p(-jnp.exp(jnp.where(far, -1, log_tail)))))


def _log_beta_tail(a: Array, b: Array, odds: Array) -> Array:
    """log I_x(a, b) at x = 1 / (1 + odds), by its continued fraction."""
    x = 1 / (1 + odds)

    def fold(rest: Array, m: Array) -> tuple[Array, None]:
        # This is 1 + odd / (1 + even / rest), with the terms' denominators cleared.
        middle = a + 2 * m + 1
        lower = rest * middle * (middle + 1)
        upper = lower + (m + 1) * (b - m - 1) * x
        return 1 - (a + m) * (a + b + m) * x * lower / ((middle - 1) * middle * upper), None

    terms = jnp.arange(FRACTION_TERMS, dtype=x.dtype)
    fraction, _ = jax.lax.scan(fold, jnp.ones_like(x), terms, reverse=True)
    log_beta = gammaln(a) + gammaln(b) - gammaln(a + b)
    return -a * jnp.log1p(odds) - b * jnp.log1p(1 / odds) - jnp.log(a * fraction) - log_beta


def as_integers(values: Array) -> Array:
    """Floats that are not negative order as their bit patterns do, which XLA sorts far faster."""
    return jax.lax.bitcast_convert_type(
        jnp.abs(jax.lax.stop_gradient(values)), f"int{8 * values.dtype.itemsize}"
    )


def false_discovery_q(p: Array, tested: Array) -> Array:
    """Benjamini-Hochberg q-values over the entries marked ``tested``; the others get one."""
    bits = as_integers(jnp.where(tested, p, jnp.inf))
    ordered = jax.lax.sort(bits.ravel(), is_stable=False)
    rank = jnp.arange(1, p.size + 1, dtype=p.dtype)
    bound = jax.lax.bitcast_convert_type(ordered, p.dtype) * jnp.maximum(tested.sum(), 1) / rank
    return jnp.minimum(jax.lax.cummin(bound, reverse=True), 1)[jnp.searchsorted(ordered, bits)]


def step_up(p: np.ndarray) -> np.ndarray:
    """The same for a few p-values on the host, where nothing needs compiling."""
    order, q = np.argsort(p)[::-1], np.empty(len(p))
    q[order] = np.minimum.accumulate(p[order] * len(p) / np.arange(len(p), 0, -1))
    return q
