"""The paper's methods on the host: partial correlations of raw features or of VDE latents."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import Any

import jax
import numpy as np

from sidec_jax.auto.sample import end_to_end, sample_runs
from sidec_jax.data.trajectories import Trajectories
from sidec_jax.errors import InputError
from sidec_jax.estimators.base import Prepared, Request, merge_all
from sidec_jax.pcor.pairs import channel_moments, channel_pcor, pair_evidence

SPARE_ROWS = 3

_moments = jax.jit(channel_moments, static_argnames="lag")
_pcor = jax.jit(channel_pcor, static_argnames=("lag", "kernel"))
_evidence = jax.jit(pair_evidence)


def prepare_partial(data: Trajectories, request: Request, *, lag: int, encoded: bool) -> Prepared:
    rows = sum(_complete_rows(run, lag) for run in data.runs)
    if rows < data.nodes + SPARE_ROWS:
        raise InputError(
            f"Too few rows: {rows} complete ones, and partial correlations of {data.nodes} nodes need "
            f"{data.nodes + SPARE_ROWS}. The method 'auto' can work with fewer, and with missing values."
        )
    features = _train_encoder(data, request) if encoded else np.asarray

    def apply(data: Trajectories) -> dict[str, Any]:
        moments = merge_all(_moments(features(chunk), lag) for chunk in data.chunks(lag))
        dof = max(float(moments.rows.min()) - data.nodes, 1)
        evidence = _evidence(_pcor(moments, lag, request.kernel), dof, request.allowed, request.fdr)
        directed = np.full_like(request.allowed, lag > 0)
        return evidence._asdict() | {"directed": directed, "lags": lag * request.allowed}

    settings = ({"vde": asdict(request.vde)} if encoded else {}) | ({"kernel": request.kernel} if lag else {})
    return Prepared(data, apply, lag, dict(settings))


def _complete_rows(run: np.ndarray, lag: int) -> int:
    complete = ~np.isnan(run).any(axis=(1, 2))
    return int(np.sum(complete[lag:] & complete[: len(complete) - lag]))


def _train_encoder(data: Trajectories, request: Request) -> Callable[[Any], Any]:
    from sidec_jax.vde.encoding import encode, sample_pairs
    from sidec_jax.vde.fit import fit_encoders

    settings = request.vde
    runs = [run for run in data.runs if len(run) > settings.tau]
    if not runs:
        raise InputError(f"Too few rows: tau is {settings.tau}, and no trajectory is longer than that.")
    sample_key, train_key = jax.random.split(jax.random.key(request.seed))
    chunk = end_to_end(sample_runs(runs), gap=settings.tau)
    pairs = jax.jit(sample_pairs, static_argnums=(2, 3))(sample_key, chunk, settings.pairs, settings.tau)
    if np.isnan(pairs).any():
        raise InputError(f"Too few rows: no node is observed at two frames that are {settings.tau} apart.")
    encoders = fit_encoders(train_key[None], pairs[None], settings, report=request.report)
    encoder = jax.tree.map(lambda leaf: leaf[0], encoders)
    return partial(jax.jit(encode, static_argnames="settings"), encoder, settings=settings)
