"""The conditional test: what all of a source's lags and features add to the forecast of a target."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from sidec_jax.auto.views.blocks import as_correlation
from sidec_jax.auto.views.names import Views
from sidec_jax.stats import block_regression as block
from sidec_jax.stats import stepwise
from sidec_jax.stats.batches import for_each_target
from sidec_jax.stats.design import Design, level_and_increment_variance, residual_floor
from sidec_jax.stats.linalg import regular_correlation
from sidec_jax.stats.moments import Moments, positive_or_one

MOST_GIVEN = 11


class Test(NamedTuple):
    """One F test per pair, as ``[source, target]`` matrices.

    Attributes:
        effect: Explained over residual variance.
        tested: The number of coefficients tested.
        dof: The residual degrees of freedom.
        sign: That of the source's column that says most.
        lags: That column's lag.
    """

    effect: Array
    tested: Array
    dof: Array
    sign: Array
    lags: Array

    @property
    def correlation(self) -> Array:
        return self.sign * as_correlation(self.effect)


@jax.default_matmul_precision("highest")
def linear_test(
    design: Design, moments: Moments, allowed: Array, observed: Array, fitted: Array, dense: bool
) -> tuple[Test, Views]:
    """The test, and the views that even the widest data can afford."""
    nodes, features = design.origin.shape
    test, unexplained = _test(design, moments, jnp.zeros((nodes, 0), int), allowed, observed, fitted, dense)
    one_lag, own_share = _one_lag(design, moments)
    level, increment = level_and_increment_variance(design, jnp.diag(moments.scatter))
    return test, {
        "conditional": test.correlation,
        "one lag": one_lag,
        "persistence": jnp.log(increment / positive_or_one(2 * level) + 1e-5).mean(axis=1),
        "own share": jnp.log(own_share).mean(axis=1),
        "explained": jnp.log(unexplained / own_share).mean(axis=1),
        "observed": observed,
        "rows": jnp.maximum(moments.rows - fitted, 4),
        "weight": jnp.log(positive_or_one(moments.weight) / positive_or_one(moments.rows)),
        "lags": jnp.log(1.0 * design.lags),
        "features": jnp.log(1.0 * features),
        "conditions on all": jnp.asarray(1.0 * dense),
    }


@jax.default_matmul_precision("highest")
def test_with_terms(
    design: Design,
    moments: Moments,
    terms: Array,
    linear: Test,
    allowed: Array,
    observed: Array,
    fitted: Array,
    dense: bool,
) -> tuple[Test, Views]:
    """The same at one lag, with squares and products. It stands in for the linear test of their targets."""
    test, _ = _test(design, moments, terms, allowed, observed, fitted, dense)
    has_terms = (terms >= 0).any(axis=1)
    merged = jax.tree.map(lambda new, old: jnp.where(has_terms, new, old), test, linear)
    return merged, {"with terms": merged.correlation}


def _test(
    design: Design,
    moments: Moments,
    terms: Array,
    allowed: Array,
    observed: Array,
    fitted: Array,
    dense: bool,
) -> tuple[Test, Array]:
    """Also returns the share of each increment's variance that the linear part leaves."""
    nodes, features = design.origin.shape
    size = design.lags * features
    correlation, floor = (
        regular_correlation(moments.scatter),
        residual_floor(design, jnp.diag(moments.scatter)),
    )
    increments = len(correlation) - floor.size + jnp.arange(floor.size).reshape(nodes, features)
    outputs = jnp.concatenate([nodes * size + jnp.maximum(terms, 0), increments], axis=1)
    owners = jnp.concatenate([design.products // features, jnp.full((1, 2), -1)])[terms]
    if dense:
        regression = block.dense_regression(correlation, outputs, size)
    else:
        sets = _conditioning_sets(jax.lax.stop_gradient(correlation), floor, allowed, moments.weight, size)
        regression = block.sparse_regression(correlation, outputs, size, sets)

    noise = jnp.abs(jnp.diagonal(regression.residual, axis1=1, axis2=2)[:, -features:]) + floor
    single = (regression.single[..., -features:] / jnp.sqrt(noise)[:, None, None]).reshape(nodes, nodes, -1)
    best = jnp.abs(single).argmax(axis=2)
    given = (regression.member.sum(axis=1, where=observed > 0) + ~regression.member.T) * size + (
        terms >= 0
    ).sum(axis=1)
    # An imputed target has no residual, so its rows neither count nor dilute the noise.
    test = Test(
        effect=block.block_effects(regression, floor, owners) * observed,
        tested=(size + block.involves(owners).sum(axis=2).T) * features,
        dof=jnp.maximum(moments.rows * observed - given - fitted, 1),
        sign=jnp.where(jnp.take_along_axis(single, best[..., None], axis=2)[..., 0].T < 0, -1, 1),
        lags=best.T // features**2 + 1,
    )
    return test, noise


def _conditioning_sets(correlation: Array, floor: Array, allowed: Array, rows: Array, size: int) -> Array:
    """Each target, then the nodes whose columns forward selection adds for it: ``(target, slot)``."""
    (nodes, features), width = floor.shape, len(floor) * size
    steps = min(MOST_GIVEN, (nodes - 1) * size)

    def select(column: Array) -> tuple[Array]:
        def row_of(pivot: Array) -> Array:
            return correlation[pivot, :width]

        target, least = column // features, floor.ravel()[column]
        own = stepwise.given(
            row_of,
            row_of(len(correlation) - floor.size + column),
            least,
            target * size + jnp.arange(size),
            steps,
        )
        return (
            stepwise.forward(row_of, own, least, allowed[:, target].repeat(size), rows, steps).pivots[size:]
            // size,
        )

    (owners,) = for_each_target(select, floor.size, (size + steps) * width)
    owners = owners.reshape(nodes, features, steps).mT.reshape(nodes, -1)
    repeated = jnp.tril(owners[:, :, None] == owners[:, None], -1).any(axis=2) | (owners < 0)
    first = jnp.argsort(repeated, axis=1, stable=True)[:, : min(MOST_GIVEN, nodes - 1)]
    members = jnp.take_along_axis(jnp.where(repeated, -1, owners), first, axis=1)
    # Few rows cannot bear many members.
    members = jnp.where(jnp.arange(members.shape[1]) < jnp.maximum(rows / (5 * size) - 1, 1), members, -1)
    return jnp.concatenate([jnp.arange(nodes)[:, None], members], axis=1)


def _one_lag(design: Design, moments: Moments) -> tuple[Array, Array]:
    """The simplest model there is: one lag, given only the target's own. Also what that own lag leaves."""
    nodes, features = design.origin.shape
    floor = residual_floor(design, jnp.diag(moments.scatter))
    latest = (jnp.arange(nodes)[:, None] * design.lags * features + jnp.arange(features)).ravel()
    kept = jnp.concatenate([latest, jnp.arange(len(moments.scatter) - floor.size, len(moments.scatter))])
    correlation = regular_correlation(
        moments.scatter if design.lags == 1 else moments.scatter[jnp.ix_(kept, kept)]
    )
    outputs = floor.size + jnp.arange(floor.size).reshape(nodes, features)
    regression = block.sparse_regression(correlation, outputs, features, jnp.arange(nodes)[:, None])
    effect = block.block_effects(regression, floor, jnp.zeros((nodes, 0, 2), int))
    left = jnp.abs(jnp.diagonal(regression.residual, axis1=1, axis2=2)) + floor
    return jnp.sign(regression.single.sum(axis=(2, 3)).T) * as_correlation(effect), left
