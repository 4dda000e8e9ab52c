"""``sidec score``."""

from pathlib import Path
from typing import Annotated

import typer

import sidec_jax
from sidec_jax.terminal import short_errors


def score(
    edges: Annotated[Path, typer.Argument(help="An edges.csv, or the folder that holds it.")],
    truth: Annotated[Path, typer.Argument(help="An edge list, a matrix or GraphML.")],
) -> None:
    """Compare a result with a true graph."""
    with short_errors():
        from sidec_jax.results.edge_table import score_edges

        if (edges / "graph.npz").exists() and (
            graph := sidec_jax.Graph.load(edges)
        ).type_probabilities is not None:
            print(sidec_jax.score(graph, truth))
            return
        print(score_edges(edges / "edges.csv" if edges.is_dir() else edges, truth))
