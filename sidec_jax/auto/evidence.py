"""The pure core of ``auto``: from a plan and sums to probabilities, scores and calls."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from sidec_jax.auto.calling import call_edges, log_odds
from sidec_jax.auto.judge.inputs import Stacked, stack
from sidec_jax.auto.judge.ruling import Weights, packaged_weights, rule
from sidec_jax.auto.knowledge import Told
from sidec_jax.auto.plan import Plan
from sidec_jax.auto.sums import Sums
from sidec_jax.auto.views import Sight, take_views
from sidec_jax.compiling import Jit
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


def weigh_views(
    plan: Plan, sight: Sight, fdr: ArrayLike, judge: Weights | None = None, jit: Jit = jax.jit
) -> Weighed:
    known: Any = np.zeros(plan.allowed.shape, bool) if plan.known is None else plan.known
    told = Told(plan.allowed, known)
    dtype = sight.test.effect.dtype
    views, tested = jit(read_views, static_argnames="dtype")(sight, told.allowed, plan.design.dtype or dtype)
    return Weighed(
        **tested,
        **jit(_decide, static_argnames="dtype")(judge or packaged_weights(), views, told, fdr, dtype),
    )


def read_views(sight: Sight, allowed: Array, dtype: Any) -> tuple[Stacked, dict[str, Array]]:
    """The judge's input, and the results that need no judge."""
    test, (weights, lags) = sight.test, _weight_and_lag(sight)
    statistic = jax.lax.stop_gradient(test.effect * test.dof / test.tested)
    p = jnp.where(allowed, jnp.exp(fisher_log_p(statistic, test.tested, test.dof)), 1)
    tested = {"weights": weights * allowed, "lags": lags * allowed, "p": p, "rows": sight.views["rows"]}
    return stack(sight.views, dtype), tested


def _decide(judge: Weights, views: Stacked, told: Told, fdr: ArrayLike, dtype: Any) -> dict[str, Array]:
    ruling = jax.tree.map(lambda part: part.astype(dtype), rule(judge, views, told))
    odds = log_odds(ruling, told)
    selected, directed, q = call_edges(jax.lax.stop_gradient(odds), told, fdr)
    return {
        # This is -log(1 - probability), which does not round to ties at either end.
        "scores": jax.nn.softplus(odds.edge),
        "selected": selected,
        "directed": directed,
        "q": q,
        "probability": jax.nn.sigmoid(odds.edge),
        "limits": jax.nn.sigmoid(ruling.limits),
        "novelty": ruling.novelty,
    }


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
