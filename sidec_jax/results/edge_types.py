"""Results with a graph per trajectory: their table, their summary, and their accuracy."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sidec_jax.host.errors import InputError
from sidec_jax.results.findings import Findings

# Trajectories share one graph if this share of their pairs have the pair's usual type.
SHARED = 0.9
MOST_TRUE_TYPES = 8


@dataclass(frozen=True)
class TypeScores:
    """Shares of all ordered pairs of all trajectories.

    Attributes:
        accuracy: With the right type, when found and true types are matched in the best way.
        chance: With the commonest true type.
        f1: Of the pairs whose type acts, against the true links.
    """

    accuracy: float
    chance: float
    f1: float

    def __str__(self) -> str:
        return (
            f"Type accuracy {100 * self.accuracy:.1f}% (chance: {100 * self.chance:.1f}%)   F1 {self.f1:.2f}"
        )


def type_names(graph: Findings) -> list[str]:
    assert graph.type_probabilities is not None
    idle = graph.settings.get("no_edge_types", [])
    plain = [f"type {kind}" + " (none)" * (kind in idle) for kind in range(graph.type_probabilities.shape[1])]
    return graph.settings.get("type_names", plain)


def likeliest_types(graph: Findings) -> np.ndarray:
    """``(trajectory, source, target)``, with -1 for a pair that was not read."""
    assert graph.type_probabilities is not None
    return np.where(graph.type_probabilities.any(axis=1), graph.type_probabilities.argmax(axis=1), -1)


def graphs_differ(graph: Findings) -> bool:
    """Whether the trajectories have graphs of their own, of which the pooled one says little."""
    if graph.type_probabilities is None:
        return False
    types = likeliest_types(graph)
    return bool(np.mean((types == graph.type_probabilities.sum(axis=0).argmax(axis=0))[types >= 0]) < SHARED)


def type_table(graph: Findings) -> pd.DataFrame:
    """Each type's share of the pairs, and its effect relative to the strongest."""
    types, names = likeliest_types(graph), type_names(graph)
    shares = np.bincount(types[types >= 0], minlength=len(names)) / np.sum(types >= 0)
    return pd.DataFrame(
        {"type": names, "share": shares, "effect": graph.settings.get("type_effects", np.nan)}
    )


def coupling_table(graph: Findings) -> pd.DataFrame:
    """A row for each pair of each trajectory."""
    assert (
        graph.type_probabilities is not None
        and graph.couplings is not None
        and graph.coupling_errors is not None
    )
    types, names = likeliest_types(graph), np.array(graph.names, object)
    trajectory, source, target = pairs = np.nonzero(types >= 0)
    columns = {"trajectory": trajectory, "source": names[source], "target": names[target]}
    columns["type"] = np.array(type_names(graph), object)[types[pairs]]
    columns["probability"] = graph.type_probabilities.max(axis=1)[pairs]
    return pd.DataFrame(columns | {"coupling": graph.couplings[pairs], "error": graph.coupling_errors[pairs]})


def score_types(graph: Findings, true: np.ndarray) -> TypeScores:
    """Each distinct true coupling is a type; if there are many, each sign is."""
    from scipy.optimize import linear_sum_assignment

    types = likeliest_types(graph)
    if true.shape != types.shape:
        raise InputError(f"The truth has graphs of shape {true.shape}, and the result of {types.shape}.")
    found, true = types[types >= 0], true[types >= 0]
    counts = pd.crosstab(found, true if len(np.unique(true)) <= MOST_TRUE_TYPES else np.sign(true)).to_numpy()
    acts = ~np.isin(found, graph.settings.get("no_edge_types", []))
    return TypeScores(
        float(counts[linear_sum_assignment(counts, maximize=True)].sum() / len(found)),
        float(counts.sum(axis=0).max() / len(found)),
        float(2 * np.sum(acts & (true != 0)) / max(1, acts.sum() + np.sum(true != 0))),
    )
