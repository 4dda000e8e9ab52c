"""The one chain of repairs, in order: made-up and wild values out, drift out, missing values in."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from sidec_jax.cleaning.drift import Drift, find_drift
from sidec_jax.cleaning.imputation import fit_imputer, holding_imputer
from sidec_jax.cleaning.interpolated import reopen_gaps
from sidec_jax.cleaning.nodes import census
from sidec_jax.cleaning.spikes import taming
from sidec_jax.cleaning.uneven import equal_steps
from sidec_jax.data.runs import derive, in_pieces
from sidec_jax.data.trajectories import Trajectories
from sidec_jax.host.decisions import Decision
from sidec_jax.host.errors import some
from sidec_jax.stats.lagged import require_rows
from sidec_jax.stats.sampling import end_to_end, sample_runs

# Below this share of incomplete frames, dropping the rows they touch is exact and costs little.
FEW_INCOMPLETE = 0.01


@dataclass(frozen=True)
class Repairs:
    """Which repairs a method wants.

    Attributes:
        interpolated: Stretches that were filled with straight lines become gaps.
        wild: Isolated values far beyond all others become missing.
        drift: Offsets, trends and cycles are removed: always, or with ``None`` where that helps.
        missing: Missing values are replaced by forecasts.
        uneven: The steps of an uneven design become runs of two frames, all one step apart.
    """

    interpolated: bool = False
    wild: bool = False
    drift: bool | None = False
    missing: bool = False
    uneven: bool = False


class Repaired(NamedTuple):
    """What the repairs leave for a method's tests to allow for.

    Attributes:
        observed: The share of each node's values that were measured, not imputed.
        fitted: How many offset, trend and cycle parameters were fitted to each series; at least 1.
        decisions: What was found, for each repair that looked.
        drift: What was removed from each run.
        measured: The runs before any value was imputed, if one was.
        paired: Whether an uneven design was turned into pairs of frames.
        origins: ``(2, run)``: if very long runs were cut, the given run and frame that each piece starts at.
    """

    observed: np.ndarray
    fitted: int
    decisions: dict[str, Decision]
    drift: Drift = Drift()
    measured: Sequence[np.ndarray] | None = None
    paired: bool = False
    origins: np.ndarray | None = None

    def by_piece(self, of_runs: np.ndarray) -> np.ndarray:
        return of_runs if self.origins is None else of_runs[self.origins[0]]


def repair(data: Trajectories, wanted: Repairs) -> tuple[Trajectories, Repaired]:
    """The repaired data, whose ``problems`` say what was done."""
    data, paired = _evened(data, wanted.uneven), wanted.uneven and data.times is not None
    if wanted == Repairs():
        return data, Repaired(np.ones(data.nodes), 1, {})
    (runs, origins), problems, names = in_pieces(data.runs), list(data.problems), np.array(data.names, object)
    decisions = {}
    if wanted.interpolated:
        runs, reopened = reopen_gaps(runs)
        if reopened:
            problems.append(f"{reopened} frames look interpolated in every node, and were treated as gaps.")
    counts, sample = census(runs), sample_runs(runs)

    if wanted.wild:
        before = counts
        if tamed := taming(runs, sample):
            runs, sample = derive(runs, tamed), list(map(tamed, sample))
            counts = census(runs)
        wild = before.observed - counts.observed
        decisions["despike"] = Decision(
            bool(wild.any()), f"{wild.sum()} isolated values are far beyond all others."
        )
        if wild.any():
            problems.append(
                f"{wild.sum()} wild values were treated as missing, in {some(names[wild > 0], most=50)}."
            )

    impute = wanted.missing and counts.complete_frames < (1 - FEW_INCOMPLETE) * counts.frames
    drift = Drift()
    if wanted.drift is not False:
        filled = list(map(holding_imputer(sample).fill, sample)) if impute else sample
        require_rows(end_to_end(filled), 1)
        drift, decisions["detrend"] = find_drift(filled, forced=bool(wanted.drift))
        if drift.parameters:
            runs, sample = derive(runs, drift.remove), list(map(drift.remove, sample))
            problems.append(decisions["detrend"].reason)

    observed, measured = counts.observed / counts.frames, runs if impute else None
    if impute:
        runs = derive(runs, fit_imputer(sample).fill)
        absent = counts.frames * len(observed) - counts.observed.sum()
        problems.append(
            f"{absent:,} values are missing, most of all in {names[observed.argmin()]!r} "
            f"({100 * (1 - observed.min()):.2g}% of its frames). They were replaced by forecasts."
        )
    elif lost := counts.frames - counts.complete_frames:
        problems.append(f"{lost} frames are incomplete; the rows that need them were left out.")
    if (observed < 0.5).any():
        problems.append(
            f"Mostly missing, so their edges are uncertain: {some(names[observed < 0.5], most=50)}."
        )
    found = Repaired(
        observed if impute else np.ones(data.nodes),
        max(1, drift.parameters * len(runs)),
        decisions,
        drift,
        measured,
        paired,
        origins,
    )
    return replace(data, runs=runs, problems=tuple(problems)), found


def _evened(data: Trajectories, wanted: bool) -> Trajectories:
    if data.times is None:
        return data
    if not wanted:
        problem = "The lengths of the steps are not used here, so a lag counts samples and not time."
        return replace(data, problems=(*data.problems, problem))
    runs, step = equal_steps(data.runs, data.times)
    problem = f"Each step's change was rescaled by its real length, to a common step of {step:.4g}."
    return replace(data, runs=runs, times=None, step=step, problems=(*data.problems, problem))
