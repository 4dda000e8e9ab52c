"""The five ways in which the time-varying report applies NOTEARS to ``(trial, time, gene)`` series.

The report gives no penalty, so it is chosen by held-out error. Magnitudes are averaged, since signed
weights can cancel, and nothing is thresholded.
"""

from dataclasses import replace

import numpy as np

from sidec_jax.dag.settings import DagSettings
from sidec_jax.methods import infer


def pooled(series: np.ndarray, settings: DagSettings) -> dict[str, np.ndarray]:
    return {"method 1": infer(series, "notears", dag=settings).scores}


def per_time(series: np.ndarray, settings: DagSettings) -> dict[str, np.ndarray]:
    return {"method 2": _separate_fits(series, settings).mean(axis=0)}


def side_by_side(series: np.ndarray, settings: DagSettings) -> dict[str, np.ndarray]:
    """Consecutive frames as one graph of twice the nodes."""
    fits = _separate_fits(np.concatenate([series[:, :-1], series[:, 1:]], axis=2), settings)
    (earlier, forward), (backward, later) = (np.split(half, 2, axis=2) for half in np.split(fits, 2, axis=1))
    paths = (earlier @ forward + backward @ earlier) / 2
    return {"method 3": later.mean(axis=0), "method 4": (later + paths).mean(axis=0)}


def stacked(series: np.ndarray, settings: DagSettings) -> dict[str, np.ndarray]:
    """Consecutive frames as twice the rows."""
    return {"method 5": _separate_fits(np.concatenate([series[:, :-1], series[:, 1:]]), settings).mean(axis=0)}


def _separate_fits(series: np.ndarray, settings: DagSettings) -> np.ndarray:
    graph = infer(series, "time-varying", lags=0, dag=replace(settings, smoothing=0, max_offset=0))
    return np.asarray(graph.scores_over_time)
