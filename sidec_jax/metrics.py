"""How well a graph matches the truth. The diagonal is always left out."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sidec_jax.data.truth import load_truth
from sidec_jax.errors import InputError
from sidec_jax.graph import Graph, off_diagonal


@dataclass(frozen=True)
class Scores:
    """AUROC and AUPR (average precision) judge the ranking; F1 and SHD judge the selected edges.

    The first three lie between 0 and 1. SHD counts the node pairs whose edges differ, so a reversed
    edge counts once.
    """

    auroc: float
    aupr: float
    f1: float
    shd: int

    def __str__(self) -> str:
        return (
            f"AUROC {100 * self.auroc:.1f}%   AUPR {100 * self.aupr:.1f}%   F1 {self.f1:.2f}   SHD {self.shd}"
        )


def score(graph: Graph, truth: Any) -> Scores:
    """Compare with a truth given as a path, a ``[source, target]`` matrix, a networkx graph or pairs."""
    true = scorable_truth(truth, graph.names)
    hits = np.sum(graph.selected & true)
    wrong = graph.selected != true
    return Scores(
        *ranking_scores(graph.scores, true),
        f1=float(2 * hits / (graph.selected.sum() + true.sum())),
        shd=int(np.triu(wrong | wrong.T, 1).sum()),
    )


def scorable_truth(truth: Any, names: tuple[str, ...]) -> np.ndarray:
    """The true matrix without self-loops, if a ranking can be judged against it."""
    true = load_truth(truth, names) & ~np.eye(len(names), dtype=bool)
    if np.unique(off_diagonal(true)).size < 2:
        raise InputError("The truth links no pair of nodes, or every pair, so a ranking cannot be scored.")
    return true


def ranking_scores(scores: np.ndarray, true: np.ndarray) -> tuple[float, float]:
    """AUROC and AUPR."""
    from sklearn.metrics import average_precision_score, roc_auc_score

    labels, values = off_diagonal(true), off_diagonal(scores)
    return float(roc_auc_score(labels, values)), float(average_precision_score(labels, values))
