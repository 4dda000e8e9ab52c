"""Run offsets, trends and cycles: shared functions of time that make unrelated nodes look linked.

Removing them from data that has none destroys real dynamics. So each is removed only if that improves a
penalised likelihood: first of each node's own autoregression, which is cheap, then of the joint model.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sidec_jax.host.decisions import Decision
from sidec_jax.stats.design import Design
from sidec_jax.stats.linalg import RIDGE
from sidec_jax.stats.regression import SampleRows
from sidec_jax.stats.sampling import end_to_end
from sidec_jax.stats.selection import select
from sidec_jax.stats.weighting import first_design, sample_weights

DEGREES = (0, 1, 3, 8)
MOST_CYCLES = 12
MOST_RUNS = 64
FRAMES_PER_PARAMETER = 5
MEMORY = 3
# Chance gains about 1 per parameter, and 3 where a series wanders like a random walk.
PENALTY = 3.5
THRESHOLD = 15.0
FEWEST_RUNS_TO_COMPARE = 4
SHARED = 0.6
PROMINENCE = 6.0
HELD = 0.8
CELLS_PER_BATCH = 2**14
# Short runs come in their hundreds, and share their basis.
LONGEST_REMEMBERED = 2000


class Drift(NamedTuple):
    """A polynomial of ``degree`` (-1 for none) and sinusoids, fitted to each column of each run."""

    degree: int = -1
    frequencies: tuple[float, ...] = ()

    @property
    def parameters(self) -> int:
        return self.degree + 1 + 2 * len(self.frequencies)

    def describe(self) -> str:
        parts = ["each run's offset"] + [f"a trend of degree {self.degree}"] * (self.degree > 0)
        periods = ", ".join(f"{1 / frequency:.4g}" for frequency in self.frequencies)
        return ", ".join(parts + [f"cycles of {periods} frames"] * bool(periods))

    def remove(self, run: np.ndarray) -> np.ndarray:
        """A column that steps between held values has no smooth course, and loses only its offset."""
        if not self.parameters:
            return run
        if self.parameters > 1 and (stepping := _is_stepping(run)).any():
            return np.where(stepping, Drift(0).remove(run), self._residual(run))
        return self._residual(run)

    def _residual(self, run: np.ndarray) -> np.ndarray:
        columns = np.array(run, float).reshape(len(run), -1)
        columns -= np.fmax.reduce(columns)  # a large offset would cost the fit its accuracy
        seen = ~np.isnan(columns)
        if seen.all():
            basis, solver = (_remembered if len(run) <= LONGEST_REMEMBERED else _with_inverse)(self, len(run))
            return (columns - basis @ (solver @ columns)).reshape(run.shape)
        basis, usual = self._basis(len(run)), seen.any(axis=1)
        alike = (seen == usual[:, None]).all(axis=0)
        for frames, group in [
            (usual, np.flatnonzero(alike)),
            *((seen[:, one[0]], one) for one in np.argwhere(~alike)),
        ]:
            cells = np.ix_(frames, group)
            columns[cells] -= basis[frames] @ (np.linalg.pinv(basis[frames]) @ columns[cells])
        return columns.reshape(run.shape)

    def ahead(self, run: np.ndarray, steps: int) -> np.ndarray:
        """Its course after a ``(time, column)`` run: the cycles go on, and the trend stays where it ended."""
        if not self.parameters:
            return np.zeros((steps, run.shape[1]))
        basis, seen = self._basis(len(run), steps), ~np.isnan(run).T
        fits = [
            np.linalg.lstsq(basis[: len(run)][rows], column[rows])[0]
            for column, rows in zip((run - self.remove(run)).T, seen, strict=True)
        ]
        return basis[len(run) :] @ np.transpose(fits)

    def _basis(self, frames: int, further: int = 0) -> np.ndarray:
        phases = 2 * np.pi * np.outer(np.arange(frames + further), self.frequencies)
        polynomials = np.polynomial.legendre.legvander(
            np.append(np.linspace(-1, 1, frames), np.ones(further)), self.degree
        )
        return np.hstack([polynomials, np.cos(phases), np.sin(phases)])


def _with_inverse(drift: Drift, frames: int) -> tuple[np.ndarray, np.ndarray]:
    return (basis := drift._basis(frames)), np.linalg.pinv(basis)


_remembered = lru_cache(16)(_with_inverse)


def _is_stepping(run: np.ndarray) -> np.ndarray:
    """Rare events also repeat their last value, but come straight back."""
    steps = np.diff(run, axis=0)
    held = np.sum(steps == 0, axis=0) > HELD * np.sum(~np.isnan(steps), axis=0)
    if not held.any():
        return held
    mean = np.nansum(run, axis=0) / np.maximum(np.sum(~np.isnan(run), axis=0), 1)
    return held & (np.nansum(steps**2, axis=0) < np.nansum((run - mean) ** 2, axis=0))


def find_drift(sample: Sequence[np.ndarray], forced: bool) -> tuple[Drift, Decision]:
    """``sample`` must have no missing values but gaps. If ``forced``, offsets and a line go at least."""
    sample = sample[:: -(-len(sample) // MOST_RUNS)]
    chunk = end_to_end(sample)
    design, _ = first_design(chunk, None)
    room = float(np.median([len(run) for run in sample])) / FRAMES_PER_PARAMETER
    floor = design.floor * np.nanmean(np.diff(chunk[0] / design.scale, axis=0) ** 2, axis=0).ravel() + 1e-12
    lags = MEMORY if room >= MEMORY else 1
    weights_at = sample_weights(design.weighting, chunk)
    if weights_at(lags).sum() < weights_at(1).sum() / 2:
        lags = 1  # gaps leave few longer stretches
    weights = weights_at(lags)

    def cleaned(drift: Drift) -> np.ndarray:
        return end_to_end([drift.remove(run - design.origin) / design.scale for run in sample])

    def penalty(drift: Drift) -> float:
        searched = 2 * np.log(len(chunk[0])) * len(drift.frequencies)
        return PENALTY * (max(drift.parameters * len(sample), 1) - 1) * design.origin.size + searched

    def cost(drift: Drift) -> float:
        return weights.sum() * np.log(
            _own_residual(cleaned(drift)[0], weights, lags) + floor
        ).sum() + penalty(drift)

    def joint_cost(drift: Drift) -> float:
        return _joint_cost(cleaned(drift), design, lags, floor, weights.sum()) + penalty(drift)

    degrees = [degree for degree in DEGREES if degree + 1 <= room and (degree or len(sample) > 1)]
    costs = {drift: cost(drift) for drift in [Drift(), *map(Drift, degrees)]}
    # A smooth autoregression imitates some harmonics, so the gain may come only with a later one.
    drift, misses = Drift(max(min(costs, key=costs.__getitem__).degree, 0)), 0
    while misses < 2 and len(drift.frequencies) < MOST_CYCLES and drift.parameters + 2 <= room:
        frequency = _strongest_cycle([drift.remove(run) for run in sample], design)
        if frequency is None:
            break
        drift = drift._replace(frequencies=(*drift.frequencies, frequency))
        costs[drift] = cost(drift)
        misses = 0 if costs[drift] == min(costs.values()) else misses + 1
    best = min(costs, key=costs.__getitem__)
    if best.frequencies:  # a cycle can hide a trend from the first search
        costs |= {other: cost(other) for other in (best._replace(degree=degree) for degree in [0, *degrees])}
    best = next(drift for drift in sorted(costs, key=costs.__getitem__) if _is_shared(drift, sample))

    if forced:
        best = best._replace(degree=max(best.degree, 1))
    elif costs[best] > costs[Drift()] - THRESHOLD:
        return Drift(), Decision(False, "No run offset, trend or cycle improves the nodes' own forecasts.")
    elif joint_cost(best) > joint_cost(Drift()):
        return Drift(), Decision(
            False, "What looks like an offset, trend or cycle is explained by other nodes."
        )
    return best, Decision(True, f"Removed {best.describe()}.")


def _is_shared(drift: Drift, sample: Sequence[np.ndarray]) -> bool:
    """Whether the nodes share one course. Under noise, a curve per node and run would fit the signal."""
    if drift.parameters <= 1 or len(sample) < FEWEST_RUNS_TO_COMPARE:
        return True
    curves = np.nan_to_num(np.concatenate([Drift(0).remove(run) - drift.remove(run) for run in sample]))
    curves = curves.reshape(len(curves), -1)
    energy = np.linalg.svd(curves / (np.linalg.norm(curves, axis=0) + 1e-300), compute_uv=False) ** 2
    common = min(1 + 2 * len(drift.frequencies), max(1, len(energy) // 3))
    return bool(energy[:common].sum() > SHARED * energy.sum())


def _own_residual(series: np.ndarray, weights: np.ndarray, lags: int) -> np.ndarray:
    """Each column's residual variance, given its own past."""
    columns = np.ascontiguousarray(series.reshape(len(series), -1).T)
    columns[np.isnan(columns)] = 0
    shares, covariance = weights / weights.sum(), np.empty((len(columns), lags + 1, lags + 1))
    batch, root = max(1, CELLS_PER_BATCH // len(series)), np.sqrt(shares)
    for start in range(0, len(columns), batch):
        windows = sliding_window_view(columns[start : start + batch], len(weights), axis=1).copy()
        windows -= (windows @ shares)[..., None]
        windows *= root
        covariance[start : start + batch] = np.vecdot(windows[:, :, None], windows[:, None])
    ridge = RIDGE * covariance[:, -1:, -1:] + 1e-30
    return np.linalg.cholesky(covariance + ridge * np.eye(lags + 1))[:, -1, -1] ** 2


def _joint_cost(chunk: np.ndarray, design: Design, lags: int, floor: np.ndarray, count: float) -> float:
    """Minus twice the log likelihood of a sparse model of standardised frames, plus its size penalty."""
    weighting = design.weighting._replace(unit=design.weighting.unit / design.scale)
    rows = SampleRows(
        Design(lags, 0 * design.origin, 0 * design.scale + 1, weighting, design.products), chunk
    )
    model = select(rows, ~np.eye(rows.nodes, dtype=bool))
    residual = rows.values @ model.loadings(rows) * rows.norms[rows.targets]
    # The full covariance, so that a chance pattern in a common factor counts once and not once per node.
    covariance = residual.T @ residual / rows.count + np.diag(floor)
    covariance[np.diag_indices_from(covariance)] *= 1 + len(floor) / rows.count
    return count * np.linalg.slogdet(covariance)[1] + 2 * np.log(rows.width) * (model.columns >= 0).sum()


def _strongest_cycle(runs: Sequence[np.ndarray], design: Design) -> float | None:
    """The frequency at which the columns' spectra together stand highest above a first-order background."""
    length = max(map(len, runs))
    series = np.zeros((length, len(runs), design.origin.size))
    for place, run in enumerate(runs):
        series[: len(run), place] = np.nan_to_num(run / design.scale).reshape(len(run), -1)
    memory = (series[1:] * series[:-1]).sum(axis=(0, 1)) / ((series**2).sum(axis=(0, 1)) + 1e-300)
    white = series[1:] - memory * series[:-1]
    white = (white / (np.linalg.norm(white, axis=(0, 1)) + 1e-300)).reshape(length - 1, -1)

    power = (np.abs(np.fft.rfft(white, 2 * length, axis=0)) ** 2).mean(axis=1)
    peak = 4 + int(power[4:].argmax())  # at least two periods per run
    beside = power[peak + 3 : peak + 10] if peak + 10 <= len(power) else power[peak - 9 : peak - 2]
    if power[peak] < PROMINENCE * np.median(beside):  # slow wandering has a slope there, not a line
        return None

    from scipy.optimize import minimize_scalar

    def unexplained(bins: float) -> float:
        phase = np.pi * bins / length * np.arange(length - 1)
        basis = np.linalg.qr(np.stack([np.ones_like(phase), np.cos(phase), np.sin(phase)], axis=1))[0]
        return -float(np.sum((basis.T @ white) ** 2))

    found = minimize_scalar(lambda shift: unexplained(peak + shift), bounds=(-1, 1), options={"xatol": 1e-7})
    return float(peak + found.x) / (2 * length)
