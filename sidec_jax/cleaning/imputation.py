"""Missing values, filled with one-step forecasts.

A forecast uses only the past, so it cannot leak a node's future into its causes. As a predictor it errs
only by what was unpredictable, which biases no slope. As a target it leaves no residual, which the
tests allow for through ``Plan.observed``.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sidec_jax.cleaning.spikes import carry_forward
from sidec_jax.stats.lagged import require_rows
from sidec_jax.stats.regression import SampleRows
from sidec_jax.stats.sampling import end_to_end
from sidec_jax.stats.selection import select
from sidec_jax.stats.weighting import affordable_lags, first_design

ROUNDS = 3
MOST_LAGS = 3


class Imputer(NamedTuple):
    """A sparse autoregression of every column, ``node * features + feature``, about its mean.

    Attributes:
        mean: Each column's mean.
        bounds: Its lowest and highest deviation, which forecasts stay within.
        intercept: Its regression's constant.
        delays: The lag of each of its predictors, ``(column, slot)``.
        predictors: Their columns.
        slopes: Their coefficients.
    """

    mean: np.ndarray
    bounds: np.ndarray
    intercept: np.ndarray
    delays: np.ndarray
    predictors: np.ndarray
    slopes: np.ndarray

    def fill(self, run: np.ndarray) -> np.ndarray:
        """Gaps stay gaps: a frame in which nothing was observed has nothing to teach."""
        missing = np.isnan(run).reshape(len(run), -1)
        if not (missing.any(axis=1) & ~missing.all(axis=1)).any():
            return run
        start = np.nan_to_num(carry_forward(run[::-1])[-1].ravel() - self.mean)
        values = np.vstack([np.tile(start, (MOST_LAGS, 1)), run.reshape(len(run), -1) - self.mean])
        for frame in np.flatnonzero(missing.any(axis=1)):
            holes = np.flatnonzero(missing[frame])
            past = values[MOST_LAGS + frame - self.delays[holes], self.predictors[holes]]
            forecast = self.intercept[holes] + (self.slopes[holes] * past).sum(axis=1)
            values[MOST_LAGS + frame, holes] = forecast.clip(*self.bounds[:, holes])
        filled = np.where(missing.all(axis=1, keepdims=True), np.nan, values[MOST_LAGS:] + self.mean)
        return np.where(np.isnan(run), filled.reshape(run.shape), run)


def holding_imputer(sample: Sequence[np.ndarray]) -> Imputer:
    """The first guess: a column keeps its latest value, and drifts slowly back to its mean."""
    columns = np.concatenate(sample).reshape(-1, sample[0][0].size)
    mean = np.nansum(columns, axis=0) / np.maximum(np.isfinite(columns).sum(axis=0), 1)
    centred = columns - mean
    bounds = np.nan_to_num([np.fmin.reduce(centred), np.fmax.reduce(centred)])
    pairs = centred[1:] * centred[:-1]
    memory = np.nansum(pairs, axis=0) / (np.sum(centred[:-1] ** 2, axis=0, where=~np.isnan(pairs)) + 1e-300)
    own = np.arange(len(mean))[:, None]
    return Imputer(mean, bounds, np.zeros_like(mean), np.ones_like(own), own, memory.clip(0, 1)[:, None])


def fit_imputer(sample: Sequence[np.ndarray]) -> Imputer:
    """Alternate between filling, choosing predictors, and fitting them where the target was observed."""
    imputer, raw = holding_imputer(sample), end_to_end(sample)[0]
    seen = ~np.isnan(raw).reshape(len(raw), -1)
    for _ in range(ROUNDS):
        chunk = end_to_end([imputer.fill(run) for run in sample])
        require_rows(chunk, 1)
        design, _ = first_design(chunk, None)
        rows = SampleRows(replace(design, lags=min(MOST_LAGS, affordable_lags(design, chunk))), chunk)
        chosen = select(rows, ~np.eye(rows.nodes, dtype=bool)).columns
        delays = chosen % rows.block // rows.features + 1
        predictors = chosen // rows.block * rows.features + chosen % rows.features

        scale = design.scale.ravel()
        values = (chunk[0].reshape(len(raw), -1) - imputer.mean) / scale
        slopes, intercept = np.zeros(chosen.shape), np.zeros(len(chosen))
        for column, used in enumerate(chosen >= 0):
            observed = seen[rows.frames, column]
            frames, root = rows.frames[observed], np.sqrt(rows.weights[observed])
            past = values[frames[:, None] - delays[column, used], predictors[column, used]]
            if len(frames) > 2 * used.sum():
                fitted = np.linalg.lstsq(
                    root[:, None] * np.c_[past, np.ones(len(past))], root * values[frames, column], 1e-8
                )[0]
                slopes[column, used] = fitted[:-1] * scale[column] / scale[predictors[column, used]]
                intercept[column] = fitted[-1] * scale[column]
        imputer = imputer._replace(intercept=intercept, delays=delays, predictors=predictors, slopes=slopes)
    return imputer
