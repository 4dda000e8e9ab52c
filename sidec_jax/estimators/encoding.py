"""Replacing each node's features by a VDE's latents, or by the output of the user's own function."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import jax
import numpy as np

from sidec_jax.auto.sample import end_to_end, sample_runs
from sidec_jax.data.runs import lengths, stored
from sidec_jax.data.trajectories import Trajectories
from sidec_jax.errors import InputError
from sidec_jax.terminal import Report
from sidec_jax.vde.settings import VdeSettings

# From (trajectory, time, node, feature) to (trajectory, time, node, latent), one frame at a time.
EncodeFn = Callable[[Any], Any]


def train_encoder(data: Trajectories, settings: VdeSettings, seed: int, report: Report) -> EncodeFn:
    from sidec_jax.vde.encoding import encode, sample_pairs
    from sidec_jax.vde.fit import fit_encoders

    long_enough = np.flatnonzero(lengths(data.runs) > settings.tau).tolist()
    runs = data.runs if len(long_enough) == len(data.runs) else [data.runs[index] for index in long_enough]
    if not runs:
        raise InputError(f"Too few rows: tau is {settings.tau}, and no trajectory is longer than that.")
    sample_key, train_key = jax.random.split(jax.random.key(seed))
    chunk = end_to_end(sample_runs(runs), gap=settings.tau)
    pairs = jax.jit(sample_pairs, static_argnums=(2, 3))(sample_key, chunk, settings.pairs, settings.tau)
    if np.isnan(pairs).any():
        raise InputError(f"Too few rows: no node is observed at two frames that are {settings.tau} apart.")
    encoders = fit_encoders(train_key[None], pairs[None], settings, report=report)
    encoder = jax.tree.map(lambda leaf: leaf[0], encoders)
    return partial(jax.jit(encode, static_argnames="settings"), encoder, settings=settings)


def encoded(data: Trajectories, encode_fn: EncodeFn) -> Trajectories:
    """A node that is missing in a frame stays missing, whatever the function makes of NaN.

    The latents of large data wait in a temporary file, so that no frame is encoded twice.
    """
    runs = stored(map(partial(_encode_chunk, encode_fn), data.chunks(0)), data.frames)
    return replace(data, runs=np.split(runs, np.cumsum(lengths(data.runs)))[:-1], feature_names=())


def _encode_chunk(encode_fn: EncodeFn, chunk: np.ndarray) -> np.ndarray:
    latents = np.asarray(encode_fn(chunk), float)
    if latents.ndim not in (3, 4) or latents.shape[:3] != chunk.shape[:3]:
        raise InputError(
            f"The encoder turned shape {chunk.shape} into {latents.shape}. Only the last axis may change."
        )
    missing = np.isnan(chunk[0]).any(axis=-1, keepdims=True)
    return np.where(missing, np.nan, latents.reshape(*missing.shape[:2], -1))
