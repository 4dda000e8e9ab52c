"""The five ways in which the time-varying report applies NOTEARS to ``(trial, time, gene)`` series.

The report gives no penalty. Method 1 chooses it by held-out error; the others, with 10 or 20 rows a fit,
take the lasso's usual variance * sqrt(log(nodes) / rows). Magnitudes are averaged, since signed weights
can cancel, and nothing is thresholded.
"""

import jax
import jax.numpy as jnp
import numpy as np

from sidec_jax import infer
from sidec_jax.dag import Penalties, make_problem, solve
from sidec_jax.stats.moments import row_moments


def pooled(series: np.ndarray) -> dict[str, np.ndarray]:
    return {"method 1": infer(series, "notears").scores}


def per_time(series: np.ndarray) -> dict[str, np.ndarray]:
    return {"method 2": _separate_fits(series).mean(axis=0)}


def side_by_side(series: np.ndarray) -> dict[str, np.ndarray]:
    """Consecutive frames as one graph of twice the nodes."""
    fits = _separate_fits(np.concatenate([series[:, :-1], series[:, 1:]], axis=2))
    (earlier, forward), (backward, later) = (np.split(half, 2, axis=2) for half in np.split(fits, 2, axis=1))
    paths = (earlier @ forward + backward @ earlier) / 2
    return {"method 3": later.mean(axis=0), "method 4": (later + paths).mean(axis=0)}


def stacked(series: np.ndarray) -> dict[str, np.ndarray]:
    """Consecutive frames as twice the rows."""
    return {"method 5": _separate_fits(np.concatenate([series[:, :-1], series[:, 1:]])).mean(axis=0)}


def _separate_fits(series: np.ndarray) -> np.ndarray:
    def fit(rows: jax.Array) -> jax.Array:
        penalty = jnp.median(rows.var(axis=0)) * np.sqrt(np.log(rows.shape[1]) / len(rows))
        problem = make_problem(row_moments(rows, jnp.ones(len(rows))))
        return solve(
            problem, Penalties(penalty), "log-det", tolerance=1e-3, most_steps=300, round_steps=50
        ).coefficients[0, :-1]

    with jax.enable_x64(True):
        return np.abs(np.asarray(jax.lax.map(fit, series.swapaxes(0, 1))))
