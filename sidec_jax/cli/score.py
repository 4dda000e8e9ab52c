"""``sidec score``."""

from pathlib import Path
from typing import Annotated

import typer

from sidec_jax.terminal import short_errors


def score(
    edges: Annotated[Path, typer.Argument(help="An edges.csv, or the folder that holds it.")],
    truth: Annotated[Path, typer.Argument(help="An edge list, a matrix or GraphML.")],
) -> None:
    """Compare a result with a true graph."""
    with short_errors():
        from sidec_jax.results.edge_table import score_edges

        print(score_edges(edges / "edges.csv" if edges.is_dir() else edges, truth))
