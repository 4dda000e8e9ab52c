"""Block tests: what all of a source's lags and features add to the forecast of a target.

The input is a correlation matrix whose first columns are the past, one block per node. Each target has
some *outputs* among the later columns: first its product terms, if any, then its increments. A
regression yields, for every source, the share of the outputs' covariance that only that source explains.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from sidec_jax.stats.batches import for_each_target
from sidec_jax.stats.linalg import inverse, ridge, whitener, without_diagonal


class Regression(NamedTuple):
    """Every target's outputs, regressed on its conditioning set.

    Attributes:
        slopes: ``(target, past column, output)``; zero outside the set.
        residual: The outputs' covariance given the set, ``(target, output, output)``.
        member: Whether the source is in the set, ``(target, source)``.
        explained: What the source explains beyond the set's other members,
            ``(target, source, output, output)``.
        single: The outputs' partial covariance with each of the source's columns at unit variance,
            ``(target, source, block, output)``.
    """

    slopes: Array
    residual: Array
    member: Array
    explained: Array
    single: Array


@jax.default_matmul_precision("highest")
def dense_regression(correlation: Array, outputs: Array, block: int) -> Regression:
    """Condition on every node. One inverse serves all targets, so this is O((nodes * block)^3).

    ``outputs`` holds column numbers, ``(target, output)``.
    """
    nodes, width = len(outputs), len(outputs) * block
    whiten = whitener(correlation[:width, :width])
    reached = jnp.einsum("ab,bto->tao", whiten, correlation[:width, outputs])
    slopes = jnp.einsum("ab,tao->tbo", whiten, reached)
    residual = correlation[outputs[:, :, None], outputs[:, None]] - reached.mT @ reached

    by_source = whiten.reshape(width, nodes, block)
    variance = inverse(jnp.einsum("asb,asc->sbc", by_source, by_source))
    own_slopes = slopes.reshape(nodes, nodes, block, -1)
    partial = jnp.einsum("sbc,tsco->tsbo", variance, own_slopes)
    member = jnp.ones((nodes, nodes), bool)
    return Regression(slopes, residual, member, own_slopes.mT @ partial, _per_column(partial, variance))


@jax.default_matmul_precision("highest")
def sparse_regression(correlation: Array, outputs: Array, block: int, sets: Array) -> Regression:
    """Condition each target on its own set of nodes: ``(target, slot)``, padded with -1."""
    nodes, width = len(outputs), len(outputs) * block
    columns = jnp.arange(width).reshape(nodes, block)
    marginal = correlation[columns[:, :, None], columns[:, None]]

    def regress(target: Array) -> Regression:
        output, members = outputs[target], sets[target]
        given, used = columns[members].ravel(), jnp.repeat(members >= 0, block)
        rows = correlation[given] * used[:, None]
        identity = jnp.eye(given.size, dtype=correlation.dtype)
        whiten = whitener(jnp.where(used[:, None] & used, rows[:, given], identity))
        past, reached = (whiten @ rows[:, :width]).reshape(-1, nodes, block), whiten @ rows[:, output]
        slopes = (whiten.T @ reached).reshape(len(members), block, -1)

        # An outsider is residualised on the set. A member's variance comes from the set's precision.
        variance = marginal - jnp.einsum("asb,asc->sbc", past, past)
        partial = correlation[columns[..., None], output] - jnp.einsum("asb,ao->sbo", past, reached)
        by_member = whiten.reshape(-1, len(members), block)
        member_variance = inverse(jnp.einsum("asb,asc->sbc", by_member, by_member))
        place = jnp.where(members >= 0, members, nodes)
        variance = variance.at[place].set(member_variance, mode="drop") + ridge(variance) * jnp.eye(block)
        partial = partial.at[place].set(member_variance @ slopes, mode="drop")
        return Regression(
            jnp.zeros_like(partial).at[place].set(slopes, mode="drop").reshape(width, -1),
            correlation[output[:, None], output] - reached.T @ reached,
            jnp.zeros(nodes, bool).at[place].set(True, mode="drop"),
            partial.mT @ _solve(variance, partial),
            _per_column(partial, variance),
        )

    return for_each_target(regress, nodes, sets.shape[1] * block * len(correlation))


@jax.default_matmul_precision("highest")
def block_effects(regression: Regression, floor: Array, term_owners: Array) -> Array:
    """The effect trace(H E^-1) of every source on every target, ``[source, target]``.

    H is the fall in the increments' residual covariance when the source's block and product terms join
    the model. E is the residual covariance afterwards, plus a floor.

    Args:
        regression: From either regression above.
        floor: ``(target, feature)``.
        term_owners: The two nodes in each product term, ``(target, term, 2)``; -1 for an empty slot.
    """
    member = regression.member[..., None, None]
    without = regression.residual[:, None] + jnp.where(member, regression.explained, 0)
    full = regression.residual[:, None] - jnp.where(member, 0, regression.explained)
    gain = regression.explained
    if term_owners.shape[1]:
        present = term_owners[:, None, :, 0] >= 0
        full = _given_terms(full, present)
        gain = _given_terms(without, present & ~involves(term_owners)) - full
    floored = full + floor[:, None, :, None] * jnp.eye(floor.shape[1], dtype=floor.dtype)
    return without_diagonal(jnp.maximum(jnp.trace(_solve(floored, gain), axis1=2, axis2=3), 0).T)


def involves(term_owners: Array) -> Array:
    """Whether a source is a factor of a target's term, ``(target, source, term)``."""
    return (term_owners[:, None] == jnp.arange(len(term_owners))[:, None, None]).any(axis=-1)


def _term_slopes(covariance: Array, used: Array) -> Array:
    terms = used.shape[-1]
    identity = jnp.eye(terms, dtype=covariance.dtype)
    among = jnp.where(used[..., None] & used[..., None, :], covariance[..., :terms, :terms], identity)
    return _solve(among + ridge(among) * identity, covariance[..., :terms, terms:] * used[..., None])


def _given_terms(covariance: Array, used: Array) -> Array:
    terms = used.shape[-1]
    return covariance[..., terms:, terms:] - covariance[..., terms:, :terms] @ _term_slopes(covariance, used)


def _solve(matrices: Array, right: Array) -> Array:
    return right / matrices if matrices.shape[-1] == 1 else inverse(matrices) @ right


def _per_column(partial: Array, variance: Array) -> Array:
    return partial * jax.lax.rsqrt(jnp.diagonal(variance, axis1=-2, axis2=-1))[..., None]
