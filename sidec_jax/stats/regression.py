"""Least squares for the choices that are made from a sample. Only a large one's products are compiled.

``block_regression.py`` holds the compiled tests. Both read correlations with ``linalg``'s ridge.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from sidec_jax.compiling import compiled_if_large, with_spare_rows
from sidec_jax.stats.design import AnyArray, Design, residual_floor, unweighted_rows
from sidec_jax.stats.linalg import RIDGE
from sidec_jax.stats.moments import gram, positive_or_one
from sidec_jax.stats.weighting import sample_weights


class SampleRows:
    """A sample's usable rows: centred, multiplied by their root weights, and with columns of norm 1."""

    def __init__(self, design: Design, chunk: np.ndarray) -> None:
        self.nodes, self.features = design.origin.shape
        self.block = design.lags * self.features
        self.width = self.nodes * self.block
        self.weights_at = sample_weights(design.weighting, chunk)
        used = np.flatnonzero(weights := self.weights_at(design.lags))
        self.frames, self.weights, self.count = design.lags + used, weights[used], float(weights.sum())
        # A spare row has no weight, so it ends up as zeros.
        self.padded, latest, self.norms = _standardised(
            with_spare_rows(chunk[0], np.nan),
            design,
            *(with_spare_rows(part, like=chunk) for part in (used, self.weights)),
        )
        self.values, self.latest = self.padded[: len(used)], latest[: len(used)]
        self.floor = residual_floor(design, self.norms**2).ravel()

    @property
    def targets(self) -> np.ndarray:
        """The columns of the increments."""
        return self.width + np.arange(self.nodes * self.features)

    @property
    def own_columns(self) -> np.ndarray:
        """What each increment is always regressed on: its node's past."""
        return np.arange(self.width).reshape(self.nodes, -1).repeat(self.features, 0)

    @cached_property
    def correlation(self) -> np.ndarray:
        matrix = np.require(compiled_if_large(gram)(with_spare_rows(self.padded)), requirements="W")
        np.fill_diagonal(matrix, 1 + RIDGE)
        return matrix


@compiled_if_large
def _standardised(
    frames: AnyArray, design: Design, used: AnyArray, weights: AnyArray
) -> tuple[AnyArray, ...]:
    """The rows, their latest values as they were, and the columns' norms."""
    xp = frames.__array_namespace__()
    rows, latest = unweighted_rows(design, frames[None])[used], frames[used + design.lags - 1]
    rows -= weights @ rows / weights.sum()
    rows *= xp.sqrt(weights)[:, None]
    norms = xp.sqrt(xp.einsum("rc,rc->c", rows, rows))
    rows /= positive_or_one(norms)
    return rows, ((latest - design.origin) / design.scale).reshape(len(rows), -1), norms


class Model(NamedTuple):
    """One small regression per increment. Arrays are ``(increment, slot)``.

    Attributes:
        columns: The increment's own columns, then the selected columns, padded with -1.
        slopes: Their coefficients.
        statistics: The squared t statistic of each, given the others.
        residual: The residual variance plus its floor, ``(increment,)``.
    """

    columns: np.ndarray
    slopes: np.ndarray
    statistics: np.ndarray
    residual: np.ndarray

    def loadings(self, rows: SampleRows) -> np.ndarray:
        """The matrix that turns rows into residuals, ``(column, increment)``."""
        matrix = np.zeros((rows.values.shape[1], len(self.columns)))
        increments = np.arange(len(self.columns))
        np.add.at(matrix, (self.columns, increments[:, None]), -self.slopes)
        matrix[rows.targets, increments] = 1
        return matrix


def fit(rows: SampleRows, columns: np.ndarray) -> Model:
    """Regress each increment on its ``columns``."""
    correlation = rows.correlation
    used = columns >= 0
    among = correlation[columns[:, :, None], columns[:, None]]
    precision = np.linalg.inv(np.where(used[:, :, None] & used[:, None], among, np.eye(columns.shape[1])))
    cross = correlation[columns, rows.targets[:, None]] * used
    slopes = (precision @ cross[..., None])[..., 0]
    residual = np.maximum(correlation[rows.targets, rows.targets] - (slopes * cross).sum(axis=1), 0)
    residual += rows.floor
    dof = np.maximum(rows.count - used.sum(axis=1) - 1, 1)
    statistics = slopes**2 / np.diagonal(precision, axis1=1, axis2=2) * (dof / residual)[:, None]
    return Model(columns, slopes, statistics, residual)
