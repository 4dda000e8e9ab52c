"""Replacing each node's features by a VDE's latents, or by the output of the user's own function."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from sidec_jax.data.runs import lengths, stored
from sidec_jax.data.trajectories import Trajectories
from sidec_jax.host.errors import InputError
from sidec_jax.terminal import Report
from sidec_jax.vde.settings import VdeSettings

# From (trajectory, time, node, feature) to (trajectory, time, node, latent), one frame at a time.
EncodeFn = Callable[[Any], Any]


def encode_all(
    datasets: Sequence[Trajectories],
    seeds: Sequence[int],
    encoder: VdeSettings | EncodeFn,
    checkpoints: Path | None,
    report: Report,
) -> list[Trajectories]:
    """Given settings, each data set trains a VDE of its own first."""
    if not isinstance(encoder, VdeSettings):
        names = getattr(encoder, "feature_names", ())
        return [encoded(data.with_features(names), encoder) for data in datasets]
    from sidec_jax.vde.fit import fit_vdes

    models = fit_vdes(datasets, seeds, encoder, checkpoints, report)
    return [encoded(data, model.on_host) for data, model in zip(datasets, models, strict=True)]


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
