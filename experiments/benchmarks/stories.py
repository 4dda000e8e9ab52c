"""Small simulated studies, for the questions that come after the graph. Each returns its truth too."""

import numpy as np


def simulate(
    rng: np.random.Generator,
    slopes: np.ndarray,
    frames: int,
    pushes: np.ndarray | float = 0.0,
    held: np.ndarray | None = None,
) -> np.ndarray:
    """An autoregression with ``(lag, source, target)`` slopes from lag 1. Nodes are ``held`` unless NaN."""
    lags, nodes, _ = slopes.shape
    series = rng.normal(size=(lags + frames, nodes))
    series[lags:] += pushes
    for time in range(lags, len(series)):
        series[time] += np.einsum("ls,lst->t", series[time - lags : time][::-1], slopes)
        if held is not None:
            series[time] = np.where(np.isnan(held), series[time], held + 0.05 * rng.normal(size=nodes))
    return series[lags:]


def random_slopes(rng: np.random.Generator, nodes: int, size: float, memory: float = 0.5) -> np.ndarray:
    """One lag, with about 1.5 sources a node and no cycle."""
    edges = np.triu(rng.random((nodes, nodes)) < 3 / nodes, 1)
    return (edges * size * rng.choice([-1, 1], edges.shape) + memory * np.eye(nodes))[None]


def edges_of(slopes: np.ndarray) -> np.ndarray:
    return slopes.any(axis=0) & ~np.eye(slopes.shape[1], dtype=bool)


def driven(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Nodes 0 and 1 are inputs to eight others. All are sampled slowly, which blurs directions."""
    slopes = random_slopes(rng, 10, 0.25, 0.7)
    slopes[0, :2, 1:] = np.c_[[0, 0.7], 0.35 * (rng.random((2, 8)) < 0.5)]
    return simulate(rng, slopes, 1500)[::5], edges_of(slopes)


def knocked_out(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, list[list[int]]]:
    """Eight genes in 16 short runs, each of which holds one or two of them far from their usual levels."""
    slopes = random_slopes(rng, 8, 0.25)
    chosen = [sorted({run % 8, int(rng.integers(8))}) for run in range(16)]
    runs = [
        simulate(rng, slopes, 12, held=np.where(np.isin(range(8), each), -5.0, np.nan)) for each in chosen
    ]
    return np.array(runs), edges_of(slopes), chosen


def two_groups(rng: np.random.Generator, each: int = 25) -> tuple[np.ndarray, tuple[int, int]]:
    """Subjects of 200 frames whose slopes vary by a third. The second group lacks one edge."""
    slopes = random_slopes(rng, 10, 0.25)
    source, target = rng.choice(np.argwhere(edges_of(slopes)))
    subjects = []
    for subject in range(2 * each):
        own = slopes * (1 + edges_of(slopes) * rng.normal(size=slopes.shape) / 3)
        own[0, source, target] *= subject < each
        subjects.append(simulate(rng, own, 200))
    return np.array(subjects), (source, target)
