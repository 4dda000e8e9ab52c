"""A result without its files and pictures: what the store, the metrics and the report read."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from sidec_jax.results.evidence import Arrays
from sidec_jax.results.verdict import Verdict

if TYPE_CHECKING:
    import networkx as nx

Z_95 = 1.959964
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
        tables: Further findings by name, as rows of JSON values: "changes", "differences" and "subjects".
    """

    method: str = ""
    settings: Mapping[str, Any] = field(default_factory=dict)
    provenance: Mapping[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    problems: tuple[str, ...] = ()
    model: Any = None
    verdict: Verdict | None = None
    tables: Mapping[str, list[dict[str, Any]]] = field(default_factory=dict)

    @property
    def effect_intervals(self) -> np.ndarray | None:
        """``(2, source, target)``: the low and the high end of each effect's 95% interval."""
        if self.effects is None or self.effect_errors is None:
            return None
        return self.effects + np.multiply.outer([-Z_95, Z_95], self.effect_errors)

    def to_frame(self) -> pd.DataFrame:
        """Every ordered pair that was not ruled out, best first."""
        source, target = np.nonzero(
            ~np.eye(len(self.names), dtype=bool) if self.allowed is None else self.allowed
        )
        names = np.array(self.names, object)
        frame = pd.DataFrame({"source": names[source], "target": names[target]})
        for column, attribute in COLUMNS.items():
            matrix = getattr(self, attribute)
            frame[column] = np.nan if matrix is None else matrix[source, target]
        for column in "probability", "stability":
            if (matrix := getattr(self, column)) is not None:
                frame[column] = matrix[source, target]
        if self.effects is not None and self.effect_errors is not None and self.delays is not None:
            effect, error = self.effects[source, target], self.effect_errors[source, target]
            fitted = {
                "effect": effect,
                "effect_low": effect - Z_95 * error,
                "effect_high": effect + Z_95 * error,
            }
            for column, values in (fitted | {"delay": self.delays[source, target]}).items():
                frame[column] = np.where(error > 0, values, np.nan)
        if self.times is not None and self.selected_over_time is not None:
            changes = np.diff(self.selected_over_time[:, source, target].T.astype(int), prepend=0)
            for column, sign in [("appears", 1), ("disappears", -1)]:
                frame[column] = [" ".join(map(str, self.times[pair == sign])) for pair in changes]
        return frame.sort_values("score", ascending=False, kind="stable", ignore_index=True)

    def to_networkx(self) -> "nx.DiGraph":
        """All nodes and the selected edges, with the columns of ``to_frame`` as attributes."""
        import networkx as nx

        edges = replace(self, allowed=self.selected).to_frame().drop(columns="selected")
        network = nx.DiGraph()
        network.add_nodes_from(self.names)
        network.add_edges_from(
            (
                row.pop("source"),
                row.pop("target"),
                {name: value for name, value in row.items() if pd.notna(value)},
            )
            for row in edges.to_dict("records")
        )
        return network
