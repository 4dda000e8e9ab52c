"""The result of every method."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from sidec_jax.effects.model import LinearModel
from sidec_jax.host.errors import InputError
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

    @property
    def changes(self) -> pd.DataFrame:
        """The edges that do not hold through time: where each changes, and its effect before and after."""
        self._linear_model()
        return pd.DataFrame(
            self.tables.get("changes", []),
            columns=["source", "target", "frame", "time", "before", "after", "q"],
        )

    def profile(self, source: Any, target: Any) -> pd.DataFrame:
        """A selected edge's coefficient at each lag, with its standard error."""
        return self._linear_model().profile(source, target)

    def response(self, node: Any, steps: int = 10) -> pd.DataFrame:
        """Each node's change at steps 0 to ``steps``, after one unit is added to ``node`` at step 0.

        This assumes linear effects along the selected edges alone, and no hidden driver behind them.
        """
        return self._linear_model().response(node, steps)

    def response_interval(
        self, node: Any, steps: int = 10, level: float = 0.95
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The low and the high end for ``response``, from the uncertainty of the coefficients alone."""
        return self._linear_model().response_interval(node, steps, level)

    def plot(self, truth: Any = None) -> "Figure":
        """The report's pictures as one Matplotlib figure: network, scores and, given a truth, curves."""
        from sidec_jax.results.report.plots import overview

        return overview(self, self._truth(truth))

    def save(self, folder: str | os.PathLike[str], truth: Any = None) -> None:
        """Write edges.csv, graph.graphml, graph.npz, run.json, report.html, and any model and further tables.

        All are written, or none.
        """
        store.save(self, Path(folder), self._truth(truth))

    @staticmethod
    def load(folder: str | os.PathLike[str]) -> "Graph":
        """Read back exactly what ``save`` wrote."""
        return Graph(**vars(store.load(Path(folder))))

    def _linear_model(self) -> LinearModel:
        if not isinstance(self.model, LinearModel):
            raise InputError(
                "This needs a result of auto with effects, on one feature per node and without an encoder."
            )
        return self.model

    def _truth(self, truth: Any) -> np.ndarray | None:
        return (
            None if truth is None else scorable_truth(truth, self.names, self.type_probabilities is not None)
        )

    def _repr_html_(self) -> str:
        from sidec_jax.results.report.page import render

        return render(self, None, "notebook.html")

    def __repr__(self) -> str:
        return f"Graph({self.method!r}, {len(self.names)} nodes, {self.selected.sum()} edges selected)"
