"""How often each edge is selected when the data is resampled."""

import numpy as np

from sidec_jax.data.trajectories import Trajectories
from sidec_jax.methods.contract import Prepared
from sidec_jax.terminal import Report

ENOUGH_TRAJECTORIES = 10


def stability(
    prepared: Prepared, data: Trajectories, resamples: int, seed: int, report: Report
) -> np.ndarray:
    """The method's choices stay fixed, so this measures the tests and not the planning."""
    units, generator = _units(data, prepared.reach), np.random.default_rng(seed)
    selected = np.zeros((data.nodes,) * 2)
    for done in range(resamples):
        report("Resampling", done / resamples)
        runs = [units[drawn] for drawn in generator.integers(len(units), size=len(units))]
        selected += np.asarray(prepared.apply(Trajectories(runs, data.names)).selected)
    return selected / resamples


def _units(data: Trajectories, reach: int) -> list[np.ndarray]:
    """Whole trajectories if there are enough, or else blocks that overlap so that no row is lost."""
    if len(data.runs) >= ENOUGH_TRAJECTORIES:
        return list(data.runs)
    length = max(int(np.sqrt(data.frames)), 2 * reach)
    return [
        run[start : start + length + reach]
        for run in data.runs
        for start in range(0, len(run) - reach, length)
    ]
