"""Series on which a graph method is easily wrong. Each maps a NumPy generator to data that ``infer`` takes.

In ``NO_EDGE`` no node influences another. In ``ONE_EDGE`` node 0 drives node 1, and that is all.
"""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter

FRAMES, NODES = 1000, 10
TIME = np.arange(FRAMES)[:, None]


def noise(rng: Generator, memory: float = 0.5, nodes: int = NODES, frames: int = FRAMES) -> np.ndarray:
    """Independent autoregressions."""
    return lfilter([1], [1, -memory], rng.normal(size=(frames + 200, nodes)), axis=0)[200:]


def delayed(
    rng: Generator, delay: int, link: Callable[[np.ndarray], np.ndarray] = lambda x: x / 2
) -> np.ndarray:
    series = noise(rng, frames=FRAMES + delay)
    series[delay:, 1] += link(series[:FRAMES, 0])
    return series[delay:]


def _upsampled(rng: Generator) -> np.ndarray:
    coarse = noise(rng, frames=FRAMES // 5 + 1)
    return np.transpose([np.interp(TIME[:, 0] / 5, np.arange(len(coarse)), column) for column in coarse.T])


def _outages(rng: Generator) -> np.ndarray:
    series = 10 + noise(rng)
    series[rng.integers(0, FRAMES - 10, (3, 1)) + np.arange(6)] = 0
    return series


def _stuck(rng: Generator) -> np.ndarray:
    series = noise(rng, 0.8)
    series[300:550, :3] = series[300, :3]
    return series


def _impulses(rng: Generator) -> np.ndarray:
    series = rng.normal(size=(FRAMES, 3)) * [0.1, 1, 1]
    series[rng.choice(FRAMES - 10, 4, replace=False), 0] += 30
    series[1:, 1] += 0.4 * series[:-1, 0]
    return series


def _spikes(rng: Generator) -> np.ndarray:
    rate, first = np.full((100_000, 4), 0.01), rng.random(100_000) < 0.01
    rate[12:, 0] += 0.2 * first[:-12]
    return 1.0 * np.c_[first, rng.random(rate.shape) < rate]


def _evoked(rng: Generator) -> np.ndarray:
    return noise(rng).reshape(20, 50, NODES) + 3 * np.exp(
        -((TIME[:50] - rng.uniform(15, 30, NODES)) ** 2) / 18
    )


Trap = Callable[[Generator], np.ndarray]
NO_EDGE: dict[str, Trap] = {
    "one loud subject": lambda rng: (noise(rng) * np.where(TIME < 100, 3, 1)).reshape(10, 100, NODES),
    "a loud stretch": lambda rng: noise(rng, 0) * np.where(abs(TIME - 475) < 75, 3, 1),
    "shared volatility": lambda rng: noise(rng, 0) * np.exp(0.2 * noise(rng, 0.97, 1)),
    "evoked response": _evoked,
    "rare events": lambda rng: 1.0 * (rng.random((FRAMES, NODES)) < 0.01),
    "sawtooth season": lambda rng: (TIME + rng.integers(4, size=NODES)) % 50 * 0.12 + noise(rng),
    "shared level shift": lambda rng: (TIME > 500) * rng.uniform(2, 6, NODES) + noise(rng),
    "own level shifts": lambda rng: 4 * (rng.integers(100, 900, NODES) < TIME) + noise(rng),
    "shared random walk": lambda rng: 0.3 * noise(rng, 1, 1) + noise(rng),
    "hidden driver": lambda rng: lfilter([1], [1, -0.5], noise(rng, 0.9, 1) + noise(rng, 0), axis=0),
    "upsampled": _upsampled,
    "sample and hold": lambda rng: noise(rng, 0.95)[::5].repeat(5, axis=0),
    "growth": lambda rng: np.exp(TIME / 250 + 0.1 * noise(rng)),
    "outages logged as zero": _outages,
    "stuck sensors": _stuck,
    "random walks": lambda rng: noise(rng, 1),
}
ONE_EDGE: dict[str, Trap] = {
    "delay of 12": lambda rng: delayed(rng, 12),
    "delay of 30": lambda rng: delayed(rng, 30),
    "square at lag 3": lambda rng: delayed(rng, 3, lambda x: 0.4 * x**2),
    "four impulses": _impulses,
    "steps of random walks": lambda rng: delayed(rng, 1)[:300].cumsum(axis=0),
    "spikes, 12 bins later": _spikes,
}
