"""On the host: from trajectories to a model. It is told no physics, and reads no label."""

from dataclasses import replace

import jax
import numpy as np

from sidec_jax.data.runs import unbroken_stretches
from sidec_jax.data.trajectories import Trajectories
from sidec_jax.host.errors import InputError
from sidec_jax.pair_law import spline
from sidec_jax.pair_law.choosing import FITTED, Trial, choose_law, choose_types, couplings_of, halves
from sidec_jax.pair_law.edge_types import Types
from sidec_jax.pair_law.fit import Law
from sidec_jax.pair_law.forms import Form, candidate_forms
from sidec_jax.pair_law.kinematics import fit_motion
from sidec_jax.pair_law.model import PairLawModel
from sidec_jax.pair_law.motion import Motion
from sidec_jax.pair_law.windows import LONGEST, check_pairs, cut
from sidec_jax.terminal import Report

MOST_FEATURES, FEWEST_WINDOWS, FEWEST_FRAMES = 8, 8, 12
MOST_FOR_WALLS, ROWS_PER_UNKNOWN = 2_000_000, 3
# A level below this share of the strongest is no edge.
NEGLIGIBLE = 0.1


def train(
    data: Trajectories, types: int | None, form: Form | None, report: Report
) -> tuple[PairLawModel | None, Trial]:
    """The model, or ``None`` if no law beats its placebo with a few types; and how the best one did."""
    check_pairs(data)
    if form is None and data.features > MOST_FEATURES:
        raise InputError(
            f"pair-law tries the forms of up to {MOST_FEATURES} features, and the data has {data.features}. "
            "Leave some out, or give the form."
        )
    stretches = np.concatenate([np.diff(unbroken_stretches(run)).ravel() for run in data.runs])
    frames = int(
        min(
            max(LONGEST, ROWS_PER_UNKNOWN * data.nodes),
            stretches.max(initial=0),
            stretches[stretches >= FEWEST_FRAMES].sum() // FEWEST_WINDOWS,
        )
    )
    if frames < FEWEST_FRAMES:
        raise InputError(
            f"Too little data: pair-law needs {FEWEST_WINDOWS} stretches of {FEWEST_FRAMES} frames "
            "without a missing value, and works best with a hundred of 50."
        )
    kept = np.linspace(
        0, len(data.runs) - 1, min(len(data.runs), max(2 * FITTED, MOST_FOR_WALLS // (frames * data.nodes)))
    )
    windows, _ = cut([data.runs[int(place)] for place in kept], frames)
    forms = candidate_forms(windows.values) if form is None else [form.as_arrays()]
    if not forms:
        raise InputError("No feature changes in time, so there is no law to find.")
    # With fewer rows, a robust fit can pass through enough of them exactly to seem right.
    forms = [form for form in forms if len(form.space) * frames >= ROWS_PER_UNKNOWN * data.nodes]
    if not forms:
        raise InputError(
            f"Too little data: {data.nodes} nodes need {ROWS_PER_UNKNOWN * data.nodes} frames in a row, "
            f"or that over the number of dimensions, and there are {frames}."
        )
    best = choose_law(forms, windows, report)
    if not best.convincing:
        return None, best

    report("Finding the types", None)
    fitted, _ = halves(windows, FITTED)
    couplings = couplings_of(best.law, fitted)
    law, found = _tidied(jax.device_get(best.law), choose_types(couplings, types))
    model = PairLawModel(law, found, Motion(*[None] * 4), frames, data.feature_names, data.step)
    bonds = model.bonds(fitted, np.arange(len(fitted.lengths)))
    # Where all nodes move alike, free couplings can explain any of them under a wrong law. Types cannot.
    typed = np.abs(bonds.gains[..., None] * bonds.levels.swapaxes(1, 2))
    errors = np.sqrt(np.diagonal(couplings.covariance, axis1=-2, axis2=-1))
    if (
        types is None
        and np.median(np.abs(np.abs(couplings.mean) - typed) - 2 * errors)
        > NEGLIGIBLE * np.abs(found.levels).max()
    ):
        return None, best
    return replace(model, motion=fit_motion(law, bonds, fitted, windows)), best


def _tidied(law: Law, types: Types) -> tuple[Law, Types]:
    """A positive coupling attracts at most distances. The types are in order of level, after any null one."""
    sign = 1 if np.median(law.shape[spline.KNOTS // 2 :]) >= 0 else -1
    levels, weakest = sign * np.array(types.levels), np.abs(types.levels).argmin()
    levels[weakest] *= abs(levels[weakest]) > NEGLIGIBLE * np.abs(levels).max()
    order = np.lexsort([-levels, levels != 0])
    tidy = types._replace(levels=levels[order] + 0.0, table=types.table[np.ix_(order, order)])
    return law._replace(shape=sign * law.shape), tidy
