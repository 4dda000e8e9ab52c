"""Which edges to believe: significant at a false discovery rate, and not negligible in size."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from sidec_jax.stats.order import ranked
from sidec_jax.stats.significance import false_discovery_q, fisher_log_p

# In explained variance, so edges about seven times weaker than the strong ones around them.
MINIMUM_EFFECT = 0.02
STRONG = 0.15
NEIGHBOUR_P = 0.01
IMPUTED_LEAK = 0.5


class Tests(NamedTuple):
    """One F test per pair, as ``[source, target]`` matrices.

    Attributes:
        effect: Explained over residual variance.
        tested: The number of coefficients tested.
        dof: The residual degrees of freedom.
        inflation: How much larger than in theory the statistic is under the null.
        eligible: Whether the pair is tested at all.
    """

    effect: Array
    tested: Array
    dof: Array
    inflation: Array
    eligible: Array


def call_edges(
    lagged: Tests, same: Tests | None, lags: int, observed: Array, fdr: ArrayLike, min_effect: ArrayLike
) -> tuple[Array, Array, Array, Array]:
    """Returns ``selected``, ``directed``, p and q.

    Lagged and same-step tests form one Benjamini-Hochberg family. A same-step link stands for an edge of
    unknown direction only where neither a lagged edge nor a common parent explains it.
    """
    families = [Tests(*jnp.broadcast_arrays(*tests)) for tests in (lagged, same) if tests is not None]
    both = jax.lax.stop_gradient(jax.tree.map(lambda *parts: jnp.stack(parts), *families))
    p = _p_values(both)
    effect = both.effect[0] * lagged.eligible
    least = min_effect * _reference_effect(effect, lags) + _leak_past_imputed(effect, p[0], observed)
    substantial = _may_reach(both, least)
    counted = jnp.stack([lagged.eligible] if same is None else [lagged.eligible, jnp.triu(same.eligible)])
    q = false_discovery_q(jnp.where(substantial, p, 1), counted)
    selected = q[0] <= fdr
    if same is None:
        return selected, jnp.ones_like(selected), p[0], q[0]

    large = substantial[1] & substantial[1].T & _may_reach(same, min_effect)
    same_q = jnp.where(large, jnp.minimum(q[1], q[1].T), 1)
    children = selected.astype(jnp.float32)
    explained = selected | selected.T | (children.T @ children > 0)
    undirected = (same_q <= fdr) & ~explained & lagged.eligible
    return (
        selected | undirected,
        ~undirected,
        jnp.where(undirected, p[1], p[0]),
        jnp.where(undirected, same_q, q[0]),
    )


def _p_values(tests: Tests) -> Array:
    statistic = tests.effect * tests.dof / (tests.tested * tests.inflation)
    return jnp.where(tests.eligible, jnp.exp(fisher_log_p(statistic, tests.tested, tests.dof)), 1)


def _reference_effect(effect: Array, lags: int) -> Array:
    """The size of the edges that could leak into a pair, through coarse steps or measurement noise.

    That is the largest of the target's strongest input, the pair's reverse, and a typical strong edge:
    the median of the n strongest. Noisy neighbours let more through the longer the window is, so the
    reference grows with the lags for a pair within two strong edges of each other.
    """
    typical = ranked(effect, True, jnp.array([effect.size - (len(effect) + 1) // 2]))[0]
    reference = jnp.maximum(jnp.maximum(effect.max(axis=0), effect.T), typical)
    if lags <= 2:
        return reference
    strong = effect > STRONG * reference
    near = (strong | strong.T | jnp.eye(len(effect), dtype=bool)).astype(jnp.float32)
    return reference * jnp.where(near @ near > 0, lags / 2, 1)


def _leak_past_imputed(effect: Array, p: Array, observed: Array) -> Array:
    """Where a node was not observed, its neighbours stand in for it and take over part of its effect."""
    neighbours = jnp.minimum(p, p.T) < NEIGHBOUR_P
    return IMPUTED_LEAK * (neighbours * (1 - observed)) @ effect


def _may_reach(tests: Tests, least: ArrayLike) -> Array:
    """False only if the effect is below ``least`` by two standard errors, so small samples lose no power."""
    signal = jnp.sqrt(jnp.maximum(tests.effect * tests.dof - tests.tested, 0))
    return signal + 2 >= jnp.sqrt(least * tests.dof)
