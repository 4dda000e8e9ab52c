"""What the report's script needs: the edges worth showing, their lag profiles, and their nodes' series."""

from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from typing import Any

import numpy as np
import pandas as pd

from sidec_jax.effects.model import LinearModel
from sidec_jax.results.findings import Findings

MOST_EDGES, MOST_UNSELECTED, LEAST_PROBABILITY = 20_000, 2000, 0.05
MOST_SERIES_VALUES, LEVELS = 200_000, 99


def scripts() -> tuple[list[str], str]:
    """Cytoscape.js, which begins with its MIT licence, and our own; and the hashes that let them run."""
    folder = files("sidec_jax.results.report") / "scripts"
    texts = [(folder / name).read_text("utf-8") for name in ("cytoscape.min.js", "explorer.js")]
    return texts, " ".join(f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'" for text in texts)


def explorer_data(graph: Findings, edges: pd.DataFrame) -> dict[str, Any]:
    """``edges`` is the graph's table. Nodes go by place and numbers are rounded, to keep the file small."""
    rest = edges[~edges["selected"]]
    rest = (
        rest[rest["probability"] > LEAST_PROBABILITY]
        if "probability" in rest
        else rest.head(len(graph.names))
    )
    shown = pd.concat([edges[edges["selected"]].head(MOST_EDGES), rest.head(MOST_UNSELECTED)]).dropna(
        axis=1, how="all"
    )
    places = {name: place for place, name in enumerate(graph.names)}
    shown = shown.assign(source=shown["source"].map(places), target=shown["target"].map(places))
    columns = {
        name: _rounded(values) if values.dtype.kind == "f" else values.tolist()
        for name, values in shown.items()
    }
    ends = np.union1d(shown["source"], shown["target"]).astype(int)
    return {
        "names": graph.names,
        "edges": columns,
        "profiles": _profiles(graph.model, shown) if isinstance(graph.model, LinearModel) else {},
        "series": {} if graph.preview is None else _series(graph.preview, ends),
        "previewed": graph.settings.get("previewed_frames"),
        "unit": graph.settings.get("time_unit", "frames"),
    }


def _rounded(values: Any) -> list[float | None]:
    return [float(f"{value:.4g}") if np.isfinite(value) else None for value in values]


def _profiles(model: LinearModel, shown: pd.DataFrame) -> dict[int, list[list[Any]]]:
    """By the edge's row: the lags, the coefficients and their errors."""
    terms = pd.DataFrame(model.terms.T).groupby([0, 1]).indices
    found = {}
    for row, (source, target) in enumerate(zip(shown["source"], shown["target"], strict=True)):
        if (own := terms.get((model.stand_in[source], model.stand_in[target]))) is not None:
            unit = model.factor[target] / model.factor[source]
            found[row] = [
                model.terms[2, own].tolist(),
                _rounded(model.slopes[own] * unit),
                _rounded(model.errors[own] * abs(unit)),
            ]
    return found


def _series(preview: np.ndarray, nodes: np.ndarray) -> dict[int, list[Any]]:
    """By node: its lowest value, its highest, and its course as whole numbers between them, or -1."""
    values = preview[:: -(-len(preview) * max(1, len(nodes)) // MOST_SERIES_VALUES), nodes].T
    low, high = np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)
    levels = np.nan_to_num(
        LEVELS * (values - low[:, None]) / np.where(high > low, high - low, 1)[:, None], nan=-1
    )
    return {
        int(node): [*_rounded(ends), course.round().astype(int).tolist()]
        for node, ends, course in zip(nodes, np.c_[low, high], levels, strict=True)
    }
