"""Where to draw each node so that labels do not overlap."""

import networkx as nx
import numpy as np

ROUNDS = 400
LONGEST_LABEL = 20


def place_labels(network: nx.DiGraph, widths: np.ndarray, height: float, canvas: np.ndarray) -> np.ndarray:
    """Centres, ``(node, 2)``, for labels of the given sizes on a canvas of ``(width, height)``."""
    nodes = list(network)
    steps = nx.floyd_warshall_numpy(network.to_undirected(), nodes, weight=None)
    # Separate components stand a little further apart than most linked nodes do.
    steps[np.isinf(steps)] = 1.5 + np.quantile(steps[np.isfinite(steps)], 0.8)
    distances = {node: dict(zip(nodes, row, strict=True)) for node, row in zip(nodes, steps, strict=True)}
    layout = nx.kamada_kawai_layout(network, distances)
    centres = np.array([layout[node] for node in nodes])
    centres = centres @ np.linalg.svd(centres - centres.mean(axis=0))[2].T  # the long side lies flat

    half = np.stack([widths, np.full_like(widths, height)], axis=1) / 2
    spread = np.ptp(centres, axis=0)
    unit = (centres - centres.mean(axis=0)) / np.maximum(spread, 0.3 * spread.max() + 1e-9)
    centres = canvas / 2 + (unit - (unit.max(axis=0) + unit.min(axis=0)) / 2) * (
        canvas - 2 * half.max(axis=0)
    )
    clearance = half[:, None] + half + 0.9 * height  # leaves room for an arrowhead
    tie_break = np.sign(np.subtract.outer(*[np.arange(len(nodes))] * 2))[..., None]
    for _ in range(ROUNDS):
        apart = centres[:, None] - centres
        overlap = clearance - np.abs(apart)
        colliding = (overlap > 0).all(axis=2, keepdims=True) & (tie_break != 0)
        if not colliding.any():
            break
        shortest = overlap == overlap.min(axis=2, keepdims=True)
        push = colliding * shortest * (overlap + 0.01) * np.where(apart == 0, tie_break, np.sign(apart))
        centres = np.clip(centres + 0.4 * push.sum(axis=1), half, canvas - half)
    return centres


def shortened(name: str) -> str:
    """Names often differ only at the end, so both ends stay."""
    half = LONGEST_LABEL // 2
    return name if len(name) <= LONGEST_LABEL else f"{name[:half]}\N{HORIZONTAL ELLIPSIS}{name[1 - half :]}"
