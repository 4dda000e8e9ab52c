"""The arrays that a method can return. Each declares its axes, and what it holds for an untested pair."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Literal

import numpy as np

from sidec_jax.host.errors import InputError
from sidec_jax.results.verdict import Verdict

PAIR = ("source", "target")


def _about(
    *axes: str, untested: Any = 0, signed: bool = False, kind: type | None = None, in_units: bool = False
) -> dict[str, Any]:
    """``signed`` marks an array that changes with its nodes' signs, and ``in_units`` with their units."""
    return {"axes": axes, "untested": untested, "signed": signed, "kind": kind, "in_units": in_units}


@dataclass(frozen=True, eq=False, repr=False)
class Arrays:
    """What is known of every ordered pair of nodes. An array that a method does not give is ``None``.

    Attributes:
        scores: ``(source, target)``, like the next eight. Higher means more likely an edge. Finite.
        selected: The edges that the method calls.
        directed: False where the evidence does not tell the direction.
        weights: The signed size of the effect.
        lags: The delay of the effect, in frames.
        p: The p-value.
        q: The lowest false discovery rate at which the edge would be called.
        probability: That the edge is real and direct.
        stability: The share of bootstrap resamplings that select the edge, if any were asked for.
        lag_weights: ``(lag, source, target)``. Lag 0 is the same step.
        times: Of a method with a graph per time, like the next four: the first frame of each graph.
        offsets: What to add to each trajectory's frames to get those times.
        scores_over_time: ``(time, source, target)``. ``scores`` is their mean.
        selected_over_time: The same for the calls. ``selected`` holds the edges that are ever called.
        weights_over_time: ``(time, lag, source, target)``.
        type_probabilities: Of a method with a graph per trajectory, ``(trajectory, type, source, target)``.
        couplings: Of ``pair-law``, ``(trajectory, source, target)``: how strongly the source pulls.
        coupling_errors: Their standard errors.
        effects: Of ``auto``'s selected and directed edges, ``(source, target)`` like the next three: the sum
            of the lags' coefficients, in the data's units. Other pairs have 0.
        effect_errors: Their standard errors.
        delays: When the target's response peaks, in the data's time unit, which for dates is seconds.
        allowed: The pairs that were not ruled out, if any were.
        preview: ``(time, node)``: the start of the data, thinned, for the report.
    """

    scores: np.ndarray = field(metadata=_about(*PAIR, kind=float))
    selected: np.ndarray = field(metadata=_about(*PAIR, kind=bool))
    directed: np.ndarray = field(metadata=_about(*PAIR, untested=True, kind=bool))
    weights: np.ndarray | None = field(default=None, metadata=_about(*PAIR, signed=True))
    lags: np.ndarray | None = field(default=None, metadata=_about(*PAIR))
    p: np.ndarray | None = field(default=None, metadata=_about(*PAIR, untested=1))
    q: np.ndarray | None = field(default=None, metadata=_about(*PAIR, untested=1))
    stability: np.ndarray | None = field(default=None, metadata=_about(*PAIR))
    probability: np.ndarray | None = field(default=None, metadata=_about(*PAIR))
    lag_weights: np.ndarray | None = field(default=None, metadata=_about("lag", *PAIR, signed=True))
    times: np.ndarray | None = field(default=None, metadata=_about("time"))
    offsets: np.ndarray | None = field(default=None, metadata=_about("trajectory"))
    scores_over_time: np.ndarray | None = field(default=None, metadata=_about("time", *PAIR))
    selected_over_time: np.ndarray | None = field(default=None, metadata=_about("time", *PAIR, kind=bool))
    weights_over_time: np.ndarray | None = field(
        default=None, metadata=_about("time", "lag", *PAIR, signed=True)
    )
    type_probabilities: np.ndarray | None = field(default=None, metadata=_about("trajectory", "type", *PAIR))
    couplings: np.ndarray | None = field(default=None, metadata=_about("trajectory", *PAIR))
    coupling_errors: np.ndarray | None = field(default=None, metadata=_about("trajectory", *PAIR))
    effects: np.ndarray | None = field(default=None, metadata=_about(*PAIR, signed=True, in_units=True))
    effect_errors: np.ndarray | None = field(default=None, metadata=_about(*PAIR, in_units=True))
    delays: np.ndarray | None = field(default=None, metadata=_about(*PAIR))
    allowed: np.ndarray | None = field(default=None, metadata=_about(*PAIR, kind=bool))
    preview: np.ndarray | None = field(default=None, metadata=_about("time", "node"))

    def arrays(self) -> dict[str, Any]:
        """Those that are given, by name."""
        given = {each.name: getattr(self, each.name) for each in fields(Arrays)}
        return {name: np.asarray(array) for name, array in given.items() if array is not None}

    def by_pair(self) -> Iterator[tuple[str, np.ndarray, Mapping[str, Any]]]:
        """The name, values and declaration of each given array that ends in ``(source, target)``."""
        given = self.arrays()
        for each in fields(Arrays):
            if each.name in given and each.metadata["axes"][-2:] == PAIR:
                yield each.name, given[each.name], each.metadata

    def check_shapes(self, nodes: int) -> None:
        for name, array, about in self.by_pair():
            if array.ndim != len(about["axes"]) or array.shape[-2:] != (nodes, nodes):
                raise InputError(
                    f"{name} must be ({', '.join(about['axes'])}) for {nodes} nodes, not {array.shape}."
                )


@dataclass(frozen=True, eq=False, repr=False)
class Evidence(Arrays):
    """What a prepared method returns: the arrays of ``Arrays``, and the unit of the weights among them.

    Attributes:
        weight_unit: "none" for correlations, or "target per source" for regression coefficients.
        verdict: How far the data can be believed, if the method can tell.
        model: One that was fitted on the edges found.
        tables: Further findings by name, as rows of JSON values.
    """

    weight_unit: Literal["none", "target per source"] = "none"
    verdict: Verdict | None = None
    model: Any = None
    tables: Mapping[str, list[dict[str, Any]]] = field(default_factory=dict)


def off_diagonal(matrix: np.ndarray) -> np.ndarray:
    return matrix[~np.eye(len(matrix), dtype=bool)]
