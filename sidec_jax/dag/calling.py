"""On the host: from fitted coefficients to scores and selected edges."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from sidec_jax.dag.problem import Problem
from sidec_jax.dag.solver import Fit
from sidec_jax.stats.linalg import RIDGE
from sidec_jax.stats.moments import positive_or_one

ALONG_TIME = np.pad(np.ones((3, 1, 1)), ((0, 0), (1, 1), (1, 1)))
USUAL_SPREAD = 3.0


class Edges(NamedTuple):
    """Each is ``(slice, lag, source, target)``. With several features, ``weights`` holds the largest."""

    weights: np.ndarray
    scores: np.ndarray
    selected: np.ndarray


def fitted_edges(problem: Problem, fit: Fit, rows: float, threshold: float | None = None) -> Edges:
    coefficients = np.asarray(fit.coefficients)[:, :-1]
    if threshold is None:
        selected = _worth_their_cost(problem, fit, rows)
    else:
        selected = (np.abs(coefficients) >= threshold) & (coefficients != 0)

    def by_node(values: np.ndarray) -> np.ndarray:
        nodes, features = problem.variables // problem.features, problem.features
        blocks = values.reshape(len(values), -1, nodes, features, nodes, features).swapaxes(3, 4)
        return blocks.reshape(*blocks.shape[:4], -1) * ~np.eye(nodes, dtype=bool)[..., None]

    blocks = by_node(coefficients)
    # A weight ranks by its size, as published, but an outlying unit must not make or break that size.
    deviation = np.sqrt(np.asarray(positive_or_one(problem.variances)))[:-1]
    apart = np.log(deviation / np.median(deviation))
    excess = np.exp(apart * np.clip(np.abs(apart) / np.log(USUAL_SPREAD) - 1, 0, 1))
    source, target = excess[:, None], excess[: problem.variables]
    sizes = np.linalg.norm(by_node(coefficients * source / target), axis=-1)
    # Pairs that the penalty holds at zero rank below all others, by how hard they pull against it.
    pull = np.linalg.norm(by_node(np.asarray(fit.gradient)[:, :-1] / source / target), axis=-1)
    below = pull / (pull.max() or 1) * sizes.min(initial=1, where=sizes > 0) / 2
    largest = np.take_along_axis(blocks, np.abs(blocks).argmax(axis=-1)[..., None], axis=-1)[..., 0]
    return Edges(largest, np.where(sizes > 0, sizes, below), by_node(selected).max(axis=-1))


def _worth_their_cost(problem: Problem, fit: Fit, rows: float) -> np.ndarray:
    """The extended Bayesian information criterion, for each stretch of time in which a coefficient is on.

    Smoothing spreads a jump evenly to both sides, so a coefficient is on where it has half its peak.
    """
    coefficients, products = np.asarray(fit.coefficients)[:, :-1], np.asarray(problem.products).sum(axis=0)
    precision = np.zeros(coefficients.shape[1:])
    for target, residual in enumerate(np.asarray(fit.residuals)):
        parents = np.flatnonzero(coefficients[:, :, target].any(axis=0))
        spread = np.sqrt(np.diag(products)[parents])
        correlation = products[np.ix_(parents, parents)] / np.outer(spread, spread)
        unique = spread**2 / np.diag(np.linalg.inv(correlation + RIDGE * np.eye(len(parents))))
        noise = abs(residual) + RIDGE * products[target, target] + 1e-300
        precision[parents, target] = max(rows - len(parents) - 1, 1) * unique / noise
    gains = np.asarray(problem.shares)[:, None, None] * coefficients**2 * precision
    cost = np.log(rows) + 2 * np.log(coefficients[..., 0].size)
    on = (np.abs(coefficients) > np.abs(coefficients).max(axis=0) / 2) | (gains > cost)
    stretches = ndimage.label(on, ALONG_TIME)[0]
    return on & (np.bincount(stretches.ravel(), gains.ravel()) > cost)[stretches]
