"""Series with a known answer, for measuring error rates."""

import numpy as np

BURN_IN = 200


def independent_series(seed: int, nodes: int, steps: int, memory: float) -> np.ndarray:
    """Unrelated AR(1) series, ``(time, node)``; a memory of 1 gives random walks."""
    return _autoregression(np.random.default_rng(seed), memory * np.eye(nodes), steps)


def sparse_autoregression(
    seed: int, nodes: int, steps: int, strengths: tuple[float, float]
) -> tuple[np.ndarray, np.ndarray]:
    """A VAR(1) with about 1.5 parents per node, each edge of one of two strengths, and its true graph.

    The graph is acyclic in a hidden order, which makes the process stable at any strength.
    """
    generator = np.random.default_rng(seed)
    order = generator.permutation(nodes)
    truth = np.triu(generator.random((nodes, nodes)) < 3 / nodes, 1)[np.ix_(order, order)]
    weights = truth * generator.choice(strengths, truth.shape) * generator.choice([-1, 1], truth.shape)
    return _autoregression(generator, weights + np.diag(generator.uniform(0.2, 0.6, nodes)), steps), truth


def even_coupling(seed: int, nodes: int, steps: int) -> tuple[np.ndarray, np.ndarray]:
    """Nodes driven by the centred cosine of their parents, which no linear test can see."""
    generator = np.random.default_rng(seed)
    truth = (generator.random((nodes, nodes)) < 2 / nodes) & ~np.eye(nodes, dtype=bool)
    series = generator.normal(size=(BURN_IN + steps, nodes))
    for step in range(1, len(series)):
        series[step] += 0.3 * series[step - 1] + (np.cos(series[step - 1]) - 0.5) @ truth
    return series[BURN_IN:], truth


def _autoregression(generator: np.random.Generator, weights: np.ndarray, steps: int) -> np.ndarray:
    series = generator.normal(size=(BURN_IN + steps, len(weights)))
    for step in range(1, len(series)):
        series[step] += series[step - 1] @ weights
    return series[BURN_IN:]


def linear_dag(seed: int, nodes: int, edges: int, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """NOTEARS's benchmark: independent rows of a random DAG with unit noise, and its weights, 0.5 to 2."""
    generator = np.random.default_rng(seed)
    pairs = generator.permutation(np.transpose(np.triu_indices(nodes, 1)))[:edges]
    weights = np.zeros((nodes, nodes))
    weights[tuple(generator.permutation(nodes)[pairs.T])] = generator.uniform(0.5, 2, edges)
    weights *= generator.choice([-1, 1], weights.shape)
    return generator.normal(size=(rows, nodes)) @ np.linalg.inv(np.eye(nodes) - weights), weights
