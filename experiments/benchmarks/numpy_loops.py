"""The plain NumPy programs that the speed benchmark times us against."""

from collections.abc import Callable

import numpy as np

from simulators.integrator import FORCE_LIMIT, STEP, STEPS_PER_FRAME, WALL


def by_inversions(covariance: np.ndarray, targets: range) -> np.ndarray:
    """Some columns of the shifted partial correlations, from the covariance of ``[past, present]``."""
    nodes, columns = len(covariance) // 2, []
    for target in targets:
        kept = np.where(np.arange(nodes) == target, nodes + target, np.arange(nodes))
        columns.append(_partial_column(covariance[np.ix_(kept, kept)], target))
    return np.transpose(columns)


def paper_loop(series: np.ndarray) -> np.ndarray:
    """The same from ``(time, node)`` series, with a covariance and an inversion per target."""
    shifted, columns = series[:-1].copy(), []
    for target in range(series.shape[1]):
        shifted[:, target] = series[1:, target]
        columns.append(_partial_column(np.cov(shifted, rowvar=False), target))
        shifted[:, target] = series[:-1, target]
    return np.transpose(columns)


def _partial_column(covariance: np.ndarray, target: int) -> np.ndarray:
    precision = np.linalg.inv(covariance)
    column = -precision[target] / np.sqrt(np.diag(precision) * precision[target, target])
    column[target] = 0
    return column


def springs_loop(starts: np.ndarray, graph: np.ndarray, frames: int) -> np.ndarray:
    pull = 0.1 * (graph.T - np.diag(graph.sum(axis=0)))
    return np.array([_trajectory(start, pull.dot, frames) for start in starts])


def charged_loop(starts: np.ndarray, couplings: np.ndarray, frames: int) -> np.ndarray:
    itself = np.eye(starts.shape[1])

    def simulate(start: np.ndarray, coupling: np.ndarray) -> np.ndarray:
        def force(position: np.ndarray) -> np.ndarray:
            apart = position - position[:, None]
            return (apart * (coupling / ((apart**2).sum(axis=2) + itself) ** 1.5)[..., None]).sum(axis=0)

        return _trajectory(start, force, frames)

    return np.array(list(map(simulate, starts, couplings)))


def _trajectory(start: np.ndarray, force: Callable[[np.ndarray], np.ndarray], frames: int) -> np.ndarray:
    position, velocity, history = start[:, :2].copy(), start[:, 2:].copy(), []
    for _ in range(frames):
        for _ in range(STEPS_PER_FRAME):
            velocity += STEP * force(position).clip(-FORCE_LIMIT, FORCE_LIMIT)
            position += STEP * velocity
            if (outside := np.abs(position) > WALL).any():
                side = np.sign(position[outside])
                position[outside] = 2 * WALL * side - position[outside]
                velocity[outside] = -side * np.abs(velocity[outside])
        history.append(np.hstack([position, velocity]))
    return np.array(history)
