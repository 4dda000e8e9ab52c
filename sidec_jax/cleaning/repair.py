"""The repairs in order: made-up and wild values out, drift out, missing values in."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sidec_jax.auto.plan import BY_USER, Choices, Decision
from sidec_jax.auto.planner import require_rows
from sidec_jax.auto.sample import end_to_end, sample_runs
from sidec_jax.cleaning.drift import Drift, find_drift
from sidec_jax.cleaning.imputation import fit_imputer, holding_imputer
from sidec_jax.cleaning.interpolated import reopen_gaps
from sidec_jax.cleaning.nodes import census
from sidec_jax.cleaning.spikes import taming
from sidec_jax.data.runs import derive
from sidec_jax.data.trajectories import Trajectories
from sidec_jax.errors import some

# Below this share of incomplete frames, dropping the rows they touch is exact and costs little.
FEW_INCOMPLETE = 0.01


class Repaired(NamedTuple):
    """The data to analyse, ``Plan.observed`` and ``Plan.fitted`` for it, and what was decided."""

    data: Trajectories
    observed: np.ndarray
    fitted: int
    decisions: dict[str, Decision]


def despiked(data: Trajectories) -> Trajectories:
    """Only the wild values out, for a method that makes no other repair."""
    if not (tamed := taming(data.runs, sample_runs(data.runs))):
        return data
    runs = derive(data.runs, tamed)
    wild = census(data.runs).observed - census(runs).observed
    return replace(data, runs=runs, problems=(*data.problems, *_wild_values(wild, data)))


def _wild_values(counts: np.ndarray, data: Trajectories) -> list[str]:
    names = some(np.array(data.names, object)[counts > 0], most=50)
    return [f"{counts.sum()} wild values were treated as missing, in {names}."] * bool(counts.any())


def repair(data: Trajectories, choices: Choices) -> Repaired:
    runs, problems, names = data.runs, list(data.problems), np.array(data.names, object)
    if choices.despike is not False:
        runs, reopened = reopen_gaps(runs)
        if reopened:
            problems.append(f"{reopened} frames look interpolated in every node, and were treated as gaps.")
    counts, sample = census(runs), sample_runs(runs)
    despike = Decision(False, BY_USER)
    if choices.despike is not False:
        before = counts
        if tamed := taming(runs, sample):
            runs, sample = derive(runs, tamed), list(map(tamed, sample))
            counts = census(runs)
        wild = before.observed - counts.observed
        despike = Decision(bool(wild.any()), f"{wild.sum()} isolated values are far beyond all others.")
        problems += _wild_values(wild, data)

    impute = counts.complete_frames < (1 - FEW_INCOMPLETE) * counts.frames
    drift, detrend = Drift(), Decision(False, BY_USER)
    if choices.detrend is not False:
        filled = list(map(holding_imputer(sample).fill, sample)) if impute else sample
        require_rows(end_to_end(filled), 1)
        drift, detrend = find_drift(filled, forced=bool(choices.detrend))
        if drift.parameters:
            runs, sample = derive(runs, drift.remove), list(map(drift.remove, sample))
            problems.append(detrend.reason)

    observed = counts.observed / counts.frames
    if impute:
        runs = derive(runs, fit_imputer(sample).fill)
        problems.append(
            f"{1 - observed.mean():.1%} of the values are missing, and were replaced by forecasts."
        )
    elif lost := counts.frames - counts.complete_frames:
        problems.append(f"{lost} frames are incomplete; the rows that need them were left out.")
    if (observed < 0.5).any():
        problems.append(
            f"Mostly missing, so their edges are uncertain: {some(names[observed < 0.5], most=50)}."
        )
    return Repaired(
        replace(data, runs=runs, problems=tuple(problems)),
        observed if impute else np.ones(data.nodes),
        max(1, drift.parameters * len(runs)),
        {"despike": despike, "detrend": detrend},
    )
