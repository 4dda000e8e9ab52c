"""A trained encoder as a function of trajectories, and its file."""

import os
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import jax
import numpy as np
from jax import Array

from sidec_jax.compiling import compiled
from sidec_jax.data.saved import VDE_FILE, read_model, write_model
from sidec_jax.host.errors import InputError
from sidec_jax.training.stages import flatten, unflatten
from sidec_jax.vde.encoding import Encoder, encode
from sidec_jax.vde.settings import VdeSettings

FORMAT, FORMAT_VERSION = "sidec_jax VDE model", 1

# Hidden activations in a block of points. Data of any shape is cut into these, and shares one program.
BLOCK_ACTIVATIONS = 2**21

_encode = jax.jit(encode, static_argnames="settings")
_encode_block = compiled(encode, "network", static_argnames="settings")


@dataclass(frozen=True, eq=False, repr=False)
class VdeModel:
    """What ``sidec`` and ``sidec-v`` leave in ``Graph.model``.

    Attributes:
        encoder: The weights, a pytree that ``sidec_jax.core.sidec_scores`` differentiates in.
        settings: The network and how it was trained.
        feature_names: Those of the training data, if it had any. New data is matched to them.
    """

    encoder: Encoder
    settings: VdeSettings
    feature_names: tuple[str, ...] = ()

    file: ClassVar[str] = VDE_FILE

    def __call__(self, frames: Any) -> Array:
        """From ``(..., node, feature)`` to ``(..., node, latent)``."""
        self._check(frames)
        return _encode(self.encoder, frames, self.settings)

    def on_host(self, frames: np.ndarray) -> np.ndarray:
        """The same from and to NumPy, and faster."""
        self._check(frames)
        points, size = frames.reshape(-1, frames.shape[-1]), max(1, BLOCK_ACTIVATIONS // self.settings.width)
        blocks = np.split(points, range(size, len(points), size))
        blocks[-1] = np.pad(blocks[-1], ((0, size - len(blocks[-1])), (0, 0)))
        encoder = jax.device_put(self.encoder)
        latents = np.concatenate([_encode_block(encoder, block, self.settings) for block in blocks])
        return latents[: len(points)].reshape(*frames.shape[:-1], -1)

    def _check(self, frames: Any) -> None:
        if isinstance(name := self.settings.network, str):
            raise InputError(f"The model's network is {name}: pass that module to VdeModel.load.")
        if frames.shape[-1] != len(self.encoder.low):
            raise InputError(f"The model reads {len(self.encoder.low)} features, not {frames.shape[-1]}.")

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one .npz file. Of your own network it holds the weights and the name, but no code."""
        record: dict[str, Any] = {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "feature_names": self.feature_names,
        }
        if not isinstance(self.settings.network, str | None):
            record["probe"] = self._probe().tolist()
        write_model(path, record | {"settings": self.settings.record()}, flatten(self.encoder._asdict()))

    @staticmethod
    def load(path: str | os.PathLike[str], network: Any = None) -> "VdeModel":
        """Read a model's file, or the model in a result folder. ``network`` is your module, if any."""
        with read_model(path, VDE_FILE, FORMAT, FORMAT_VERSION) as (record, arrays):
            settings = VdeSettings(**record["settings"])
            if network is not None:
                if settings.network != type(network).__name__:
                    raise InputError(f"The model was not trained with {type(network).__name__}.")
                settings = replace(settings, network=network)
            model = VdeModel(Encoder(**unflatten(arrays)), settings, tuple(record["feature_names"]))
        probe = None if network is None else record.get("probe")
        if probe and not np.allclose(model._probe(), probe, atol=1e-3 * np.ptp(probe) + 1e-6):
            raise InputError(
                f"This {type(network).__name__} gives other latents than the one that was trained."
            )
        return model

    def _probe(self) -> np.ndarray:
        """The latents of a few points between the extremes, by which a network is recognised."""
        return np.asarray(self(np.linspace(self.encoder.low, self.encoder.high, 7)))

    def __repr__(self) -> str:
        return f"VdeModel({len(self.encoder.low)} features, {self.settings.latents} latents)"
