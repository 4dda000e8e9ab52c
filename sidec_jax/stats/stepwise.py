"""Forward selection for one target, in the compiled core: ``vmap`` it over targets.

It is a pivoted Cholesky factorisation of a correlation matrix, in which the pivot is the most useful column.
The matrix is read a row at a time, so it never has to exist whole.
"""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from sidec_jax.stats.linalg import inverse, ridge

ROWS_PER_COLUMN = 8

# From a column's number to its correlations with all columns.
RowOf = Callable[[Array], Array]


class Sweep(NamedTuple):
    """What is left once some columns are regressed out.

    Attributes:
        pivots: Those columns, or -1 where a step took none.
        factor: Their Cholesky rows, ``(step, column)``.
        variance: Of each column.
        covariance: Of each column with the target.
        residual: The target's variance, with its floor.
    """

    pivots: Array
    factor: Array
    variance: Array
    covariance: Array
    residual: Array

    def partial_correlations(self) -> Array:
        """Of each column with the target; zero for a column that is used up."""
        free = self.variance > 100 * ridge(self.variance)
        return free * self.covariance * jax.lax.rsqrt(jnp.where(free, self.variance, 1) * self.residual)


def given(row_of: RowOf, correlations: Array, floor: Array, columns: Array, spare: int) -> Sweep:
    """Regress out ``columns``, and leave room for ``spare`` more. ``correlations`` are the target's."""
    steps = len(columns) + spare
    factor = jnp.zeros((steps, len(correlations)), correlations.dtype)
    start = Sweep(jnp.full(steps, -1), factor, jnp.ones_like(correlations), correlations, 1 + floor)
    if not len(columns):
        return start
    return jax.lax.fori_loop(
        0, len(columns), lambda step, sweep: _take(row_of, sweep, step, columns[step], floor), start
    )


def forward(
    row_of: RowOf,
    sweep: Sweep,
    floor: Array,
    candidates: Array,
    rows: Array,
    steps: int,
    most: ArrayLike = jnp.inf,
) -> Sweep:
    """Fill at ``most`` the last ``steps`` places with the best candidate, while it beats chance's best."""
    # The largest of that many null statistics seldom passes this.
    threshold = 2 * jnp.log(candidates.sum() + 1.0) + 1
    first = len(sweep.pivots) - steps

    def step(place: Array, sweep: Sweep) -> Sweep:
        shares = sweep.partial_correlations() ** 2 * candidates
        best = shares.argmax()
        worthy = ((rows - place - 2) * shares[best] > threshold * (1 - shares[best])) & (
            place - first < jnp.minimum(rows / ROWS_PER_COLUMN, most)
        )
        return _take(row_of, sweep, place, jnp.where(worthy, best, -1), floor)

    return jax.lax.fori_loop(first, len(sweep.pivots), step, sweep)


def given_the_others(sweep: Sweep, correlations: Array) -> Array:
    """Each column's partial correlation with the target, given all the pivots but itself."""
    used = sweep.pivots >= 0
    square = sweep.factor[:, sweep.pivots] * used
    precision = inverse(square.T @ square + jnp.diag(jnp.where(used, ridge(square), 1).astype(square.dtype)))
    slopes = precision @ (correlations[sweep.pivots] * used)
    members = slopes * jax.lax.rsqrt(slopes**2 + jnp.diag(precision) * sweep.residual)
    return (
        sweep.partial_correlations()
        .at[jnp.where(used, sweep.pivots, len(correlations))]
        .set(members, mode="drop")
    )


def _take(row_of: RowOf, sweep: Sweep, place: Array, pivot: Array, floor: Array) -> Sweep:
    usable = (pivot >= 0) & (sweep.variance[pivot] > 100 * ridge(sweep.variance))
    scale = usable * jax.lax.rsqrt(jnp.where(usable, sweep.variance[pivot], 1))
    row = scale * (row_of(pivot) - sweep.factor[:, pivot] @ sweep.factor)
    reached = scale * sweep.covariance[pivot]
    return Sweep(
        sweep.pivots.at[place].set(jnp.where(usable, pivot, -1)),
        sweep.factor.at[place].set(row),
        sweep.variance - row**2,
        sweep.covariance - reached * row,
        jnp.maximum(sweep.residual - reached**2, floor + ridge(row)),
    )
