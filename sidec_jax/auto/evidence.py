"""The pure core of ``auto``: from a plan and sums to probabilities, scores and calls."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from sidec_jax.auto.calling import call_edges, log_odds
from sidec_jax.auto.judge.inputs import stack
from sidec_jax.auto.judge.ruling import Weights, packaged_weights, rule
from sidec_jax.auto.knowledge import Told
from sidec_jax.auto.plan import Plan
from sidec_jax.auto.sums import Sums
from sidec_jax.auto.views import Sight, take_views
from sidec_jax.stats.significance import fisher_log_p


class Weighed(NamedTuple):
    """The ``[source, target]`` matrices of a ``Graph``, and then what its verdict is made from.

    Attributes:
        limits: The probability of each of the judge's ``LIMITS``.
        novelty: How far each summary of the data lies outside what the judge has seen.
        rows: How many rows the views had.
    """

    scores: Array
    selected: Array
    directed: Array
    weights: Array
    lags: Array
    p: Array
    q: Array
    probability: Array
    limits: Array
    novelty: Array
    rows: Array


def weigh_evidence(plan: Plan, moments: Sums, fdr: ArrayLike = 0.05, judge: Weights | None = None) -> Weighed:
    """Judge every edge. Scores, probabilities and weights are differentiable in the sums.

    Args:
        plan: From ``make_plan`` or ``linear_plan``.
        moments: From ``accumulate(plan.design, chunk)``, perhaps merged over chunks.
        fdr: The false discovery rate at which edges are selected.
        judge: The network's weights; by default the package's.
    """
    return weigh_views(plan, take_views(plan, moments), fdr, judge)


def weigh_views(plan: Plan, sight: Sight, fdr: ArrayLike, judge: Weights | None = None) -> Weighed:
    told = Told(plan.allowed, plan.allowed & False if plan.known is None else plan.known)
    return _decide(
        judge or packaged_weights(), sight, told, fdr, plan.design.dtype or sight.test.effect.dtype
    )


@jax.jit(static_argnames="dtype")
def _decide(judge: Weights, sight: Sight, told: Told, fdr: ArrayLike, dtype: Any) -> Weighed:
    test, allowed = sight.test, told.allowed
    ruling = jax.tree.map(
        lambda part: part.astype(test.effect.dtype), rule(judge, stack(sight.views, dtype), told)
    )
    odds = log_odds(ruling, told)
    selected, directed, q = call_edges(jax.lax.stop_gradient(odds), told, fdr)
    statistic = jax.lax.stop_gradient(test.effect * test.dof / test.tested)
    p = jnp.where(allowed, jnp.exp(fisher_log_p(statistic, test.tested, test.dof)), 1)
    weights, lags = _weight_and_lag(sight)
    return Weighed(
        # This is -log(1 - probability), which does not round to ties at either end.
        jax.nn.softplus(odds.edge),
        selected,
        directed,
        weights * allowed,
        lags * allowed,
        p,
        q,
        jax.nn.sigmoid(odds.edge),
        jax.nn.sigmoid(ruling.limits),
        ruling.novelty,
        sight.views["rows"],
    )


def _weight_and_lag(sight: Sight) -> tuple[Array, Array]:
    """Of whichever says most: the conditional test, the same step, or a delay beyond the test's lags."""
    options: list[tuple[Array, Any]] = [(sight.test.correlation, sight.test.lags)]
    if "full residual, partial" in sight.views:
        options.append((sight.views["full residual, partial"], 0))
    if sight.delays is not None:
        options.append(sight.delays)
    weights, lags = options[0]
    for other, lag in options[1:]:
        stronger = jnp.abs(other) > jnp.abs(weights)
        weights, lags = jnp.where(stronger, other.clip(-1, 1), weights), jnp.where(stronger, lag, lags)
    return weights, lags
