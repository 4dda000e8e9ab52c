"""Smooth measures of how cyclic a graph is, and the step from nearly acyclic to exactly so.

Each measure takes squared weights, ``(..., node, node)``, and returns its value and its gradient in them.
"""

import jax
import jax.numpy as jnp
from jax import Array
from jax.custom_batching import sequential_vmap
from jax.scipy.linalg import lu_factor, lu_solve

from simulators.matrices import exponential_less_identity

SQUARINGS = 6
LARGEST_ELIMINATION = 32


def trace_exponential(squares: Array) -> tuple[Array, Array]:
    """NOTEARS's tr exp(M) - d. Working with exp(M) - I adds only positive terms, so nothing cancels."""
    identity = jnp.eye(squares.shape[-1], dtype=squares.dtype)
    walks = exponential_less_identity(squares, SQUARINGS)
    return jnp.trace(walks, axis1=-2, axis2=-1), (identity + walks).mT


def log_determinant(squares: Array) -> tuple[Array, Array]:
    """DAGMA's -log det(I - M), which is infinite where the spectral radius of M reaches 1."""
    matrices = jnp.eye(squares.shape[-1], dtype=squares.dtype) - squares
    if squares.shape[-1] <= LARGEST_ELIMINATION:
        pivots, inverses = _eliminate(matrices)
    else:  # one at a time on a CPU, for the reason given in stats.linalg.whitener
        factorise = sequential_vmap(_factorise) if jax.default_backend() == "cpu" else _factorise
        pivots, inverses = jnp.vectorize(factorise, signature="(n,n)->(n),(n,n)")(matrices)
    # Inside the domain the inverse is I + M + M^2 + ..., so none of its row sums is below 1.
    inside = (inverses.sum(axis=-1) > 0.5).all(axis=-1)
    return jnp.where(inside, -jnp.log(jnp.abs(pivots)).sum(axis=-1), jnp.inf), jnp.maximum(inverses.mT, 0)


CONSTRAINTS = {"trace-exp": trace_exponential, "log-det": log_determinant}


def _factorise(matrix: Array) -> tuple[Array, Array]:
    factors = lu_factor(matrix)
    return jnp.diag(factors[0]), lu_solve(factors, jnp.eye(len(matrix), dtype=matrix.dtype))


def _eliminate(matrices: Array) -> tuple[Array, Array]:
    """Gauss-Jordan inversion in place, elementwise across the batch. The domain needs no pivoting."""
    place = jnp.arange(matrices.shape[-1])

    def sweep(matrices: Array, index: Array) -> tuple[Array, Array]:
        here, pivot = place == index, matrices[..., index, index]
        row = jnp.where(here, 1, matrices[..., index, :])[..., None, :] / pivot[..., None, None]
        rest = jnp.where(here, 0, matrices) - matrices[..., :, index, None] * row
        return jnp.where(here[:, None], row, rest), pivot

    inverses, pivots = jax.lax.scan(sweep, matrices, place)
    return jnp.moveaxis(pivots, 0, -1), inverses


def precedence(squares: Array) -> Array:
    """Whether each node comes before each other, in an order that a nearly acyclic graph follows."""

    def place_next(waiting: Array, _: None) -> tuple[Array, Array]:
        first = jnp.argmin(jnp.where(waiting, waiting @ squares, jnp.inf))
        return waiting.at[first].set(False), first

    rank = jnp.argsort(jax.lax.scan(place_next, jnp.ones(len(squares), bool), length=len(squares))[1])
    return rank[:, None] < rank
