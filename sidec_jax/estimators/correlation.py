"""The paper's methods and its baselines on the host: correlations of raw features or of VDE latents."""

from dataclasses import asdict
from functools import partial
from typing import Any

import jax
import numpy as np

from sidec_jax.auto.sample import complete_rows, sample_runs
from sidec_jax.data.trajectories import Trajectories
from sidec_jax.errors import InputError
from sidec_jax.estimators.base import Prepared, Request
from sidec_jax.estimators.encoding import train_encoder
from sidec_jax.pcor.pairs import channel_correlations, channel_moments, distance_evidence, pair_evidence

SPARE_ROWS = 3
MOST_LOW_ORDER_NODES = 400
DISTANCE_FRAMES = 2000

_MOMENTS = [partial(channel_moments, lag=lag) for lag in (0, 1)]
_correlations = jax.jit(channel_correlations, static_argnames="kind")
_evidence = jax.jit(pair_evidence)
_distance = jax.jit(distance_evidence)


def prepare_correlation(
    data: Trajectories, request: Request, *, kind: str, encoded: bool = False
) -> Prepared:
    """``kind`` is "shifted", or a symmetric key of ``CORRELATIONS``."""
    lag = int(kind == "shifted")
    involved = min(data.nodes, {"pearson": 2, "low-order": 4}.get(kind, data.nodes))
    _require_rows(sum(complete_rows(run, lag) for run in data.runs), involved)
    if kind == "low-order" and data.nodes > MOST_LOW_ORDER_NODES:
        raise InputError(
            f"low-order takes n^4 time, so its limit is {MOST_LOW_ORDER_NODES} nodes. Use pcor or auto."
        )
    features = train_encoder(data, request.vde, request.seed, request.report) if encoded else np.asarray

    def apply(data: Trajectories) -> dict[str, Any]:
        moments = request.moments(_MOMENTS[lag], map(features, data.chunks(lag)))
        dof = max(float(moments.rows.min()) - involved, 1)
        r = _correlations(moments, request.kernel if lag else kind)
        return _evidence(r, dof, request.allowed, request.fdr)._asdict() | _timing(request, lag)

    settings: dict[str, Any] = {"vde": asdict(request.vde)} if encoded else {}
    return Prepared(data, apply, lag, settings | ({"kernel": request.kernel} if lag else {}))


def prepare_distance(data: Trajectories, request: Request) -> Prepared:
    def apply(data: Trajectories) -> dict[str, Any]:
        evidence = _distance(spread_frames(sample_runs(data.runs)), request.allowed, request.fdr)
        return evidence._asdict() | _timing(request, 0)

    return Prepared(data, apply, 0, {"most_frames": DISTANCE_FRAMES})


def spread_frames(runs: Any) -> np.ndarray:
    """At most ``DISTANCE_FRAMES`` complete frames, evenly spread."""
    frames = np.concatenate(runs)
    frames = frames[~np.isnan(frames).any(axis=(1, 2))]
    _require_rows(len(frames), 2)
    return frames[np.linspace(0, len(frames) - 1, min(len(frames), DISTANCE_FRAMES)).astype(int)]


def _timing(request: Request, lag: int) -> dict[str, np.ndarray]:
    return {"directed": np.full_like(request.allowed, lag > 0), "lags": lag * request.allowed}


def _require_rows(rows: int, involved: int) -> None:
    if rows < involved + SPARE_ROWS:
        raise InputError(
            f"Too few rows: {rows} complete ones, and this method needs {involved + SPARE_ROWS}. "
            "The method 'auto' can work with fewer rows than nodes, and with missing values."
        )
