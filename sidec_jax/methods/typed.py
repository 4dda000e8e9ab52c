"""What the methods with a graph per trajectory share."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from sidec_jax.host.errors import InputError, some
from sidec_jax.methods.contract import Method, given_model
from sidec_jax.results.evidence import Evidence

ALL_SELECTED = "Every edge type acts, so every pair is selected. The types tell the pairs apart."


@dataclass(frozen=True, kw_only=True)
class WithTypes(Method):
    """A method whose model gives each pair of each trajectory an edge type.

    Attributes:
        model: A trained model to use instead: ``Graph.model``, or where it was saved.
    """

    model: Any = None

    def __post_init__(self) -> None:
        if self.encoder is not None:
            raise InputError(
                f"A model of {self.name} would be saved without your encoder. Encode the data first."
            )
        super().__post_init__()

    def take_model(self, kind: Any, with_settings: bool) -> None:
        model = given_model(self.model, kind, with_settings)
        if model.method != self.name:
            raise InputError(f"The model was trained by {model.method}, so use that method, not {self.name}.")
        object.__setattr__(self, "model", model)


def pooled(
    arrays: Mapping[str, Any], effects: np.ndarray, is_edge: np.ndarray, frames: int
) -> tuple[Evidence, list[str]]:
    """One graph for all trajectories beside the ``arrays`` of each, and what to warn of.

    A pair's score is its mean effect. A trajectory without ``frames`` complete frames has no probabilities.
    """
    read = arrays["type_probabilities"].any(axis=(1, 2, 3))
    mean = arrays["type_probabilities"][read].mean(axis=0)
    scores, selected = np.tensordot(effects * is_edge, mean, 1), mean[is_edge].sum(axis=0) > 0.5
    problems = []
    if is_edge.all():
        problems.append(ALL_SELECTED)
    if not read.all():
        problems.append(
            f"Trajectories without {frames} complete frames in a row were left out, "
            f"and their probabilities are zero: {some(np.flatnonzero(~read))}."
        )
    return Evidence(scores, selected, np.ones_like(selected), **arrays), problems
