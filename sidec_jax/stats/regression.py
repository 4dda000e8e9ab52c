"""Least squares on the host, for the choices that are made from a sample.

``block_regression.py`` holds the compiled tests. Both read correlations with ``linalg``'s ridge.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from sidec_jax.stats.design import Design, design_rows, residual_floor
from sidec_jax.stats.linalg import RIDGE


class SampleRows:
    """A sample's usable rows: centred, multiplied by their root weights, and with columns of norm 1."""

    def __init__(self, design: Design, chunk: np.ndarray, terms: np.ndarray | None = None) -> None:
        rows, weights = design_rows(design, chunk)
        self.design = design
        self.nodes, self.features = design.origin.shape
        self.block = design.lags * self.features
        self.width = self.nodes * self.block
        self.predictors = self.width + len(design.products)
        self.terms = np.zeros((self.nodes, 0), int) if terms is None else terms
        self.frames = design.lags + np.flatnonzero(weights)
        rows, self.weights = rows[weights > 0], weights[weights > 0]
        self.count = float(self.weights.sum())
        self.latest = rows[:, self.latest_columns]
        rows -= self.weights @ rows / self.count
        rows *= np.sqrt(self.weights)[:, None]
        self.norms = np.sqrt(np.einsum("rc,rc->c", rows, rows))
        self.floor = residual_floor(design, self.norms**2).ravel()
        rows /= np.where(self.norms > 0, self.norms, 1)
        self.values = rows

    @property
    def latest_columns(self) -> np.ndarray:
        return (np.arange(self.nodes)[:, None] * self.block + np.arange(self.features)).ravel()

    @property
    def targets(self) -> np.ndarray:
        """The columns of the increments."""
        return self.predictors + np.arange(self.nodes * self.features)

    def own_columns(self, lags: int | None = None) -> np.ndarray:
        """What each increment is always regressed on: its node's past, then its terms, padded with -1."""
        past = np.arange(self.width).reshape(self.nodes, -1)[:, : (lags or self.design.lags) * self.features]
        return np.hstack([past, np.where(self.terms < 0, -1, self.width + self.terms)]).repeat(
            self.features, 0
        )

    @cached_property
    def correlation(self) -> np.ndarray:
        matrix = self.values.T @ self.values
        np.fill_diagonal(matrix, 1 + RIDGE)
        return matrix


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

    def selected(self, rows: SampleRows) -> tuple[np.ndarray, np.ndarray]:
        """The selected columns alone, and their statistics."""
        first = rows.block + rows.terms.shape[1]
        return self.columns[:, first:], self.statistics[:, first:]

    def loadings(self, rows: SampleRows) -> np.ndarray:
        """The matrix that turns rows into residuals, ``(column, increment)``."""
        matrix = np.zeros((rows.values.shape[1], len(self.columns)))
        increments = np.arange(len(self.columns))
        np.add.at(matrix, (self.columns, increments[:, None]), -self.slopes)
        matrix[rows.targets, increments] = 1
        return matrix


def fit(
    rows: SampleRows, columns: np.ndarray, correlation: np.ndarray | None = None, share: float = 1.0
) -> Model:
    """Regress each increment on its ``columns``."""
    correlation = rows.correlation if correlation is None else correlation
    used = columns >= 0
    among = correlation[columns[:, :, None], columns[:, None]]
    precision = np.linalg.inv(np.where(used[:, :, None] & used[:, None], among, np.eye(columns.shape[1])))
    cross = correlation[columns, rows.targets[:, None]] * used
    slopes = (precision @ cross[..., None])[..., 0]
    residual = np.maximum(correlation[rows.targets, rows.targets] - (slopes * cross).sum(axis=1), 0)
    residual += rows.floor * share
    dof = np.maximum(rows.count * share - used.sum(axis=1) - 1, 1)
    statistics = slopes**2 / np.diagonal(precision, axis1=1, axis2=2) * (dof / residual)[:, None]
    return Model(columns, slopes, statistics, residual)
