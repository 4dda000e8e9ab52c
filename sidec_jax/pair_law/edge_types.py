"""Edge types: couplings take a few levels, and a pair's two directions may go together.

Each target's sources are typed jointly, since least squares cannot tell some of them apart. Belief
propagation then joins the targets, through a table of how often each two types face each other.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.nn import logsumexp

from sidec_jax.pair_law.forms import others
from sidec_jax.stats.linalg import inverse, whitener

BEAM, SEARCHES, ROUNDS = 128, 2, 3
IMPOSSIBLE = -1e9
# The deviation of a coupling around its level. No law is exact, and more types must not mend its errors.
SCATTER = 0.025


class Couplings(NamedTuple):
    """The least-squares couplings of each trajectory's targets, under the prior N(0, 1).

    Attributes:
        mean: ``(trajectory, target, slot)``.
        covariance: ``(trajectory, target, slot, slot)``.
        misfit: ``(trajectory, target)``: the whitened sum of squares at the mean, with its floor.
        weight: Likewise: how many independent rows that sum stands for.
    """

    mean: Any
    covariance: Any
    misfit: Any
    weight: Any


class Types(NamedTuple):
    """A coupling is its type's level, times a gain of its target, such as an inverse mass.

    Attributes:
        levels: ``(type,)``.
        table: ``(type, type)``: the probability of a pair's two directions.
        gain_variance: Of the gains, whose mean is 1.
    """

    levels: Any
    table: Any
    gain_variance: Any


class Typing(NamedTuple):
    """What the types make of the couplings.

    Attributes:
        probabilities: ``(trajectory, target, slot, type)``.
        gains: ``(trajectory, target)``.
        evidence: The log likelihood per coupling, if all were independent.
        improved: The types after a step of expectation maximisation.
    """

    probabilities: Array
    gains: Array
    evidence: Array
    improved: Types


class _Candidates(NamedTuple):
    """One target's likeliest assignments, ``(candidate, slot)``, with their log likelihoods and gains."""

    types: Array
    score: Array
    gain: Array
    gain_variance: Array


def _scattered(couplings: Couplings) -> Couplings:
    """What the data says of the levels, when each coupling strays from its own by ``SCATTER``."""
    share = (SCATTER**2 * couplings.weight / couplings.misfit)[..., None, None]
    identity = jnp.eye(couplings.mean.shape[-1], dtype=share.dtype)
    gain = inverse(identity + share * (identity - couplings.covariance))
    covariance = gain @ (couplings.covariance + share * (identity - couplings.covariance))
    return couplings._replace(mean=(gain @ couplings.mean[..., None])[..., 0], covariance=covariance)


