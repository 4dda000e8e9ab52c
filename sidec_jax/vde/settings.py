"""Settings of the variational dynamics encoder. Importing them does not import Flax."""

from dataclasses import dataclass

from sidec_jax.errors import InputError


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

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if name != "dropout" and not value > 0:
                raise InputError(f"The VDE's {name} must be positive, not {value}.")
        if not 0 <= self.dropout < 1:
            raise InputError(f"The VDE's dropout must be at least 0 and below 1, not {self.dropout}.")


DEFAULT_VDE = VdeSettings()
PAPER_VDE = VdeSettings(width=2048, dropout=0.3, segments=4, segment_steps=1000, pairs=2**20)
