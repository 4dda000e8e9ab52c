"""The views that second moments give: pairwise, dense and sparse, across steps and within one."""

from functools import partial

import jax
import jax.numpy as jnp
from jax import Array

from sidec_jax.auto.views.blocks import as_correlation, combined, per_node
from sidec_jax.auto.views.names import Views
from sidec_jax.stats import stepwise
from sidec_jax.stats.batches import for_each_target
from sidec_jax.stats.design import Design, residual_floor
from sidec_jax.stats.linalg import inverse, regular_correlation, ridge, safe_sqrt
from sidec_jax.stats.moments import Moments, positive_or_one

SPARSE_STEPS = 8


@jax.default_matmul_precision("highest")
def linear_views(design: Design, moments: Moments, allowed: Array, observed: Array) -> Views:
    (nodes, features), real = design.origin.shape, observed > 0
    columns, size = real.sum(dtype=moments.weight.dtype) * features, design.lags * features
    width, rows = nodes * size, jnp.maximum(moments.weight, 4)
    latest = (jnp.arange(nodes)[:, None] * size + jnp.arange(features)).ravel()
    correlation, floor = _of_levels(design, moments, latest)
    past, cross, present = (
        correlation[:width, :width],
        correlation[:width, width:],
        correlation[width:, width:],
    )

    own_residual, own_slopes = _given_own_past(past, cross, present, nodes)
    own_residual += jnp.diag(floor)
    # A ridge near the ratio of columns to rows steadies a dense fit, and vanishes with enough rows.
    penalty = 2 / rows * jnp.exp(jnp.log(jnp.abs(jnp.diag(own_residual))).mean(where=real.repeat(features)))
    before, across = past[jnp.ix_(latest, latest)], cross[latest]
    dense_fit = partial(_dense, floor=floor, shrinkage=columns / rows + 1e-4, nodes=nodes)
    one_lag = jax.vmap(partial(dense_fit, penalty=columns * penalty))(
        jnp.stack([before, present]), jnp.stack([across, across.T]), jnp.stack([present, before])
    )[0]["dense first lag"]
    dense, same_step_share = dense_fit(past, cross, present, penalty=design.lags * columns * penalty)
    # With time reversed: the source's present against the target's last value, given the target's present.
    memory = jnp.diag(across)
    left = jnp.maximum(1 - present**2, 1e-6) * (jnp.abs(1 - memory**2) + floor)
    same_step = jax.vmap(lambda each: _partial(each, 2 * columns / rows + 1e-4))(
        jnp.stack([present, own_residual])
    )

    of_columns = {
        "level": present,
        "level, partial": same_step[0],
        "own residual": regular_correlation(own_residual),
        "own residual, partial": same_step[1],
        "pairwise, reversed": (across.T - present * memory) * jax.lax.rsqrt(left),
    }
    of_nodes = {
        "own residual share": jnp.log(jnp.abs(jnp.diag(own_residual))),
        "same-step share": same_step_share,
        "second lag": jnp.tanh(own_slopes[:, 1] if size > 1 and features == 1 else 0 * floor),
    }
    return (
        {name: combined(view, nodes) for name, view in of_columns.items()}
        | {name: per_node(view, nodes) for name, view in of_nodes.items()}
        | {"dense one lag": one_lag[0], "dense one lag, reversed": one_lag[1]}
        | dense
        | _stepwise(correlation, floor, allowed, rows, size, 2 * (columns - features))
    )


def _of_levels(design: Design, moments: Moments, latest: Array) -> tuple[Array, Array]:
    """The correlations of ``[past, present]`` in place of ``[past, increments]``, and the present's floor."""
    scatter, width = moments.scatter, len(moments.scatter) - len(latest)
    floor = residual_floor(design, jnp.diag(scatter)).ravel() * positive_or_one(jnp.diag(scatter)[width:])
    scatter = scatter.at[width:].add(scatter[latest])
    scatter = scatter.at[:, width:].add(scatter[:, latest])
    return regular_correlation(scatter), floor / positive_or_one(jnp.diag(scatter)[width:]) + 10 * ridge(
        floor
    )


