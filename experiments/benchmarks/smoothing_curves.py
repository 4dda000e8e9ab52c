"""Accuracy against smoothing on one dynamic Gaussian network."""

import warnings
from dataclasses import replace
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from sidec_jax import infer
from sidec_jax.dag import Fit, Penalties, Problem, make_problem, solve
from sidec_jax.dag.calling import fitted_edges
from sidec_jax.dag.settings import DagSettings
from sidec_jax.host.errors import DataWarning
from sidec_jax.results.metrics import ranking_scores
from sidec_jax.stats.moments import row_moments

# The weight of the distance, in units of a slice's share of the median variance.
SMOOTHINGS = np.r_[0, 10 ** np.arange(-2, 3.1, 0.5)]


def smoothing_curves(series: np.ndarray, truth: np.ndarray, constraint: str) -> dict[str, np.ndarray]:
    """AUROC per step, averaged: at each of ``SMOOTHINGS`` for three models, and as ``infer`` chooses.

    ``series`` is ``(trial, time, node)``. The curves keep the sparsity that ``infer`` chose. The kernel
    model weights neighbouring steps' samples instead, with the width that the squared distance implies.
    """
    trials, slices, nodes = series.shape
    problem = make_problem(jax.vmap(row_moments, (1, None))(jnp.asarray(series), jnp.ones(trials)))
    unit = jnp.median(problem.variances[:nodes]) / slices

    def auroc(scores: np.ndarray) -> float:
        return 100 * float(np.mean([ranking_scores(*step)[0] for step in zip(scores, truth, strict=True)]))

    def curve(fits: Fit) -> np.ndarray:
        each = (Fit(*parts) for parts in zip(*jax.device_get(fits), strict=True))
        return np.array([auroc(fitted_edges(problem, fit, trials * slices).scores[:, 0]) for fit in each])

    found = {}
    for distance in ("l1", "squared"):
        settings = DagSettings(constraint=constraint, distance=distance)
        with warnings.catch_warnings(action="ignore", category=DataWarning):
            graph = infer(series, "time-varying", lags=0, dag=settings)
        penalty = graph.settings["choices"]["penalty"]["value"]
        found[f"{distance}, automatic"] = np.array(auroc(np.asarray(graph.scores_over_time)))
        found[distance] = curve(_penalised(problem, penalty, unit * SMOOTHINGS, constraint, distance))
    return found | {"kernel": curve(_kernel_weighted(problem, penalty, np.sqrt(2 * SMOOTHINGS), constraint))}


@partial(jax.jit, static_argnames=("constraint", "distance"))
def _penalised(problem: Problem, penalty: float, smoothings: Array, constraint: str, distance: str) -> Fit:
    # Under vmap every round would last as long as its slowest fit, and these differ tenfold.
    return jax.lax.map(
        lambda each: solve(problem, Penalties(penalty, 0, each), constraint, distance), smoothings
    )


@partial(jax.jit, static_argnames="constraint")
def _kernel_weighted(problem: Problem, penalty: float, widths: Array, constraint: str) -> Fit:
    time = jnp.arange(len(problem.shares))

    def fit(width: Array) -> Fit:
        kernel = jax.nn.softmax(-(((time[:, None] - time) / (width + 1e-9)) ** 2) / 2)
        blurred = replace(problem, products=jnp.tensordot(kernel, problem.products, 1))
        return solve(blurred, Penalties(penalty), constraint)

    return jax.lax.map(fit, widths)
