"""The networks and the training of ``nri`` and ``ipsi``."""

import math
from dataclasses import dataclass

from sidec_jax.host.errors import InputError, check_count

FORCES = ("attractive", "null", "repulsive")
_CHOICES = {
    "encoder": ("cnn", "mlp"),
    "decoder": ("mlp", "rnn"),
    "schedule": ("cosine", "halving"),
    "embedding": ("gru", "mlp"),
}
_LEAST = {"types": 2, "frames": 2, "batch_size": 2, "meta_size": 10} | dict.fromkeys(
    ["width", "channels", "rollout", "steps", "checks", "rounds", "prior_steps", "meta_steps"], 1
)


@dataclass(frozen=True)
class RelationalSettings:
    """The defaults suit two CPU cores. ``PAPER_RELATIONAL`` has the published values.

    Attributes:
        types: The number of edge types.
        null_type: Whether type 0 is wired to have no effect.
        encoder: "cnn" or "mlp".
        decoder: "mlp" or "rnn".
        width: Of every hidden layer.
        channels: Of the CNN.
        dropout: In the encoder.
        frames: Longer trajectories are cut into windows of this length.
        increments: Whether the encoder also reads each step's change, and the decoder forecasts in units of
            a typical change. Otherwise features are scaled to [-1, 1] and nothing more.
        relative: Whether messages start as odd functions of the two nodes' difference, and can add to the
            change directly. Without this, short training settles on types that describe nodes, not pairs.
        variance: Of a Gaussian likelihood. ``None`` takes a Cauchy one, which collisions do not dominate.
        rollout: How many frames the decoder forecasts from its own output in training.
        stretches: How many such stretches of a window the MLP decoder trains on at once; ``None`` for all.
        steps: Of training, for NRI and for each of IPSI's joint models.
        batch_size: Windows per step.
        learning_rate: Adam's highest rate.
        schedule: "cosine", or "halving" after each 40% of the steps.
        checks: How often training is validated and checkpointed. The best check is kept.
        rounds: How many joint models IPSI trains. This and the rest apply to ``ipsi`` alone.
        prior_steps: Of training the prior network on pseudo-labels.
        embedding: How the prior network reads a node: "gru" or "mlp".
        together: Train the prior and the joint model at once, for as many steps as all rounds have.
        shared_graph: Average the pseudo-labels over trajectories, if all have one graph.
        meta_types: Start from a prior trained on simulated particles, not on NRI's labels. Names the
            force of each type: "attractive", "null" or "repulsive".
        meta_size: Trajectories per simulated system.
        meta_steps: Of training on those.
    """

    types: int = 2
    null_type: bool = False
    encoder: str = "cnn"
    decoder: str = "mlp"
    width: int = 64
    channels: int = 16
    dropout: float = 0.0
    frames: int = 49
    increments: bool = True
    relative: bool = True
    variance: float | None = None
    rollout: int = 1
    stretches: int | None = 8
    steps: int = 6000
    batch_size: int = 32
    learning_rate: float = 3e-3
    schedule: str = "cosine"
    checks: int = 5
    rounds: int = 2
    prior_steps: int = 2000
    embedding: str = "gru"
    together: bool = False
    shared_graph: bool = False
    meta_types: tuple[str, ...] = ()
    meta_size: int = 400
    meta_steps: int = 4000

    def __post_init__(self) -> None:
        object.__setattr__(self, "meta_types", tuple(self.meta_types))  # hashable, as jit needs
        for name, known in _CHOICES.items():
            if getattr(self, name) not in known:
                raise InputError(f"{name} must be {' or '.join(known)}, not {getattr(self, name)!r}.")
        for name, least in (_LEAST | ({} if self.stretches is None else {"stretches": 1})).items():
            check_count(name, getattr(self, name), least)
        for name in ("learning_rate", "variance"):
            if (value := getattr(self, name)) is not None and not 0 < value < math.inf:
                raise InputError(f"{name} must be positive and finite, not {value!r}.")
        if not 0 <= self.dropout < 1:
            raise InputError(f"dropout must lie between 0 and 1, not {self.dropout!r}.")
        named = len(set(self.meta_types) & set(FORCES))
        if self.meta_types and not named == len(self.meta_types) == self.types:
            raise InputError(f"meta_types must name {self.types} different ones of {', '.join(FORCES)}.")
        if self.meta_types and self.null_type and self.meta_types[0] != "null":
            raise InputError("With a null type, meta_types must begin with 'null'.")


DEFAULT_RELATIONAL = RelationalSettings()
# The published epochs, as steps of 128 of 50,000 trajectories (or of the 144,000 simulated ones).
PAPER_RELATIONAL = RelationalSettings(
    width=256,
    channels=256,
    increments=False,
    relative=False,
    variance=5e-5,
    rollout=10,
    stretches=None,
    steps=195_500,
    batch_size=128,
    learning_rate=5e-4,
    schedule="halving",
    checks=500,
    prior_steps=19_550,
    meta_size=5000,
    meta_steps=225_000,
)
