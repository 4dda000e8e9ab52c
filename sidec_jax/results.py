"""A result folder."""

import re
from pathlib import Path

from sidec_jax.files import staged
from sidec_jax.graph import Graph

# A spreadsheet would run a name with one of these starts as a formula; a leading apostrophe stops it.
FORMULA = re.compile(r"^(?='*[=+\-@\t\r])")


def save(graph: Graph, folder: Path) -> None:
    edges = graph.to_frame()
    as_text = {name: FORMULA.sub("'", name) for name in graph.names}
    edges["source"], edges["target"] = edges["source"].map(as_text), edges["target"].map(as_text)
    with staged(folder) as scratch:
        edges.to_csv(scratch / "edges.csv", index=False)
