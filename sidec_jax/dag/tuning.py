"""Choosing penalties by held-out error.

The folds are fitted without the acyclicity constraint. That problem is convex and a hundred times
cheaper, and its error answers to sparsity and smoothing in the same way.
"""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from sidec_jax.dag.problem import (
    Penalties,
    Problem,
    least_squares,
    make_problem,
    reference_row,
    slice_products,
)
from sidec_jax.dag.settings import DagSettings
from sidec_jax.dag.smoothness import Distance
from sidec_jax.dag.solver import solve
from sidec_jax.stats.moments import Moments, merge_stacked, positive_or_one

PENALTY_FACTOR, MOST_PENALTIES = 2.0, 24
SMOOTHING_FACTOR, LEAST_SMOOTHING = 3.0, 1e-3
# A path ends at the second candidate running whose deviance is this far above the best.
CLEARLY_WORSE = 4.0
CLEAR = 4.0  # standard errors
TOLERANCE, MOST_STEPS = 2e-3, 300
# With more coefficients over time than this, a fold gets few steps, and the slow L1 distance is not tried.
MANY_COEFFICIENTS, FEW_STEPS = 50_000, 40


class Folds(NamedTuple):
    """A problem, each fold's part of its products and shares, and how rows were centred for it."""

    problem: Problem
    products: Array
    shares: Array
    rows: Array
    origin: Array
    constant: Array

    @property
    def large(self) -> bool:
        slices = len(self.problem.shares)
        return slices > 1 and slices * self.problem.allowed.size > MANY_COEFFICIENTS

    def pooled(self) -> "Folds":
        """The same with all slices as one."""
        problem = self.problem
        whole = replace(problem, products=problem.products.sum(0)[None], shares=problem.shares.sum()[None])
        return self._replace(
            problem=whole, products=self.products.sum(1)[:, None], shares=self.shares.sum(1)[:, None]
        )


class Validated(NamedTuple):
    """Penalties, the coefficients fitted without each fold, and their held-out residuals and deviance."""

    penalties: Penalties
    coefficients: Array
    residuals: Array
    deviance: Array


@partial(jax.jit, static_argnames=("lags", "features"))
def make_folds(moments: Moments, lags: int, same_step: bool, allowed: Array, features: int) -> Folds:
    """From moments with leading axes ``(fold, slice)``."""
    total = merge_stacked(moments)
    problem = make_problem(total, lags, same_step=same_step, allowed=allowed, features=features)
    origin, constant = reference_row(total)
    shares = moments.weight / total.weight.sum()
    products = jax.vmap(slice_products, (0, None, None))(moments, origin, constant)
    return Folds(
        problem, products * shares.sum(1)[:, None, None, None], shares, total.rows.sum(), origin, constant
    )


@partial(jax.jit, static_argnames="distance")
def cross_validate(folds: Folds, penalties: Penalties, distance: Distance, start: Array) -> Validated:
    problem, steps = folds.problem, FEW_STEPS if folds.large else MOST_STEPS

    def without(fold: tuple[Array, Array, Array]) -> tuple[Array, Array]:
        products, shares, start = fold
        rest = positive_or_one(1 - shares.sum())
        training = replace(
            problem, products=(problem.products - products) / rest, shares=(problem.shares - shares) / rest
        )
        fitted = solve(training, penalties, None, distance, start, TOLERANCE, steps).coefficients
        return fitted, least_squares(products, fitted)[0]

    coefficients, errors = jax.lax.map(without, (folds.products, folds.shares, start))
    residuals = positive_or_one(jnp.abs(errors.sum(0)) + 1e-10 * problem.variances[: problem.variables])
    return Validated(penalties, coefficients, residuals, folds.rows * jnp.log(residuals).sum())


def choose_penalties(folds: Folds, settings: DagSettings, distance: Distance) -> Validated:
    """Whichever is left open: sparsity for one shared graph, then smoothing, then sparsity again."""
    problem, pooled = folds.problem, folds.pooled()

    def penalties(sparsity: float, smoothing: float) -> Penalties:
        lagged = sparsity if settings.lagged_penalty is None else settings.lagged_penalty
        return Penalties(float(sparsity), float(lagged), float(smoothing))

    pulls = np.abs(np.asarray(pooled.problem.products[0, :, : problem.variables] * problem.allowed))
    # Clear edges between variables in small units enter only this late, so a path of penalties must get here.
    quietest = CLEAR * float(positive_or_one(problem.variances[: problem.variables]).min() / folds.rows**0.5)

    def falling_from(top: float, smoothing: float) -> list[Penalties]:
        extra = int(np.log(max(top / quietest, 1)) / np.log(PENALTY_FACTOR))
        path = top / PENALTY_FACTOR ** np.arange(MOST_PENALTIES + extra)
        return [
            penalties(each, smoothing) for each in (path if settings.penalty is None else [settings.penalty])
        ]

    zeros = np.zeros((len(folds.shares), 1, *problem.allowed.shape))
    best = _best_along(pooled, falling_from(2 * pulls.max(), 0), "squared", zeros, quietest)
    slices = len(problem.shares)
    if slices == 1:
        return best
    sparsity, start = (
        np.asarray(best.penalties.same_step).item(),
        np.repeat(best.coefficients, slices, axis=1),
    )
    noise = _noise_level(folds, best)
    if settings.penalty is None:  # edges that cancel over time must not be ruled out before they are tried
        sparsity = min(sparsity, noise)
    smoothings = smoothing_grid(problem) if settings.smoothing is None else [settings.smoothing]
    best = _best_along(folds, [penalties(sparsity, each) for each in smoothings], distance, start)
    again = falling_from(2 * noise * np.sqrt(slices), np.asarray(best.penalties.smoothing).item())
    return _best_along(folds, again, distance, best.coefficients, quietest)


def smoothing_grid(problem: Problem) -> np.ndarray:
    """From nearly one shared graph down to nearly independent slices."""
    slices = len(problem.shares)
    unit = np.median(np.asarray(problem.variances)[: problem.variables]) / slices
    count = np.log(slices**2 / LEAST_SMOOTHING) / np.log(SMOOTHING_FACTOR)
    return unit * slices**2 / SMOOTHING_FACTOR ** np.arange(-1, count)


def _noise_level(folds: Folds, fit: Validated) -> float:
    """Twice the typical slope of the loss in a coefficient that should be zero."""
    return 2 * float(np.sqrt(np.median(folds.problem.variances) * np.median(fit.residuals) / folds.rows))


def _best_along(
    folds: Folds, path: Iterable[Penalties], distance: Distance, start: Any, stop_below: float = np.inf
) -> Validated:
    best, worse = None, 0
    for penalties in path:
        found = cross_validate(folds, penalties, distance, start)
        start = found.coefficients
        best = found if best is None or found.deviance < best.deviance else best
        worse = worse + 1 if found.deviance > best.deviance + CLEARLY_WORSE else 0
        if worse >= 2 and np.asarray(penalties.same_step) < stop_below:
            break
    assert best is not None
    return best