def _given_own_past(past: Array, cross: Array, present: Array, nodes: int) -> tuple[Array, Array]:
    """The covariance of the residuals on each node's own past, and the slopes, ``(column, own)``."""
    size = len(past) // nodes
    own = jnp.einsum("iaib->iab", past.reshape(nodes, size, nodes, size))
    slopes = inverse(own) @ jnp.einsum("iaif->iaf", cross.reshape(nodes, size, nodes, -1))

    def fitted(matrix: Array) -> Array:
        return jnp.einsum("iaf,iac->ifc", slopes, matrix.reshape(nodes, size, -1)).reshape(len(present), -1)

    explained = fitted(cross)
    return present - explained - explained.T + fitted(fitted(past).T), slopes.mT.reshape(len(present), size)


def _partial(covariance: Array, shrinkage: Array) -> Array:
    precision = inverse(regular_correlation(covariance) + shrinkage * jnp.eye(len(covariance)))
    return -(1 + shrinkage) * regular_correlation(precision)


def _dense(
    past: Array, cross: Array, present: Array, floor: Array, penalty: Array, shrinkage: Array, nodes: int
) -> tuple[Views, Array]:
    """Given every past; and given the others' present too, which stands in for hidden drivers.

    Also returns the log of the share of each residual that the other residuals leave.
    """
    size, features = len(past) // nodes, len(present) // nodes
    precision = inverse(past + penalty * jnp.eye(len(past)))
    slopes = precision @ cross
    residual = present - cross.T @ slopes + jnp.diag(floor)
    noise = jnp.maximum(jnp.diag(residual), floor)
    together = inverse(regular_correlation(residual) + shrinkage * jnp.eye(len(present)))
    variance = inverse(jnp.einsum("iaib->iab", precision.reshape(nodes, size, nodes, size)))
    spread = jnp.diag(precision).reshape(nodes, size, 1)[:, :features]

    def tests(standardised: Array) -> tuple[Array, Array]:
        by_source = standardised.reshape(nodes, size, -1)
        effect = jnp.sum(by_source * (variance @ by_source), axis=1).reshape(nodes, nodes, -1).sum(axis=2)
        first = by_source[:, :features] * jax.lax.rsqrt(by_source[:, :features] ** 2 + spread)
        sign = jnp.sign(by_source.sum(axis=1).reshape(nodes, nodes, -1).sum(axis=2))
        return sign * as_correlation(effect), combined(first.reshape(len(present), -1), nodes)

    slopes *= jax.lax.rsqrt(noise)
    blocks, firsts = jax.vmap(tests)(jnp.stack([slopes, slopes @ together / safe_sqrt(jnp.diag(together))]))
    views = {"dense": blocks[0], "dense first lag": firsts[0]}
    views |= {"given the present": blocks[1], "given the present, first lag": firsts[1]}
    views["full residual, partial"] = combined(-(1 + shrinkage) * regular_correlation(together), nodes)
    return views, -jnp.log(jnp.diag(together) * (1 + shrinkage))


def _stepwise(correlation: Array, floor: Array, allowed: Array, rows: Array, size: int, most: Array) -> Views:
    """Given the target's own past; and given what forward selection adds, without and with the present."""
    nodes, columns = len(allowed), len(floor)
    features, width = columns // nodes, nodes * size

    def row_of(pivot: Array) -> Array:
        return correlation[pivot]

    def views(column: Array) -> tuple[Array, Array]:
        target, correlations, least = column // features, correlation[width + column], floor[column]
        own = stepwise.given(row_of, correlations, least, target * size + jnp.arange(size), SPARSE_STEPS)
        earlier, now = (
            allowed[:, target].repeat(size),
            (allowed[:, target] | allowed[target]).repeat(features),
        )

        def sparse(with_present: Array) -> Array:
            candidates = jnp.concatenate([earlier, now & with_present])
            return stepwise.given_the_others(
                stepwise.forward(row_of, own, least, candidates, rows, SPARSE_STEPS, most), correlations
            )

        return own.partial_correlations(), jax.vmap(sparse)(jnp.array([False, True]))

    pairwise, sparse = for_each_target(views, columns, 2 * (size + SPARSE_STEPS) * len(correlation))
    pairwise, sparse = pairwise.T[:width], sparse.transpose(1, 2, 0)
    of_columns = {
        "pairwise first lag": pairwise.reshape(nodes, size, -1)[:, :features].reshape(columns, columns),
        "pairwise": pairwise,
        "sparse": sparse[0, :width],
        "sparse with the present, lagged": sparse[1, :width],
        "sparse with the present": sparse[1, width:],
    }
    return {name: combined(view, nodes) for name, view in of_columns.items()}
