"""The result of every method."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from sidec_jax.results import store
from sidec_jax.results.findings import Findings
from sidec_jax.results.metrics import scorable_truth

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Graph(Findings):
    """Evidence for every ordered pair of nodes, as ``[source, target]`` NumPy matrices.

    ``Arrays`` describes the matrices, such as ``scores`` and ``selected``, and ``Findings`` the rest, such
    as ``names``, ``settings`` and ``problems``. A ``truth`` is anything that ``score`` takes.
    """

    def plot(self, truth: Any = None) -> "Figure":
        """The report's pictures as one Matplotlib figure: network, scores and, given a truth, curves."""
        from sidec_jax.results.report.plots import overview

        return overview(self, self._truth(truth))

    def save(self, folder: str | os.PathLike[str], truth: Any = None) -> None:
        """Write edges.csv, graph.graphml, graph.npz, run.json, report.html, and any model and couplings.csv.

        All are written, or none.
        """
        store.save(self, Path(folder), self._truth(truth))

    @staticmethod
    def load(folder: str | os.PathLike[str]) -> "Graph":
        """Read back exactly what ``save`` wrote."""
        return Graph(**vars(store.load(Path(folder))))

    def _truth(self, truth: Any) -> np.ndarray | None:
        return (
            None if truth is None else scorable_truth(truth, self.names, self.type_probabilities is not None)
        )

    def _repr_html_(self) -> str:
        from sidec_jax.results.report.page import render

        return render(self, None, "notebook.html")

    def __repr__(self) -> str:
        return f"Graph({self.method!r}, {len(self.names)} nodes, {self.selected.sum()} edges selected)"
