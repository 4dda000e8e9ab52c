"""A result without its files and pictures: what the store, the metrics and the report read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from sidec_jax.results.evidence import Arrays
from sidec_jax.results.verdict import Verdict

if TYPE_CHECKING:
    import networkx as nx

COLUMNS = {
    "score": "scores",
    "weight": "weights",
    "lag": "lags",
    "p": "p",
    "q": "q",
    "selected": "selected",
    "directed": "directed",
}


@dataclass(frozen=True, eq=False, repr=False)
class _Nodes:
    names: tuple[str, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Findings(Arrays, _Nodes):
    """The nodes' ``names``, the arrays of ``Arrays``, and where they came from.

    Attributes:
        method: The method's name.
        settings: What the method was given, and what it chose.
        provenance: The input's hash and size, the versions and the device.
        notes: How the data was read.
        problems: What was wrong with it, and what was done about that.
        model: What the method trained, if it is of use for other data: such as a ``PairLawModel``.
        verdict: From ``auto``: how much the data can show, what limits it, and whether it is unlike any it
            knows.
    """

    method: str = ""
    settings: Mapping[str, Any] = field(default_factory=dict)
    provenance: Mapping[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    problems: tuple[str, ...] = ()
    model: Any = None
    verdict: Verdict | None = None

    def to_frame(self) -> pd.DataFrame:
        """Every ordered pair, best first."""
        source, target = np.nonzero(~np.eye(len(self.names), dtype=bool))
        names = np.array(self.names, object)
        frame = pd.DataFrame({"source": names[source], "target": names[target]})
        for column, attribute in COLUMNS.items():
            matrix = getattr(self, attribute)
            frame[column] = np.nan if matrix is None else matrix[source, target]
        for column in "probability", "stability":
            if (matrix := getattr(self, column)) is not None:
                frame[column] = matrix[source, target]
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
