"""The solver: NOTEARS's augmented Lagrangian until no cycle is left, then a refit within that order."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from sidec_jax.dag.acyclicity import CONSTRAINTS, precedence
from sidec_jax.dag.descent import descend
from sidec_jax.dag.problem import Penalties, Problem, same_step_squares
from sidec_jax.dag.smoothness import Distance
from sidec_jax.stats.moments import positive_or_one

MOST_ROUNDS = 60
NEARLY_ACYCLIC = 1e-8
PATH_TOLERANCE = 3e-4


class Lagrangian(NamedTuple):
    """The last accepted point of the augmented Lagrangian, and what cycles cost next."""

    coefficients: Array
    cycles: Array
    price: Array
    stiffness: Array
    rounds: Array
    steps: Array


class Fit(NamedTuple):
    """A solution.

    Attributes:
        coefficients: ``(slice, column, variable)``. Each slice's same-step block is exactly acyclic.
        gradient: Of the objective without its L1 terms; zero where a coefficient is ruled out.
        residuals: Each variable's mean squared residual.
        objective: Least squares, L1 and smoothing together.
        steps: How often the objective was evaluated.
        converged: Whether the cycles vanished and the last descent met its tolerance.
    """

    coefficients: Array
    gradient: Array
    residuals: Array
    objective: Array
    steps: Array
    converged: Array


@partial(jax.jit, static_argnames=("constraint", "distance"))
@jax.default_matmul_precision("highest")
def solve(
    problem: Problem,
    penalties: Penalties,
    constraint: str | None = "trace-exp",
    distance: Distance = "squared",
    start: Array | None = None,
    tolerance: float = 1e-5,
    most_steps: int = 5000,
    round_steps: int | None = None,
) -> Fit:
    """Fit one problem; ``vmap`` it over problems or penalties. Use float64.

    Args:
        problem: From ``make_problem``.
        penalties: In the squared units of the data.
        constraint: "trace-exp", "log-det", or ``None`` for the convex problem that allows cycles.
        distance: Between neighbouring slices: "squared", "l1" or a differentiable function.
        start: Coefficients to begin from, instead of zero.
        tolerance: The change in a forecast, in residual deviations, that is too small to go on for.
        most_steps: The limit for the last descent.
        round_steps: The limit for each round of the augmented Lagrangian, which only has to find the
            order of the nodes. By default ``most_steps`` over the squared number of slices, and at least 100.
    """
    shape = (len(problem.shares), *problem.allowed.shape)
    coefficients = jnp.zeros(shape, problem.products.dtype) if start is None else start
    allowed, steps, acyclic = jnp.broadcast_to(problem.allowed, shape), jnp.array(0), jnp.array(True)
    descend_from = partial(descend, problem, penalties, distance)
    if constraint is not None:
        limit = jnp.maximum(most_steps // shape[0] ** 2, 100) if round_steps is None else round_steps

        def unfinished(state: Lagrangian) -> Array:
            return (state.cycles > NEARLY_ACYCLIC) & (state.rounds < MOST_ROUNDS)

        def raise_cost(state: Lagrangian) -> Lagrangian:
            cost = CONSTRAINTS[constraint], state.price, state.stiffness
            # Under vmap a finished problem still runs this, and must not hold up the others.
            found = descend_from(
                limit * unfinished(state), state.coefficients, allowed, PATH_TOLERANCE, *cost
            )
            left = found.point.cycles
            accepted = left <= state.cycles / 4
            return Lagrangian(
                jnp.where(accepted, found.point.coefficients, state.coefficients),
                jnp.where(accepted, left, state.cycles),
                jnp.where(accepted, state.price + state.stiffness * left, state.price),
                jnp.where(accepted, state.stiffness, 10 * state.stiffness),
                state.rounds + 1,
                state.steps + found.steps,
            )

        # The published stiffness of 1 is for unit noise; this one follows the data's units.
        unit = positive_or_one(problem.variances[: problem.variables]).min()
        coefficients, cycles, *_, steps = jax.lax.while_loop(
            unfinished,
            raise_cost,
            Lagrangian(coefficients, jnp.inf * unit, 0 * unit, unit, jnp.array(0), steps),
        )
        order = jax.vmap(precedence)(same_step_squares(coefficients, problem.features))
        order = order.repeat(problem.features, 1).repeat(problem.features, 2)
        allowed = allowed.at[:, : problem.variables].min(order)
        acyclic = cycles <= NEARLY_ACYCLIC
    found = descend_from(most_steps, coefficients, allowed, tolerance)
    point = found.point
    return Fit(
        point.coefficients,
        allowed * point.gradient,
        point.residuals,
        point.value,
        steps + found.steps,
        acyclic & found.converged,
    )
