"""The views beyond second moments: statistics that bursts do not inflate, even couplings, and direction."""

import jax
import jax.numpy as jnp
from jax import Array

from sidec_jax.auto.sums import Powers, Surprises
from sidec_jax.auto.views.blocks import combined, per_node, real_pairs, strongest
from sidec_jax.auto.views.names import Views
from sidec_jax.stats.moments import positive_or_one


def cross_correlations(sums: Surprises) -> Array:
    """``(lag, source column, target column)``. All lags share one divisor, which keeps them consistent."""
    centred = _centred(sums)
    scale = jax.lax.rsqrt(positive_or_one(jnp.diag(centred[0])))
    return centred * scale[:, None] * scale


def _centred(sums: Surprises) -> Array:
    mean = sums.total / positive_or_one(sums.counts[0])
    return sums.cross - sums.counts[:, None, None] * jnp.outer(mean, mean)


def surprise_views(sums: Surprises, observed: Array) -> Views:
    nodes, measured = len(observed), (observed > 0).repeat(len(sums.total) // len(observed))
    rows, near = positive_or_one(sums.counts[0]), len(sums.cross_energy)
    plain = cross_correlations(sums)[:near]

    def robust(total: Array, energy: Array) -> Array:
        """The sum over the root of its summed squares is a z-score whatever the variances do."""
        return total * jax.lax.rsqrt(rows * (energy + 1e-9 * rows))

    sandwich = robust(_centred(sums)[:near], sums.cross_energy)
    of_columns = {
        "surprise": plain[0],
        "surprise, robust": sandwich[0],
        "surprise lagged": strongest(plain[1:]),
        "surprise lagged, robust": strongest(sandwich[1:]),
        # A square does not turn with its node's sign, so this view has none.
        "even, robust": jnp.abs(robust(sums.even, sums.even_energy)).max(axis=0),
    }
    views = {name: combined(view, nodes) for name, view in of_columns.items()}
    for place, series in enumerate(["level", "surprise"]):
        shapes, directions = _shapes(jax.tree.map(lambda part, place=place: part[place] / rows, sums.powers))
        views |= {f"{series} {name}": per_node(view, nodes) for name, view in shapes.items()}
        if len(sums.total) == nodes:
            views |= {f"{series} {name}": view for name, view in directions.items()}

    energy = positive_or_one(jnp.diag(sums.cross[0]))
    excess = jnp.log(rows * sums.cross_energy[1] / jnp.outer(energy, energy) + 0.1)
    return views | {
        "unchanged": per_node(sums.unchanged / rows, nodes),
        "shared volatility": excess.mean(where=real_pairs(measured)),
    }


def _shapes(means: Powers) -> tuple[Views, Views]:
    """Each column's shape, and five signs of direction (Hyvarinen and Smith, 2013; FASK).

    If i = r j + noise, then E[j^2 i] = r E[j^3] exactly, and E[i^2 j] is smaller by another factor of r.
    """
    variance = positive_or_one(means.marginal[1])
    scale = jax.lax.rsqrt(variance)
    skewness, kurtosis = means.marginal[2] * scale**3, means.marginal[3] * scale**4
    r, third = means.product * scale[:, None] * scale, means.skew * scale[:, None] ** 2 * scale
    upper = means.upper * jax.lax.rsqrt(positive_or_one(jnp.diag(means.upper)[:, None] * means.upper_energy))
    one_way = {
        "skew": jnp.abs(third) / (1 + jnp.abs(skewness)[:, None] + jnp.abs(skewness)),
        "misfit": -jnp.abs(third - r * skewness[:, None]),
        "tanh": -10 * r * means.tanh * scale[:, None] * scale,
        "upper": 5 * jnp.abs(upper),
        "burst": 10 * jnp.tanh(10 * r) * means.burst,
    }
    shapes = {"skewness": jnp.arcsinh(jnp.abs(skewness)), "kurtosis": jnp.log(kurtosis + 0.1)}
    shapes["lean"] = jnp.arcsinh(100 * means.marginal[4])
    return shapes, {name: view - view.T for name, view in one_way.items()}
