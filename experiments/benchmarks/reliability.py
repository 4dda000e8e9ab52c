"""Whether probabilities mean what they say, and how good a graph's calls are."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from sidec_jax.results.evidence import off_diagonal

BINS = np.array([0, 0.02, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.98, 1.001])


def count_calls(selected: np.ndarray, directed: np.ndarray, truth: np.ndarray) -> dict[str, int]:
    """An undirected link counts both ways, and is right if an edge runs either way."""
    right = selected & (truth | (truth.T & ~directed))
    return {
        "selected": int(selected.sum()),
        "right": int(right.sum()),
        "found": int(np.sum(selected & truth)),
        "edges": int(truth.sum()),
    }


def plot_reliability(curves: Mapping[str, Sequence[tuple[Any, Any]]], path: Path) -> None:
    """Each curve pools its graphs' probabilities and truths. The bars are binomial standard errors."""
    figure = Figure((5, 4.6), layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], ":", color="grey")
    for label, graphs in curves.items():
        stated, true = (np.concatenate(list(map(off_diagonal, part))) for part in zip(*graphs, strict=True))
        bins = np.digitize(stated, BINS)
        filled = [bins == each for each in np.unique(bins)]
        means, shares, counts = np.transpose(
            [(stated[each].mean(), true[each].mean(), each.sum()) for each in filled]
        )
        axes.errorbar(
            means,
            shares,
            np.sqrt(shares * (1 - shares) / counts),
            marker="o",
            markersize=4,
            capsize=2,
            label=label,
        )
    axes.set(xlabel="stated probability", ylabel="share of those pairs that are edges")
    axes.legend(frameon=False)
    figure.savefig(path, dpi=100)
