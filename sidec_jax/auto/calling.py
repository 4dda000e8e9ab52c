"""From the judge's odds to probabilities, and from those to the edges to believe."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from sidec_jax.auto.judge.ruling import Ruling
from sidec_jax.auto.knowledge import IMPOSSIBLE, Told, pair_states
from sidec_jax.stats.significance import as_integers

LIKELY = 0.5
# Log odds at which a probability rounds to 1.
CERTAIN = 37.0


class Odds(NamedTuple):
    """Log odds, ``[source, target]``: of that edge, and of an edge in either direction."""

    edge: Array
    link: Array


def log_odds(ruling: Ruling, told: Told) -> Odds:
    """A pair's states that the user has ruled out pass their probability on to the others.

    Outside what the judge has seen, odds above those of a random pair move towards them, in the same order.
    The surest lose a factor of e for each deviation of novelty.
    """
    none, forward, reverse, both = pair_states(ruling.one_way, ruling.both_ways, told)
    this_way = jnp.logaddexp(forward, both)
    chance, novelty = ruling.chance, ruling.novelty.max()

    def shrunk(odds: Array) -> Array:
        excess = jnp.maximum(odds - chance, 0)
        return odds - novelty * excess / (excess + novelty + 1e-9)

    edge = jnp.where(told.allowed, shrunk(this_way - jnp.logaddexp(none, reverse)), IMPOSSIBLE)
    certain = 1 + edge.max(where=~told.known, initial=CERTAIN)
    return Odds(jnp.where(told.known, certain, edge), shrunk(jnp.logaddexp(this_way, reverse) - none))


def call_edges(odds: Odds, told: Told, fdr: ArrayLike) -> tuple[Array, Array, Array]:
    """Returns ``selected``, ``directed`` and q.

    A pair with no edge selected may still be surely linked. It is then selected both ways, as undirected.
    """
    # Known edges are no discoveries, and must not carry doubtful ones in.
    allowed, q = (
        told.allowed,
        expected_false_share(jnp.where(told.known, 1, jax.nn.sigmoid(-odds.edge))) * ~told.known,
    )
    selected = q <= fdr
    undecided = jnp.triu(~selected & ~selected.T & allowed & allowed.T)
    link_q = expected_false_share(jnp.where(undecided, jax.nn.sigmoid(-odds.link), 1))
    link_q = jnp.minimum(link_q, link_q.T)
    undirected = link_q <= fdr
    return selected | undirected, ~undirected, jnp.where(undirected, link_q, q)


def expected_false_share(doubt: Array) -> Array:
    """q: the mean ``doubt``, or chance of being false, of all pairs that have no more of it than this one.

    A pair that is more likely false than true keeps its own doubt, so that many sure edges cannot carry it
    in.
    """
    bits = as_integers(doubt)
    ordered = jax.lax.sort(bits.ravel(), is_stable=False)
    means = jnp.cumsum(jax.lax.bitcast_convert_type(ordered, doubt.dtype)) / jnp.arange(1, doubt.size + 1)
    return jnp.where(doubt < LIKELY, means[jnp.searchsorted(ordered, bits, side="right") - 1], doubt)
