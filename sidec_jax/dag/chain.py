"""The solver's step: for each coefficient, a lasso along the time slices, whose neighbours are tied."""

import jax
import jax.numpy as jnp
from jax import Array

Pair = tuple[Array, Array]


def chain_step(start: Array, gradient: Array, curvature: Array, springs: Array, l1: Array) -> Array:
    """Minimise g'd + (sum of curvature d^2 + springs (d[k + 1] - d[k])^2) / 2 + l1 |start + d| over d.

    Slices lie along the first axis, and an infinite ``l1`` holds a coefficient at zero. Returns
    ``start + d``. Given the result's signs the system is tridiagonal, so they are guessed until they hold.
    """
    if len(start) == 1:
        pull = curvature * start - gradient
        return jnp.sign(pull) * jnp.maximum(jnp.abs(pull) - l1, 0) / curvature
    edge = jnp.zeros_like(start[:1])
    before, after = jnp.concatenate([edge, springs]), jnp.concatenate([springs, edge])
    diagonal = curvature + before + after

    def next_signs(change: Array, signs: Array) -> Array:
        pull = diagonal * start - gradient + before * jnp.roll(change, 1, 0) + after * jnp.roll(change, -1, 0)
        # Revising both signs at once can cycle. Settling the positive ones first is policy iteration,
        # which ends because the matrix is an M-matrix.
        positive = jnp.where(signs < 0, signs, pull > l1)
        negative = jnp.where(signs > 0, signs, -1.0 * (pull < -l1))
        return jnp.where(l1 == 0, 1, jnp.where((positive != signs).any(axis=0), positive, negative))

    def guess(state: tuple[Array, Array, Array, Array]) -> tuple[Array, Array, Array, Array]:
        _, signs, _, count = state
        free = signs != 0
        change = _tridiagonal(
            free * before,
            jnp.where(free, diagonal, 1),
            free * after,
            jnp.where(free, -gradient - l1 * signs, -start),
        )
        revised = next_signs(change, signs)
        return change, revised, jnp.any(revised != signs), count + 1

    zero = jnp.zeros_like(start)
    first = (
        zero,
        jnp.where(jnp.isinf(l1), 0, jnp.where(l1 == 0, 1, jnp.sign(start))),
        jnp.array(True),
        jnp.array(0),
    )
    return start + jax.lax.while_loop(lambda state: state[2] & (state[3] < 4 * len(start)), guess, first)[0]


def _tridiagonal(before: Array, diagonal: Array, after: Array, right: Array) -> Array:
    """Thomas's algorithm for diagonal x[k] - before x[k - 1] - after x[k + 1] = right."""

    def forward(previous: Pair, row: tuple[Array, ...]) -> tuple[Pair, Pair]:
        before, diagonal, after, right = row
        pivot = diagonal - before * previous[0]
        return ((after / pivot, (right + before * previous[1]) / pivot),) * 2

    def backward(following: Array, row: Pair) -> Pair:
        return (row[1] + row[0] * following,) * 2

    zero = jnp.zeros_like(right[0])
    reduced = jax.lax.scan(forward, (zero, zero), (before, diagonal, after, right))[1]
    return jax.lax.scan(backward, zero, reduced, reverse=True)[1]
