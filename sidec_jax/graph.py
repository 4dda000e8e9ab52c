"""The result of every method."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    import networkx as nx
    from matplotlib.figure import Figure

    from sidec_jax.relational.model import RelationalModel

COLUMNS = {
    "score": "scores",
    "weight": "weights",
    "lag": "lags",
    "p": "p",
    "q": "q",
    "selected": "selected",
    "directed": "directed",
}
# Every other array ends in the axes (source, target).
NOT_BY_PAIR = {"times", "offsets"}


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """Evidence for every ordered pair of nodes, as ``[source, target]`` NumPy matrices.

    Attributes:
        names: The nodes' names.
        scores: Higher means more likely an edge. Finite, with a zero diagonal.
        selected: The edges that the method calls.
        directed: False where the only evidence lies within one time step.
        weights: The signed size of the effect. Like the next three, ``None`` if the method has none.
        lags: The delay of the effect, in frames.
        p: The p-value.
        q: The lowest false discovery rate at which the edge would be called.
        stability: The share of bootstrap resamplings that select the edge, if any were asked for.
        method: The method's name.
        settings: What the method was given, and what it chose.
        provenance: The input's hash and size, the versions and the device.
        notes: How the data was read.
        problems: What was wrong with it, and what was done about that.
        lag_weights: From the NOTEARS family, ``(lag, source, target)``. Lag 0 is the same step.
        times: From ``time-varying``, like the next four: the first frame of each of its graphs.
        offsets: What to add to each trajectory's frames to get those times.
        scores_over_time: ``(time, source, target)``. ``scores`` is their mean.
        selected_over_time: The same for the calls. ``selected`` holds the edges that are ever called.
        weights_over_time: ``(time, lag, source, target)``.
        type_probabilities: From ``nri`` and ``ipsi``, ``(trajectory, type, source, target)``.
        model: From the same two, the trained ``RelationalModel``.
    """

    names: tuple[str, ...]
    scores: np.ndarray
    selected: np.ndarray
    directed: np.ndarray
    weights: np.ndarray | None = None
    lags: np.ndarray | None = None
    p: np.ndarray | None = None
    q: np.ndarray | None = None
    stability: np.ndarray | None = None
    method: str = ""
    settings: Mapping[str, Any] = field(default_factory=dict)
    provenance: Mapping[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    problems: tuple[str, ...] = ()
    lag_weights: np.ndarray | None = None
    times: np.ndarray | None = None
    offsets: np.ndarray | None = None
    scores_over_time: np.ndarray | None = None
    selected_over_time: np.ndarray | None = None
    weights_over_time: np.ndarray | None = None
    type_probabilities: np.ndarray | None = None
    model: "RelationalModel | None" = None

    def to_frame(self) -> pd.DataFrame:
        """Every ordered pair, best first."""
        source, target = np.nonzero(~np.eye(len(self.names), dtype=bool))
        names = np.array(self.names, object)
        frame = pd.DataFrame({"source": names[source], "target": names[target]})
        for column, attribute in COLUMNS.items():
            matrix = getattr(self, attribute)
            frame[column] = np.nan if matrix is None else matrix[source, target]
        if self.stability is not None:
            frame["stability"] = self.stability[source, target]
        if self.times is not None and self.selected_over_time is not None:
            changes = np.diff(self.selected_over_time[:, source, target].T.astype(int), prepend=0)
            for column, sign in [("appears", 1), ("disappears", -1)]:
                frame[column] = [" ".join(map(str, self.times[pair == sign])) for pair in changes]
        return frame.sort_values("score", ascending=False, kind="stable", ignore_index=True)

    def to_networkx(self) -> "nx.DiGraph":
        """All nodes and the selected edges, with the columns of ``to_frame`` as attributes."""
        import networkx as nx

        edges = self.to_frame().query("selected").drop(columns="selected").dropna(axis=1)
        network = nx.DiGraph()
        network.add_nodes_from(self.names)
        network.add_edges_from(
            (row.pop("source"), row.pop("target"), row) for row in edges.to_dict("records")
        )
        return network

    def plot(self, truth: Any = None) -> "Figure":
        """The report's pictures as one Matplotlib figure: network, scores and, given a truth, curves."""
        from sidec_jax.report.plots import overview

        return overview(self, self._truth(truth))

    def save(self, folder: str | os.PathLike[str], truth: Any = None) -> None:
        """Write edges.csv, graph.graphml, graph.npz, run.json, report.html and any model, all or none."""
        from sidec_jax.results import save

        save(self, Path(folder), self._truth(truth))

    @staticmethod
    def load(folder: str | os.PathLike[str]) -> "Graph":
        """Read back exactly what ``save`` wrote."""
        from sidec_jax.results import load

        return load(Path(folder))

    def _truth(self, truth: Any) -> np.ndarray | None:
        from sidec_jax.metrics import scorable_truth

        return None if truth is None else scorable_truth(truth, self.names)

    def _repr_html_(self) -> str:
        from sidec_jax.report.page import render

        return render(self, None, "notebook.html")

    def __repr__(self) -> str:
        return f"Graph({self.method!r}, {len(self.names)} nodes, {self.selected.sum()} edges selected)"


def off_diagonal(matrix: np.ndarray) -> np.ndarray:
    return matrix[~np.eye(len(matrix), dtype=bool)]
