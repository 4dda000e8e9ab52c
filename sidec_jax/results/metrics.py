"""How well a graph matches the truth. The diagonal is left out, unless the authors' scoring is asked for."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from sidec_jax.data.trajectories import numbered
from sidec_jax.data.truth import load_graph_per_trajectory, load_truth
from sidec_jax.host.errors import InputError
from sidec_jax.results.edge_types import score_types
from sidec_jax.results.evidence import off_diagonal
from sidec_jax.results.findings import Findings
from sidec_jax.results.ranking import from_ranking


@dataclass(frozen=True)
class Scores:
    """AUROC and AUPR (average precision) judge the ranking, and the rest the selected edges.

    All but SHD lie between 0 and 1. SHD counts the node pairs whose edges differ, so a reversed edge
    counts once. Precision is NaN if nothing is selected.
    """

    auroc: float
    aupr: float
    f1: float
    shd: int
    precision: float = field(compare=False)
    recall: float = field(compare=False)

    def __str__(self) -> str:
        return (
            f"AUROC {100 * self.auroc:.1f}%   AUPR {100 * self.aupr:.1f}%   F1 {self.f1:.2f}   SHD {self.shd}"
        )


def score(graph: Any, truth: Any, scoring: str = "pooled") -> Any:
    """Compare a result with the true graph.

    Args:
        graph: A ``Graph``, or a ``[source, target]`` matrix of scores. A matrix's nodes are numbered from 0,
            and a DataFrame's are its columns. Its edges are called by ``standing_out``.
        truth: A path, a ``[source, target]`` matrix, a networkx graph or a list of (source, target) pairs.
        scoring: "authors" gives AUROC and AUPR as the papers' code does: with the diagonal, and as the mean
            over trajectories if each has a graph.

    Returns:
        ``Scores``; or ``TypeScores``, if the result and the truth both have a graph per trajectory.
    """
    graph = graph if isinstance(graph, Findings) else _from_matrix(graph)
    true = scorable_truth(truth, graph.names, graph.type_probabilities is not None)
    if true.ndim == 3:
        return score_types(graph, true)
    hits, selected = np.sum(graph.selected & true), graph.selected.sum()
    wrong = graph.selected != true
    areas = ranking_scores(graph.scores, true)
    if check_scoring(scoring) == "authors":
        areas = authors_scores(each_ranking(graph), load_truth(truth, graph.names))
    return Scores(
        *areas,
        f1=float(2 * hits / (selected + true.sum())),
        shd=int(np.triu(wrong | wrong.T, 1).sum()),
        precision=float(hits / selected) if selected else math.nan,
        recall=float(hits / true.sum()),
    )


def _from_matrix(matrix: Any) -> Findings:
    names = None
    if isinstance(matrix, pd.DataFrame) and set(matrix.index) == set(matrix.columns):
        matrix, names = matrix.loc[matrix.columns], tuple(map(str, matrix.columns))
    evidence = from_ranking(matrix)
    return Findings(names or numbered(len(evidence.scores)), **evidence.arrays())


def scorable_truth(truth: Any, names: tuple[str, ...], per_trajectory: bool = False) -> np.ndarray:
    """The true matrix without self-loops, if a ranking can be judged against it; or each trajectory's."""
    if per_trajectory and (graphs := load_graph_per_trajectory(truth, names)) is not None:
        return graphs
    true = load_truth(truth, names) & ~np.eye(len(names), dtype=bool)
    if np.unique(off_diagonal(true)).size < 2:
        raise InputError("The truth links no pair of nodes, or every pair, so a ranking cannot be scored.")
    return true


def check_scoring(scoring: str) -> str:
    if scoring not in ("pooled", "authors"):
        raise InputError(f"scoring must be 'pooled' or 'authors', not {scoring!r}.")
    return scoring


def each_ranking(graph: Findings) -> np.ndarray:
    """``(trajectory, source, target)``: the probability of a type that acts; or else the one ranking."""
    if graph.type_probabilities is None:
        return graph.scores[None]
    read = graph.type_probabilities[graph.type_probabilities.any(axis=(1, 2, 3))]
    return np.delete(read, graph.settings.get("no_edge_types") or [0], axis=1).sum(axis=1)


def authors_scores(rankings: np.ndarray, true: np.ndarray) -> tuple[float, float]:
    """The mean AUROC and AUPR of several rankings, with the diagonal."""
    auroc, aupr = np.mean([_areas(true.ravel(), ranking.ravel()) for ranking in rankings], axis=0)
    return float(auroc), float(aupr)


def ranking_scores(scores: np.ndarray, true: np.ndarray) -> tuple[float, float]:
    """AUROC and AUPR."""
    return _areas(off_diagonal(true), off_diagonal(scores))


def _areas(labels: np.ndarray, values: np.ndarray) -> tuple[float, float]:
    from sklearn.metrics import average_precision_score, roc_auc_score

    return float(roc_auc_score(labels, values)), float(average_precision_score(labels, values))
