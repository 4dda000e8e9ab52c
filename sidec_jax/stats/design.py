"""From frames to weighted rows and their moments.

The planner builds rows from NumPy arrays, unless they are large, and the core from JAX arrays. So this code
takes its functions from the array it is given.
"""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import jax

from sidec_jax.stats.lagged import lagged
from sidec_jax.stats.moments import positive_or_one

# A NumPy array on the host, a JAX array once traced.
AnyArray = Any
# Without noise, every tiny leak would explain all that is left of an increment.
INCREMENT_FLOOR = 1e-2
# Factors are clipped at this many deviations, so that no single row can dominate a product.
FACTOR_LIMIT = 5.0
# The floor also holds this share of the level's variance, for quantities that hardly ever change.
LEVEL_FLOOR = 1e-8


class Weighting(NamedTuple):
    """A row whose largest step has norm s gets the weight ``min(1, limit / s) ** decay``.

    The norm is the root mean square of each increment divided by its ``unit``, ``(node, feature)``.
    """

    unit: AnyArray
    limit: AnyArray
    decay: AnyArray

    @property
    def explosive(self) -> bool:
        """On the host: whether large steps are not only scaled to the usual size, but count for less."""
        return bool(self.decay > 2)


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Design:
    """How frames become weighted rows: ``[past, product terms, increments]``.

    Attributes:
        lags: How many past frames a row holds.
        origin: Subtracted from each frame, ``(node, feature)``.
        scale: Divides each frame, ``(node, feature)``.
        weighting: How unusual rows are weighted down.
        products: The two factors of each term, as ``node * features + feature`` at lag 1, ``(term, 2)``.
        floor: The least residual variance, as a share of the increment's.
    """

    lags: int = field(metadata={"static": True})
    origin: AnyArray
    scale: AnyArray
    weighting: Weighting
    products: AnyArray
    floor: AnyArray = INCREMENT_FLOOR


def design_rows(design: Design, chunk: AnyArray) -> tuple[AnyArray, AnyArray]:
    """The rows of ``unweighted_rows``, and their weights."""
    return unweighted_rows(design, chunk), row_weights(design.weighting, chunk, design.lags).ravel()


def unweighted_rows(design: Design, chunk: AnyArray) -> AnyArray:
    """``[past (node, lag, feature), product terms, increments (node, feature)]``."""
    xp = chunk.__array_namespace__()
    lags, (runs, frames, _, _) = design.lags, chunk.shape
    count = runs * (frames - lags)
    values = (xp.where(xp.isnan(chunk), design.origin, chunk) - design.origin) / design.scale
    present, *past = lagged(values, lags)
    parts = [
        xp.stack(past, axis=3).reshape(count, -1),
        product_terms(past[0].reshape(count, -1), design.products),
        (present - past[0]).reshape(count, -1),
    ]
    return xp.concatenate(parts, axis=1)


def product_terms(latest: AnyArray, products: AnyArray) -> AnyArray:
    # Whole rows are gathered far faster than columns.
    columns = latest.clip(-FACTOR_LIMIT, FACTOR_LIMIT).T.copy()
    terms = columns.take(products[:, 0], axis=0)
    terms *= columns.take(products[:, 1], axis=0)
    return terms.T


def row_weights(weighting: Weighting, chunk: AnyArray, lags: int) -> AnyArray:
    """``(trajectory, time - lags)`` weights; zero where a row would hold a NaN."""
    return weights_of_steps(weighting, *step_sizes(weighting.unit, chunk), lags)


def weights_of_steps(weighting: Weighting, squared: AnyArray, complete: AnyArray, lags: int) -> AnyArray:
    """The same, from the result of ``step_sizes``."""
    xp = squared.__array_namespace__()
    excess = xp.maximum(squared / weighting.limit**2, 1)
    weights = xp.where(complete, excess ** (-weighting.decay / 2), 0)
    return xp.stack(lagged(weights, lags - 1)).min(axis=0)


def step_sizes(unit: AnyArray, chunk: AnyArray) -> tuple[AnyArray, AnyArray]:
    """The squared norm of every step, and whether both of its frames are complete."""
    xp = chunk.__array_namespace__()
    steps = chunk[:, 1:] - chunk[:, :-1]
    missing, largest = xp.isnan(steps), float(xp.finfo(chunk.dtype).max) ** 0.25
    ratios = (xp.where(missing, 0, steps) / unit).clip(-largest, largest)
    return (ratios**2).mean(axis=(2, 3)), ~missing.any(axis=(2, 3))


def level_and_increment_variance(design: Design, variance: AnyArray) -> tuple[AnyArray, AnyArray]:
    """Both ``(node, feature)``, from every column's variance. A constant increment is given variance 1."""
    nodes, features = design.origin.shape
    level = variance[: nodes * design.lags * features].reshape(nodes, design.lags, features)[:, 0]
    increment = variance[-nodes * features :].reshape(nodes, features)
    return level, positive_or_one(increment)


def residual_floor(design: Design, variance: AnyArray) -> AnyArray:
    """The floor of each increment's residual variance, as a share of its own variance."""
    level, increment = level_and_increment_variance(design, variance)
    return design.floor + LEVEL_FLOOR * level / increment
