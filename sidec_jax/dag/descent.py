"""Minimising the objective with a fixed charge for cycles, by proximal steps in a metric that follows it.

A high price and strong smoothing stall plain proximal gradient. But the price's curvature is nearly
diagonal and the smoothing's is tridiagonal, so both go into the metric as they are. Only the scale of
the least-squares term is estimated, from the last step, as Barzilai and Borwein do.
"""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from sidec_jax.dag.chain import chain_step
from sidec_jax.dag.problem import Penalties, Problem, l1_weights, least_squares, same_step_squares
from sidec_jax.dag.smoothness import Distance, roughness
from sidec_jax.stats.moments import positive_or_one

Constraint = Callable[[Array], tuple[Array, Array]]
# A step may raise the objective, up to the highest of this many earlier values.
MEMORY = 10


class Point(NamedTuple):
    """Coefficients, and the objective around them."""

    coefficients: Array
    value: Array
    cycles: Array
    residuals: Array
    fit_gradient: Array
    gradient: Array
    ridge: Array
    springs: Array


class Descent(NamedTuple):
    point: Point
    scale: Array
    caution: Array
    history: Array
    steps: Array
    converged: Array


def descend(
    problem: Problem,
    penalties: Penalties,
    distance: Distance,
    most_steps: ArrayLike,
    start: Array,
    allowed: Array,
    tolerance: float,
    constraint: Constraint | None = None,
    price: ArrayLike = 0.0,
    stiffness: ArrayLike = 0.0,
) -> Descent:
    """Cycles h cost ``price * h + stiffness * h^2 / 2``.

    Stops when no coefficient would change a forecast by more than ``tolerance`` residual deviations.
    """
    l1 = l1_weights(problem, penalties)
    variances = positive_or_one(problem.variances)
    # An empty slice gets a little curvature, so that its step exists.
    spread = (jnp.diagonal(problem.products, axis1=1, axis2=2) + 1e-6 * variances / len(start))[..., None]

    def evaluate(coefficients: Array) -> Point:
        residuals, fit_gradient = least_squares(problem.products, coefficients)
        (rough, springs), pull = jax.value_and_grad(roughness, has_aux=True)(coefficients, distance)
        cycles, ridge = jnp.zeros((), start.dtype), jnp.zeros((), start.dtype)
        if constraint is not None:
            each, slopes = constraint(same_step_squares(coefficients, problem.features))
            slopes = slopes.repeat(problem.features, 1).repeat(problem.features, 2)
            slopes = jnp.pad(slopes, ((0, 0), (0, len(problem.allowed) - problem.variables), (0, 0)))
            cycles = each.mean()
            ridge = 2 * (price + stiffness * cycles) / len(start) * slopes
        value = residuals.sum() / 2 + jnp.sum(l1 * jnp.abs(coefficients)) + penalties.smoothing * rough
        gradient = fit_gradient + ridge * coefficients + penalties.smoothing * pull
        springs = penalties.smoothing * springs
        value += (price + stiffness * cycles / 2) * cycles
        return Point(coefficients, value, cycles, residuals, fit_gradient, gradient, ridge, springs)

    def unfinished(state: Descent) -> Array:
        return ~state.converged & (state.steps < most_steps)

    def step(state: Descent) -> Descent:
        old = state.point
        curvature = state.caution * (state.scale * spread + old.ridge)
        springs = state.caution * old.springs
        # Under vmap a finished problem still takes steps, which are discarded. This makes them trivial.
        bounded = jnp.where(allowed & unfinished(state), l1, jnp.inf)
        new = evaluate(chain_step(old.coefficients, old.gradient, curvature, springs, bounded))
        change = new.coefficients - old.coefficients
        rounding = 16 * jnp.finfo(start.dtype).eps * variances[: problem.variables].sum()
        accepted = new.value + 0.05 * jnp.sum(curvature * change**2) <= state.history.max() + rounding

        response = (new.fit_gradient - old.fit_gradient) * (change != 0)
        along = (change * response).sum(axis=(0, 1))
        scale = (response**2 / spread).sum(axis=(0, 1)) / positive_or_one(along)
        scale = jnp.where(along > 0, jnp.clip(scale, 1e-4, len(problem.allowed)), state.scale)

        force = (curvature * change) ** 2 / (spread + old.ridge) * len(start)
        noise = jnp.abs(old.residuals) + 1e-6 * variances[: problem.variables]
        return Descent(
            jax.tree.map(lambda one, other: jnp.where(accepted, one, other), new, old),
            jnp.where(accepted, scale, jnp.maximum(state.scale, jnp.nan_to_num(scale))),
            jnp.where(accepted, jnp.maximum(state.caution / 1.5, 1), 2 * state.caution),
            jnp.where(accepted, jnp.roll(state.history, 1).at[0].set(new.value), state.history),
            state.steps + 1,
            accepted & jnp.all(force <= tolerance**2 * noise),
        )

    point = evaluate(jnp.where(allowed, start, 0))
    one = jnp.ones((), start.dtype)
    first = Descent(
        point, jnp.ones_like(start[0, 0]), one, jnp.full(MEMORY, point.value), jnp.array(0), jnp.array(False)
    )
    return jax.lax.while_loop(unfinished, step, first)
