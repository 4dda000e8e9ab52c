"""The pure core of ``auto``: from a plan and moments to scores, p-values and calls."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from sidec_jax.auto.calling import MINIMUM_EFFECT, Tests, call_edges
from sidec_jax.auto.plan import Plan
from sidec_jax.auto.ranking import add_same_step, favour_hubs, strength
from sidec_jax.auto.same_step import same_step_tests
from sidec_jax.stats import block_regression as block
from sidec_jax.stats.design import level_and_increment_variance, residual_floor
from sidec_jax.stats.linalg import regular_correlation, safe_sqrt
from sidec_jax.stats.moments import Moments, positive_or_one

# Set by simulation of independent AR(1) series up to random walks: see experiments/calibration.py.
PERSISTENCE_INFLATION = 8.0


class Weighed(NamedTuple):
    """The ``[source, target]`` matrices of a ``Graph``."""

    scores: Array
    selected: Array
    directed: Array
    weights: Array
    lags: Array
    p: Array
    q: Array


@jax.default_matmul_precision("highest")
def weigh_evidence(
    plan: Plan, moments: Moments, fdr: ArrayLike = 0.05, min_effect: ArrayLike = MINIMUM_EFFECT
) -> Weighed:
    """Rank and call every edge. The scores are differentiable in the moments."""
    features = plan.design.origin.shape[1]
    size = plan.design.lags * features
    correlation = regular_correlation(moments.scatter)
    floor = residual_floor(plan.design, jnp.diag(moments.scatter))
    outputs, owners = _outputs(plan)
    if plan.sets is None:
        regression = block.dense_regression(correlation, outputs, size)
    else:
        regression = block.sparse_regression(correlation, outputs, size, jnp.asarray(plan.sets))

    given = (regression.member.sum(axis=1) + ~regression.member.T) * size + (plan.terms >= 0).sum(axis=1)
    # An imputed target has no residual, so its rows neither count nor dilute the noise.
    lagged = Tests(
        effect=block.block_effects(regression, floor, owners) * plan.observed,
        tested=(size + block.involves(owners).sum(axis=2).T) * features,
        dof=jnp.maximum(moments.rows * plan.observed - given - plan.fitted, 1),
        inflation=_persistence_inflation(plan, moments),
        eligible=jnp.asarray(plan.allowed),
    )
    scores = strength(lagged)
    if plan.pairwise is not None:
        alone = lagged._replace(effect=_pairwise_effects(correlation, floor, size) * plan.observed)
        scores = (1 - plan.pairwise) * scores + plan.pairwise * strength(alone)
    if plan.hubs:
        scores = favour_hubs(scores, lagged.eligible)
    sign, lags = _sign_and_lag(regression, floor)
    weights = sign * safe_sqrt(lagged.effect / (1 + lagged.effect))

    same = None
    if plan.same_step is not None:
        residual = block.residual_covariance(correlation, regression, outputs, plan.terms >= 0)
        doubt = 0 if plan.pairwise is None else plan.pairwise
        same, same_weights = same_step_tests(residual, floor, lagged.dof.min(), plan.same_step.pairs, doubt)
        scores = add_same_step(scores, lagged, same, plan.same_step.orientation)
    selected, directed, p, q = call_edges(lagged, same, plan.design.lags, plan.observed, fdr, min_effect)
    if same is not None:
        weights, lags = jnp.where(directed, weights, same_weights), jnp.where(directed, lags, 0)
    allowed = lagged.eligible
    return Weighed(scores * allowed, selected, directed, weights * allowed, lags * allowed, p, q)


def _outputs(plan: Plan) -> tuple[Array, Array]:
    """Each target's term and increment columns, and the nodes that its terms are made of."""
    design = plan.design
    nodes, features = design.origin.shape
    first_term = nodes * design.lags * features
    increments = first_term + len(design.products) + jnp.arange(nodes * features).reshape(nodes, features)
    owners = jnp.concatenate([design.products // features, jnp.full((1, 2), -1)])[plan.terms]
    return jnp.concatenate([first_term + jnp.maximum(plan.terms, 0), increments], axis=1), owners


def _pairwise_effects(correlation: Array, floor: Array, size: int) -> Array:
    """The simplest model there is: one linear lag, given only the target's own."""
    nodes, features = floor.shape
    latest = (jnp.arange(nodes)[:, None] * size + jnp.arange(features)).ravel()
    kept = jnp.concatenate([latest, jnp.arange(len(correlation) - floor.size, len(correlation))])
    outputs = floor.size + jnp.arange(floor.size).reshape(nodes, features)
    regression = block.sparse_regression(
        correlation[jnp.ix_(kept, kept)], outputs, features, jnp.arange(nodes)[:, None]
    )
    return block.block_effects(regression, floor, jnp.zeros((nodes, 0, 2), int))


def _persistence_inflation(plan: Plan, moments: Moments) -> Array:
    """How much wider the null is for two series that forget slowly, as in spurious regression."""
    level, increment = level_and_increment_variance(plan.design, jnp.diag(moments.scatter))
    memory = jnp.clip(1 - increment / positive_or_one(2 * level), 0, 1).max(axis=1)
    shared = jnp.outer(memory, memory)
    independent_stretches = moments.rows / plan.fitted * (1 - shared) / (1 + shared)
    return 1 + PERSISTENCE_INFLATION * shared / (1 + independent_stretches)


def _sign_and_lag(regression: block.Regression, floor: Array) -> tuple[Array, Array]:
    """Both from the source's one column that says most about one of the target's features."""
    nodes, features = floor.shape
    noise = jnp.diagonal(regression.residual, axis1=1, axis2=2)[:, -features:] + floor
    single = (regression.single[..., -features:] / jnp.sqrt(noise)[:, None, None]).reshape(nodes, nodes, -1)
    best = jnp.abs(single).argmax(axis=2)
    sign = jnp.sign(jnp.take_along_axis(single, best[..., None], axis=2)[..., 0])
    return sign.T, best.T // features**2 + 1
