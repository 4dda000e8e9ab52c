"""From trajectories to a trained model. No label of the data is ever read."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import jax
import numpy as np

from sidec_jax.data.loading import load
from sidec_jax.data.runs import unbroken_stretches
from sidec_jax.data.trajectories import Trajectories
from sidec_jax.host.errors import InputError
from sidec_jax.relational.backbone import Backbone
from sidec_jax.relational.encoders import FEWEST_CNN_FRAMES
from sidec_jax.relational.family import FAMILY
from sidec_jax.relational.ipsi import Networks, train_alone, train_ipsi
from sidec_jax.relational.limits import check_pairs
from sidec_jax.relational.model import PROBED_WINDOWS, RelationalModel, teacher_forced
from sidec_jax.relational.settings import RelationalSettings, default_settings
from sidec_jax.relational.trainer import Trainer
from sidec_jax.relational.windows import Units, cut_windows, fit_units
from sidec_jax.terminal import Report, silent

FEWEST_WINDOWS = 20
MOST_LEFT_OUT = 0.1


def fit(
    data: Any,
    method: str = "nri",
    seed: int = 0,
    settings: RelationalSettings | None = None,
    checkpoints: str | os.PathLike[str] | None = None,
    report: Report = silent,
    backbone: type[Backbone] | None = None,
) -> tuple[RelationalModel, dict[str, float]]:
    """Train in float32. Also returns the seconds that each part took, which a resumed run remembers."""
    if method not in FAMILY:
        raise InputError(f"There is no relational method {method!r}. Choose from {', '.join(FAMILY)}.")
    data, member, settings = load(data), FAMILY[method], settings or default_settings(method)
    settings = replace(settings, null_type=settings.null_type or default_settings(method).null_type)
    objective = member.objective((backbone or member.backbone)(settings))
    windows = _training_windows(data, settings)
    units = fit_units(windows, settings)
    series = units.apply(windows)
    trainer = Trainer(settings, seed, None if checkpoints is None else Path(checkpoints), report)
    with jax.enable_x64(False):
        networks = (train_ipsi if member.guided else train_alone)(
            trainer, objective, {"series": series}, units.step
        )
        probed = series[np.random.default_rng(0).permutation(len(series))[:PROBED_WINDOWS]]
        effects = _effects(networks, units, probed)
    model = RelationalModel(networks, units, series.shape[1], effects, data.feature_names, data.step, method)
    return model, trainer.seconds


def _training_windows(data: Trajectories, settings: RelationalSettings) -> np.ndarray:
    """As long as the settings and nearly every trajectory allow."""
    longest = [int(np.diff(unbroken_stretches(run)).max(initial=0)) for run in data.runs]
    usual = int(np.quantile(longest, MOST_LEFT_OUT, method="lower"))
    frames, least = min(settings.frames, usual), FEWEST_CNN_FRAMES if settings.encoder == "cnn" else 3
    check_pairs(data.nodes, frames, settings)
    if frames < least:
        what = "The setting frames" if frames == settings.frames else f"Trajectory {longest.index(usual)}"
        raise InputError(
            f"{what} gives only {frames} complete frames in a row, "
            f"and the {settings.encoder} encoder needs {least}."
        )
    if settings.meta_types and data.features != 4:
        raise InputError(
            f"The meta-dataset has the features x, y, vx and vy, and this data has {data.features}."
        )
    windows, _ = cut_windows(data.runs, frames)
    if len(windows) < FEWEST_WINDOWS:
        raise InputError(
            f"Too few trajectories: they give {len(windows)} windows of {frames} frames, and training needs "
            f"{FEWEST_WINDOWS}, and works best with thousands. Use the method 'auto'."
        )
    return windows


def _effects(networks: Networks, units: Units, series: np.ndarray) -> np.ndarray:
    """Give one source per window another window's past, and see how far its targets' forecasts move."""
    count, frames, nodes, _ = series.shape
    types, windows, sources = (
        networks.logits(series, units.step).argmax(axis=-1),
        np.arange(count),
        np.arange(count) % nodes,
    )
    swapped = series.copy()
    swapped[windows, :, sources] = series[windows - 1, :, sources]
    before, after = (teacher_forced(networks, units, each, types, frames) for each in (series, swapped))
    moved = np.abs((after - before) / np.where(units.step > 0, units.step, 1)).mean(axis=(1, 3))
    others, settings = sources[:, None] != np.arange(nodes), networks.backbone.settings
    sent = types[windows, sources][others]
    effects = np.bincount(sent, moved[others], settings.types) / np.maximum(
        np.bincount(sent, minlength=settings.types), 1
    )
    effects[: settings.null_type] = 0
    return effects / (effects.max() or 1)
