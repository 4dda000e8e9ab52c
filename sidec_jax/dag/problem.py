"""The least-squares problem that the three models share.

A row is ``[x(t), x(t - 1), ..., x(t - lags), constant]``, and each time slice has a matrix of
coefficients, ``(column, variable)``, that predicts ``x(t)`` from it. NOTEARS has one slice and no lags,
and DYNOTEARS has one slice.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from sidec_jax.stats.moments import Moments, positive_or_one


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Problem:
    """Everything the solver knows of the data.

    Attributes:
        products: Each slice's sums of products of centred rows, divided by the rows of all slices.
        shares: Each slice's share of the rows.
        allowed: Which coefficients may be other than zero, ``(column, variable)``.
        features: Variables per node. Acyclicity is asked of nodes.
    """

    products: Array
    shares: Array
    allowed: Array
    features: int = field(default=1, metadata={"static": True})

    @property
    def variables(self) -> int:
        return self.allowed.shape[-1]

    @property
    def variances(self) -> Array:
        """Of each column, over all slices."""
        return jnp.diagonal(self.products, axis1=-2, axis2=-1).sum(axis=-2)


class Penalties(NamedTuple):
    """The weights of the L1 norms of same-step and lagged edges, and of the distance between slices."""

    same_step: ArrayLike
    lagged: ArrayLike = 0.0
    smoothing: ArrayLike = 0.0


def make_problem(
    moments: Moments,
    lags: int = 0,
    *,
    same_step: bool = True,
    allowed: ArrayLike | None = None,
    features: int = 1,
) -> Problem:
    """From the moments of rows ``[x(t), ..., x(t - lags)]``, with a leading axis if there are slices.

    ``allowed`` is ``[source, target]``. A node's own past is always allowed.
    """
    if moments.mean.ndim == 1:
        moments = jax.tree.map(lambda leaf: leaf[None], moments)
    variables = moments.mean.shape[-1] // (lags + 1)
    own = np.eye(variables // features, dtype=bool)
    others = ~own & jnp.asarray(True if allowed is None else allowed)
    blocks = jnp.concatenate([others & same_step, *[others | own] * lags])
    free = jnp.vstack([blocks.repeat(features, 0).repeat(features, 1), jnp.ones(variables, bool)])
    shares = moments.weight / moments.weight.sum()
    return Problem(slice_products(moments, *reference_row(moments)), shares, free, features)


def reference_row(moments: Moments) -> tuple[Array, Array]:
    """The columns' mean over all slices, and the constant, which is as large as a typical column."""
    shares = moments.weight / moments.weight.sum()
    origin = (shares[:, None] * moments.mean).sum(axis=0)
    squares = jnp.diagonal(moments.covariance, axis1=-2, axis2=-1) + (moments.mean - origin) ** 2
    return origin, jnp.sqrt(positive_or_one(jnp.median((shares[:, None] * squares).sum(axis=0))))


def slice_products(moments: Moments, origin: Array, constant: Array) -> Array:
    mean = jnp.pad(moments.mean - origin, ((0, 0), (0, 1)), constant_values=constant)
    scatter = jnp.pad(moments.scatter, ((0, 0), (0, 1), (0, 1)))
    products = scatter + moments.weight[:, None, None] * mean[:, :, None] * mean[:, None]
    return products / positive_or_one(moments.weight.sum())


def least_squares(products: Array, coefficients: Array) -> tuple[Array, Array]:
    """Each variable's mean squared residual, and the gradient of half their sum."""
    columns, variables = coefficients.shape[-2:]
    loadings = coefficients - jnp.eye(columns, variables, dtype=coefficients.dtype)
    gradient = products @ loadings
    return (loadings * gradient).sum(axis=(-3, -2)), gradient


def l1_weights(problem: Problem, penalties: Penalties) -> Array:
    """A slice's penalty follows its share of the rows, so one value means the same in all three models."""
    column = jnp.arange(len(problem.allowed))[:, None]
    weights = jnp.where(column < problem.variables, penalties.same_step, penalties.lagged).at[-1].set(0)
    return problem.shares[:, None, None] * weights


def same_step_squares(coefficients: Array, features: int) -> Array:
    """The squared same-step weights, summed over features: ``(..., source, target)``."""
    variables = coefficients.shape[-1]
    blocks = (variables // features, features) * 2
    return (
        (coefficients[..., :variables, :] ** 2).reshape(*coefficients.shape[:-2], *blocks).sum(axis=(-3, -1))
    )
