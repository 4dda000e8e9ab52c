"""PIDC (Chan et al., 2017): the share of a pair's information that no third node also has."""

import jax
import jax.numpy as jnp
from jax import Array
from jax.scipy.special import digamma, gammainc, polygamma, rel_entr

from sidec_jax.information.pairwise import clr
from sidec_jax.stats.linalg import without_diagonal
from sidec_jax.stats.moments import positive_or_one

ROWS_PER_BLOCK = 4096


@jax.default_matmul_precision("highest")
def specific_information(bins: Array, count: int) -> Array:
    """``(source, target, the target's bin)``, from ``(row, node)`` bins. Its last axis sums to I."""
    rows, nodes = bins.shape

    def add(total: Array, block: Array) -> tuple[Array, None]:
        hot = jax.nn.one_hot(block, count, dtype=jnp.float32).reshape(len(block), -1)  # counts stay exact
        return total + (hot.T @ hot).astype(total.dtype), None

    blocks = jnp.pad(bins, ((0, -rows % ROWS_PER_BLOCK), (0, 0)), constant_values=-1).reshape(
        -1, ROWS_PER_BLOCK, nodes
    )
    joint = jax.lax.scan(add, jnp.zeros((nodes * count,) * 2), blocks)[0] / rows
    terms = rel_entr(joint, jnp.outer(jnp.diag(joint), jnp.diag(joint)))
    return terms.reshape(nodes, count, nodes, count).sum(axis=1)


def unique_shares(specific: Array) -> Array:
    """Summed over third nodes, and over both directions. Redundancy is Williams and Beer's."""
    place = jnp.arange(len(specific))

    def of_target(target: Array) -> Array:
        own = specific[:, target]
        information, redundancy = own.sum(axis=1, keepdims=True), jnp.minimum(own[:, None], own).sum(axis=2)
        shares = jnp.maximum(1 - redundancy / positive_or_one(information), 0) * (information > 0)
        return shares.sum(axis=1, where=(place != target) & (place != place[:, None]))

    shares = without_diagonal(jax.lax.map(of_target, place))
    return shares + shares.T


def in_context(shares: Array) -> Array:
    """Each end's gamma distribution function, fitted to its other links. Where a fit fails, CLR's form."""
    others = ~jnp.eye(len(shares), dtype=bool)
    mean = shares.mean(axis=1, where=others)
    gap = jnp.log(mean) - jnp.log(shares).mean(axis=1, where=others)

    def newton(_: int, shape: Array) -> Array:
        return shape - (jnp.log(shape) - digamma(shape) - gap) / (1 / shape - polygamma(1, shape))

    fits = jnp.isfinite(gap) & (gap > 1e-9)
    shape = jnp.where(fits, jax.lax.fori_loop(0, 8, newton, 1 / (2 * gap)), 1)
    below = gammainc(shape[:, None], shares * (shape / positive_or_one(mean))[:, None])
    return without_diagonal(jnp.where(fits[:, None] & fits, below + below.T, clr(shares)))


def pidc(bins: Array, count: int) -> Array:
    return in_context(unique_shares(specific_information(bins, count)))
