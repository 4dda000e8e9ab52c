"""The networks and the training of the neural methods."""

import math
from dataclasses import dataclass, replace
from typing import Any

from sidec_jax.host.errors import InputError, check_count

FORCES = ("attractive", "null", "repulsive")
_CHOICES = {
    "encoder": ("cnn", "mlp"),
    "decoder": ("mlp", "rnn"),
    "schedule": ("cosine", "halving"),
    "embedding": ("gru", "mlp"),
    "interaction": ("gru", "attention"),
}
_LEAST = {"types": 2, "frames": 2, "batch_size": 2, "meta_size": 10, "adaptation": 0} | dict.fromkeys(
    ["width", "channels", "rollout", "steps", "checks", "rounds", "prior_steps", "meta_steps", "validated"], 1
)


@dataclass(frozen=True)
class RelationalSettings:
    """The defaults suit two CPU cores. ``paper_settings`` gives the published values.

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
        steps: Of training each network. IPSI's prior networks take no more, whatever their own settings.
        batch_size: Windows per step.
        pairs_per_step: On large graphs a step takes fewer windows, down to 4, to stay within this many pairs.
        learning_rate: Adam's highest rate.
        schedule: "cosine", or "halving" after each 40% of the steps.
        checks: How often training is validated and checkpointed. The best check is kept.
        validated: The most windows that are held out for that, which are otherwise a tenth.
        adaptation: Of ``acd``: how many steps refine each trajectory's logits, with the networks frozen.
        interaction: Of MPM: whether edges hear of each other through a "gru" or through "attention".
        symmetry: Of MPM: the weight of the divergence between a pair's two directions.
        divergence: Of iSIDG and RCSI: the weight of the divergence from the prior.
        regularisation: Likewise: a factor on the published weights of their three penalties on the graph.
        rounds: How many joint models IPSI trains. This and the rest apply to IPSI alone.
        prior_steps: Of training the prior network on pseudo-labels.
        embedding: How the prior network reads a node: "gru" or "mlp".
        together: Train the prior and the joint model at once, for as many steps as all rounds have.
        shared_graph: Average the pseudo-labels over trajectories, if all have one graph.
        meta_types: Start from a prior trained on simulated particles, not on NRI's labels. Names the
            force of each type: "attractive", "null" or "repulsive".
        meta_size: Trajectories per simulated system.
        meta_steps: Of training on those.
        meta_batch_size: In batches of this size; by default ``batch_size``.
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
    meta_batch_size: int | None = None
    pairs_per_step: int | None = 3000
    validated: int = 500
    adaptation: int = 0
    interaction: str = "gru"
    symmetry: float = 0.0
    divergence: float = 1.0
    regularisation: float = 3e-4

    def __post_init__(self) -> None:
        object.__setattr__(self, "meta_types", tuple(self.meta_types))  # hashable, as jit needs
        for name, known in _CHOICES.items():
            if getattr(self, name) not in known:
                raise InputError(f"{name} must be {' or '.join(known)}, not {getattr(self, name)!r}.")
        optional = {"stretches": 1, "meta_batch_size": 2, "pairs_per_step": 1}
        for name, least in (_LEAST | optional).items():
            if name not in optional or getattr(self, name) is not None:
                check_count(name, getattr(self, name), least)
        for name in ("symmetry", "divergence", "regularisation"):
            if not isinstance(value := getattr(self, name), int | float) or not 0 <= value < math.inf:
                raise InputError(f"{name} must be a number that is not negative, not {value!r}.")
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

    def windows_per_step(self, nodes: int) -> int:
        most = (
            self.batch_size
            if self.pairs_per_step is None
            else max(4, self.pairs_per_step // (nodes * (nodes - 1)))
        )
        return min(self.batch_size, most)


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
    meta_steps=112_500,
    meta_batch_size=256,
    pairs_per_step=None,
    validated=10_000,
)

# What makes each method that method, as changes of the defaults; and more for its published preset.
_ONE_GRAPH = {"encoder": "mlp", "null_type": True}
_MPM = (
    {"rollout": 4, "stretches": 2},
    {"rollout": 10, "stretches": None, "learning_rate": 2.5e-4, "symmetry": 100},
)
_ISIDG = (
    _ONE_GRAPH,
    {"dropout": 0.5, "rollout": 1, "divergence": 200, "regularisation": 1, "steps": 234_600, "checks": 600},
)
_CHANGES: dict[str, tuple[Any, Any]] = {
    "nri": ({}, {}),
    "ipsi": ({}, {}),
    "acd": (_ONE_GRAPH, {"variance": 5e-7}),
    "mpm": _MPM,
    "ipsi-mpm": _MPM,
    "isidg": _ISIDG,
    "rcsi": _ISIDG,
}


def default_settings(method: str) -> RelationalSettings:
    """For two CPU cores."""
    return replace(DEFAULT_RELATIONAL, **_CHANGES[method][0])


def paper_settings(method: str) -> RelationalSettings:
    """As published for particles, which takes hours on a GPU."""
    if method not in _CHANGES:
        raise InputError(f"There is no neural method {method!r}. Choose from {', '.join(_CHANGES)}.")
    return replace(PAPER_RELATIONAL, **_CHANGES[method][0] | _CHANGES[method][1])