def _search(types: Types, beam: int, target: Couplings, log_prior: Array) -> _Candidates:
    """Decide one source after another, the surest first, and keep the best few partial assignments."""
    order, count = jnp.argsort(jnp.diag(target.covariance)), len(types.levels)
    root = whitener(target.covariance[jnp.ix_(order, order)])
    aims, noise = root @ target.mean[order], target.misfit / target.weight
    stiffness = noise / types.gain_variance

    def judged(energy: Array, overlap: Array, aim: Array) -> tuple[Array, Array, Array]:
        """The misfit at gain g is g^2 energy - 2 g overlap + aim, and the gain is integrated out."""
        energy = jnp.maximum(energy, 0)
        gain = jnp.maximum((overlap + stiffness) / (energy + stiffness), 0)
        extra = gain**2 * energy - 2 * gain * overlap + aim + stiffness * (gain - 1) ** 2
        misfit = jnp.maximum(target.misfit + extra, target.misfit / 4)
        score = -(target.weight * jnp.log(misfit / target.misfit) + jnp.log1p(energy / stiffness)) / 2
        return score, gain, noise / (energy + stiffness)

    def extend(state: Any, slot: Array) -> tuple[Any, None]:
        chosen, energy, overlap, prior = state
        decided = jnp.where(jnp.arange(len(order)) < slot, root[slot], 0)
        white = (types.levels[chosen] @ decided)[:, None] + root[slot, slot] * types.levels
        # The couplings' Gaussian prior gives way to the types' own.
        energy, overlap = energy[:, None] + white**2 - types.levels**2, overlap[:, None] + white * aims[slot]
        prior = prior[:, None] + log_prior[order[slot]]
        total = judged(energy, overlap, jnp.cumsum(aims**2)[slot])[0] + prior
        best = jax.lax.top_k(total.ravel().astype(np.float32), beam)[1]
        chosen = chosen[best // count].at[:, slot].set((best % count).astype(np.int8))
        return (chosen, *(part.ravel()[best] for part in (energy, overlap, prior))), None

    zeros = jnp.zeros(beam, aims.dtype)
    start = jnp.zeros((beam, len(order)), np.int8), zeros, zeros, zeros.at[1:].set(IMPOSSIBLE)
    chosen, energy, overlap, prior = jax.lax.scan(extend, start, jnp.arange(len(order)))[0]
    score, *gain = judged(energy, overlap, jnp.sum(aims**2))
    return _Candidates(
        chosen[:, jnp.argsort(order)], jnp.where(prior > IMPOSSIBLE / 2, score, IMPOSSIBLE), *gain
    )


@jax.default_matmul_precision("highest")
def assign_types(types: Types, couplings: Couplings, beam: int = BEAM, searches: int = SEARCHES) -> Typing:
    couplings = _scattered(couplings)
    (_, nodes, slots), dtype = couplings.mean.shape, couplings.mean.dtype
    facing, shares = (others(nodes).T, np.arange(slots)[::-1]), types.table.sum(axis=0)
    search = jax.vmap(jax.vmap(lambda *each: _search(types, beam, *each)))

    def weigh(found: _Candidates, picks: Array, prior: Array) -> Array:
        return found.score + jnp.einsum("rtcsk,rtsk->rtc", picks, _log(prior))

    def told(found: _Candidates, picks: Array, prior: Array) -> Array:
        """What each target's own data says. A type may hide just beyond the last candidate."""
        weights = jax.nn.softmax(weigh(found, picks, prior))
        belief = jnp.einsum("rtc,rtcsk->rtsk", weights, picks) + weights.min(axis=-1)[..., None, None] * prior
        return _normalised(belief / (prior + 1e-30))

    def one_search(prior: Array, _: None) -> tuple[Array, _Candidates]:
        found = search(couplings, _log(prior))
        picks = jax.nn.one_hot(found.types, len(shares), dtype=dtype)

        def propagate(prior: Array, _: None) -> tuple[Array, None]:
            heard = _normalised(told(found, picks, prior)[:, *facing] @ types.table)
            return _normalised(heard**0.7 * prior**0.3), None

        return jax.lax.scan(propagate, prior, length=ROUNDS)[0], found

    blind = jnp.broadcast_to(shares, (*couplings.mean.shape, len(shares)))
    prior, found = jax.lax.scan(one_search, blind, length=searches)
    found = jax.tree.map(lambda part: part[-1], found)
    picks = jax.nn.one_hot(found.types, len(shares), dtype=dtype)
    own, weights = told(found, picks, prior), jax.nn.softmax(weigh(found, picks, prior))

    pairs = own[..., None] * own[:, *facing][..., None, :] * types.table
    pairs /= pairs.sum(axis=(-2, -1), keepdims=True)
    # No two types ever rule each other out altogether.
    table = _normalised(pairs.mean(axis=(0, 1, 2)).ravel() + 1e-3 * jnp.outer(shares, shares).ravel())
    # A target whose sources all do nothing says nothing of gains.
    informed = weights * (1 - found.gain_variance / types.gain_variance)
    mean_gain = jnp.sum(informed * found.gain) / informed.sum()
    gain_variance = jnp.sum(informed * (found.gain / mean_gain - 1) ** 2) / informed.sum()
    levels = mean_gain * _best_levels(types, couplings, found, picks, weights)
    improved = Types(levels, table.reshape(types.table.shape), gain_variance.clip(1e-6, 1))
    evidence = logsumexp(weigh(found, picks, blind), axis=-1).mean() / slots
    return Typing(pairs.sum(axis=-1), jnp.sum(weights * found.gain, axis=-1), evidence, improved)


def _best_levels(
    types: Types, couplings: Couplings, found: _Candidates, picks: Array, weights: Array
) -> Array:
    """Least squares on each target's likeliest assignment. A target that fits badly counts for less."""
    best = jax.nn.one_hot(weights.argmax(axis=-1), weights.shape[-1], dtype=weights.dtype)
    design = jnp.einsum("rtc,rtcsk->rtsk", best * found.gain, picks)
    root = whitener(couplings.covariance)
    white, aims = root @ design, (root @ couplings.mean[..., None])[..., 0]
    misfit = couplings.misfit + jnp.sum((white @ types.levels - aims) ** 2, axis=-1)
    trust = couplings.weight / misfit
    normal = jnp.einsum("rt,rtsk,rtsl->kl", trust, white, white) - jnp.einsum(
        "rt,rtsk,rtsl->kl", trust, design, design
    )
    anchor = jnp.eye(len(normal), dtype=normal.dtype)
    return inverse(normal + anchor) @ (jnp.einsum("rt,rtsk,rts->k", trust, white, aims) + types.levels)


def _normalised(weights: Array) -> Array:
    return weights / (weights.sum(axis=-1, keepdims=True) + 1e-30)


def _log(probabilities: Array) -> Array:
    return jnp.log(probabilities + 1e-30)
