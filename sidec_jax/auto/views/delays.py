"""Long delays: the surprises' cross-correlation, alone and given the delayed sources that explain more."""

import jax
import jax.numpy as jnp
from jax import Array

from sidec_jax.auto.sums import Surprises
from sidec_jax.auto.views.blocks import combined, per_node, strongest
from sidec_jax.auto.views.names import Views
from sidec_jax.auto.views.surprises import cross_correlations
from sidec_jax.stats import stepwise
from sidec_jax.stats.batches import for_each_target
from sidec_jax.stats.design import INCREMENT_FLOOR
from sidec_jax.stats.linalg import safe_sqrt

STEPS = 6


@jax.default_matmul_precision("highest")
def delay_views(
    sums: Surprises, allowed: Array, signs: Array, tested: int
) -> tuple[Views, tuple[Array, Array]]:
    """The views; and each pair's peak, if it lies beyond the ``tested`` lags, with its delay.

    ``signs`` turn the surprises back to the columns' own signs.
    """
    nodes, cross = len(allowed), cross_correlations(sums)
    lags, columns = len(cross) - 1, cross.shape[1]
    # Two delayed columns correlate as they do at the difference of their delays, so no lagged rows are
    # needed.
    by_difference = jnp.concatenate([cross[::-1], cross[1:].mT]).swapaxes(0, 1)
    by_target = cross[1:].reshape(-1, columns).T

    def row_of(pivot: Array) -> Array:
        start = pivot % columns, lags - pivot // columns, 0 * pivot
        return jax.lax.dynamic_slice(by_difference, start, (1, lags, columns)).ravel()

    def conditional(column: Array) -> tuple[Array, Array]:
        correlations, floor = by_target[column], jnp.asarray(INCREMENT_FLOOR, cross.dtype)
        target = column // (columns // nodes)
        candidates = jnp.tile(allowed[:, target].at[target].set(True).repeat(columns // nodes), lags)
        start = stepwise.given(row_of, correlations, floor, jnp.zeros(0, int), STEPS)
        sweep = stepwise.forward(row_of, start, floor, candidates, sums.counts[0], STEPS)
        partial = stepwise.given_the_others(sweep, correlations).reshape(lags, columns)
        return strongest(partial), jnp.abs(partial).reshape(lags, nodes, -1).max(axis=2)

    sparse, sizes = for_each_target(conditional, columns, (STEPS + 2) * lags * columns)
    delay = 1 + sizes.reshape(nodes, -1, lags, nodes).max(axis=1).argmax(axis=1).T
    breadth = safe_sqrt(jnp.mean(cross[1:] ** 2, axis=0))
    of_columns = {
        "delay peak": strongest(cross[1:]),
        "delay sum": cross[1:].sum(axis=0) / lags**0.5,
        "delay breadth": breadth,
        "delay, sparse": sparse.T,
    }
    views = {name: combined(view, nodes) for name, view in of_columns.items()}
    peak = combined(sparse.T * jnp.sign(signs) * jnp.sign(signs)[:, None], nodes) * (delay > tested)
    echo = jnp.log1p(jnp.diag(breadth) * safe_sqrt(sums.counts[0]))
    return views | {"delay length": jnp.log(1.0 * delay), "echo": per_node(echo, nodes)}, (peak, delay)
