"""Settings of the variational dynamics encoder. Importing them does not import Flax."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

from sidec_jax.host.errors import InputError, check_count


@dataclass(frozen=True)
class VdeSettings:
    """The network and its training. The defaults suit a CPU; ``PAPER_VDE`` is the paper's network.

    Attributes:
        width: Units in each hidden layer.
        latents: Latent dimensions per node.
        tau: How many frames ahead the decoder forecasts.
        dropout: The rate on the second and third hidden layers.
        learning_rate: Adam's step size.
        batch_size: Pairs of frames per step.
        segments: Training is this many compiled scans, with a checkpoint after each.
        segment_steps: Steps per scan.
        pairs: The size of the training sample.
        network: Your own Flax module, in place of the encoding half. Called with ``(..., feature)`` values
            and ``training``, it returns the mean and the log variance, each ``(..., latents)``.
    """

    width: int = 32
    latents: int = 1
    tau: int = 1
    dropout: float = 0.0
    learning_rate: float = 5e-4
    batch_size: int = 256
    segments: int = 3
    segment_steps: int = 500
    pairs: int = 2**17
    network: Any = None

    def __post_init__(self) -> None:
        for name in ("width", "latents", "tau", "batch_size", "segments", "segment_steps", "pairs"):
            check_count(name, getattr(self, name), 1)
        if not isinstance(self.learning_rate, Real) or not self.learning_rate > 0:
            raise InputError(f"The VDE's learning_rate must be positive, not {self.learning_rate!r}.")
        if not isinstance(self.dropout, Real) or not 0 <= float(self.dropout) < 1:
            raise InputError(f"The VDE's dropout must be at least 0 and below 1, not {self.dropout!r}.")

    def record(self) -> dict[str, Any]:
        """The settings as JSON values, in which a network goes by its name."""
        named = isinstance(self.network, str | None)
        return vars(self) | {"network": self.network if named else type(self.network).__name__}


DEFAULT_VDE = VdeSettings()
PAPER_VDE = VdeSettings(width=2048, dropout=0.3, segments=4, segment_steps=1000, pairs=2**20)
