"""What a law leaves unexplained. A target's rows have the covariance diag(a + b rho + e) + sigma^2 D D'.

rho is large where a pull changes too fast for the frames, and e where the law is used beyond the distances
that it knows. D takes differences of measurement noise.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from sidec_jax.pair_law.scene import Scene
from sidec_jax.stats.linalg import safe_sqrt
from sidec_jax.stats.moments import positive_or_one

DEGREES_OF_FREEDOM = 3
# A row further out than this many variances is weighted down, as a wall or a collision would be.
OUTLYING = 4
LEAST_VARIANCE, LARGEST_CHANGE = 1e-7, 30


class Factors(NamedTuple):
    """The banded L D L' of the covariance, as ``(row, target)`` arrays.

    Attributes:
        last: L's first band.
        before_last: Its second.
        precision: The inverse of D, with outlying rows weighted down. It is zero for an unused row.
        variance: D without that.
        surprise: The squared innovation over that variance.
    """

    last: Array
    before_last: Array
    precision: Array
    variance: Array
    surprise: Array


def factorise(scene: Scene, variances: Array, residuals: Array, doubts: Array) -> Factors:
    """``variances`` are a, b and sigma^2, and ``doubts`` are rho and e."""
    own, first, second = variances[2] * scene.bands

    def advance(
        carry: tuple[Array, ...], row: tuple[Array, Array, Array]
    ) -> tuple[tuple[Array, ...], Factors]:
        (link, precision1, precision2, innovation1, innovation2), (diagonal, residual, used) = carry, row
        shared = first - second * link
        last, before_last = shared * precision1, second * precision2
        variance = diagonal - last * shared - before_last * second
        innovation = residual - last * innovation1 - before_last * innovation2
        energy = jnp.sum(innovation**2, axis=0)
        precision = jnp.where(used, 1 / jnp.maximum(variance, energy / (OUTLYING * len(residual))), 0)
        factors = Factors(last, before_last, precision, variance, energy / variance)
        return (last, precision, precision1, innovation, innovation1), factors

    start = (*[jnp.zeros_like(doubts[0, 0])] * 3, *[jnp.zeros_like(residuals[0])] * 2)
    return jax.lax.scan(
        advance, start, (variances[0] + variances[1] * doubts[0] + doubts[1] + own, residuals, scene.used)
    )[1]


def whiten(factors: Factors, columns: Array) -> Array:
    """``(row, ..., target)`` columns, with their noise made independent and of variance 1."""

    def advance(carry: tuple[Array, Array], row: tuple[Array, ...]) -> tuple[tuple[Array, Array], Array]:
        last, before_last, weight, values = row
        innovation = values - last * carry[0] - before_last * carry[1]
        return (innovation, carry[0]), weight * innovation

    rows = factors.last, factors.before_last, safe_sqrt(factors.precision), columns
    return jax.lax.scan(advance, (jnp.zeros_like(columns[0]),) * 2, rows)[1]


def costs(scene: Scene, factors: Factors) -> Array:
    """``(2, target)``: the two parts of minus the Student-t log likelihood: of the variances, and the fit."""
    dimensions = scene.moves.shape[1]
    misfit = (DEGREES_OF_FREEDOM + dimensions) * jnp.log1p(factors.surprise / DEGREES_OF_FREEDOM)
    return jnp.stack([dimensions * jnp.log(factors.variance), misfit]).sum(axis=1, where=scene.used) / 2


def retune(scene: Scene, variances: Array, residuals: Array, doubts: Array) -> Array:
    """Multiply each variance by what it gains in fit over what it costs, which is 1 at the optimum."""

    def improve(variances: Array, _: None) -> tuple[Array, None]:
        cost, misfit = jax.jacfwd(lambda v: costs(scene, factorise(scene, v, residuals, doubts)).sum(axis=1))(
            variances
        )
        change = jnp.clip(-misfit / positive_or_one(cost), 1 / LARGEST_CHANGE, LARGEST_CHANGE)
        return jnp.maximum(variances * change, LEAST_VARIANCE), None

    return jax.lax.scan(improve, variances, length=3)[0]
