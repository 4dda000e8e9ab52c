"""On the host: the choices that the data makes. Which form the law has, and how many types of edge."""

from collections.abc import Sequence
from typing import NamedTuple

import jax
import numpy as np

from sidec_jax.compiling import compiled
from sidec_jax.pair_law.edge_types import BEAM, Couplings, Types, assign_types
from sidec_jax.pair_law.fit import SOLVES, STEPS, Law, fit_law, solve_couplings
from sidec_jax.pair_law.forms import FLAT, Form
from sidec_jax.pair_law.scene import Windows
from sidec_jax.pair_law.windows import pool, take
from sidec_jax.terminal import Report

# How many nodes, over all windows, are fitted to screen every form, and then to fit the best few.
SCREENED, FITTED, FINALISTS = 80, 1000, 3
SCREENING_STEPS, SCREENING_SOLVES = 5, 3
SMOOTHING = 0.6
# A law must gain this much log likelihood per frame and node over its placebo, and this many standard errors.
LEAST_GAIN, LEAST_Z = 0.1, 3
MOST_TYPES, TYPE_ROUNDS = 4, 10
# One more type must gain this much log likelihood per coupling. A third that is rarer than this share mostly
# collects the pairs that the law fits badly.
LEAST_TYPE_GAIN, RAREST_TYPE = 0.03, 0.08

fit = compiled(fit_law, static_argnames="steps")
solve = compiled(solve_couplings, static_argnames="solves")
assign = compiled(assign_types, static_argnames=("beam", "searches"))


class Trial(NamedTuple):
    """A law, and what it gains over its placebo on held-out windows, with the standard error."""

    law: Law
    gain: float
    error: float

    @property
    def convincing(self) -> bool:
        return self.gain > max(LEAST_GAIN, LEAST_Z * self.error)


def halves(windows: Windows, targets: int) -> tuple[Windows, Windows]:
    """Windows to fit, and as many to hold out. They are spread evenly over the data."""
    count = min(len(windows.lengths) // 2, max(2, targets // windows.values.shape[2]))
    places = np.arange(2 * count) * len(windows.lengths) // (2 * count)
    return take(windows, places[::2]), take(windows, places[1::2])


def try_form(form: Form, fitted: Windows, held_out: Windows, steps: int, solves: int) -> Trial:
    """The placebo is the same model with sources from another window, so only real influence can beat it."""
    laws = [fit(form, fitted, steps, placebo) for placebo in (False, True)]
    real, sham = (solve(law, held_out, solves, bool(index)).evidence for index, law in enumerate(laws))
    gains = np.mean(np.asarray(real) - np.asarray(sham), axis=1) / held_out.lengths.mean()
    if not np.isfinite(gains).all():
        return Trial(laws[0], 0.0, np.inf)
    return Trial(laws[0], float(gains.mean()), float(gains.std(ddof=1) / np.sqrt(len(gains))))


def choose_law(forms: Sequence[Form], windows: Windows, report: Report) -> Trial:
    if len(forms) > FINALISTS:
        sample, gains = halves(windows, SCREENED), []
        for done, form in enumerate(forms):
            report("Trying forms of the law", done / len(forms))
            gains.append(try_form(form, *sample, SCREENING_STEPS, SCREENING_SOLVES).gain)
        forms = [forms[place] for place in np.argsort(gains)[: -FINALISTS - 1 : -1]]
    report("Fitting the law", None)
    trials = [try_form(form, *halves(windows, FITTED), STEPS, SOLVES) for form in forms]
    form = (best := max(trials, key=lambda trial: trial.gain)).law.form
    if best.convincing and form.order == 1 and form.geometry == FLAT and form.target[0] != form.space[0]:
        smoothed = try_form(
            form._replace(smoothing=np.asarray(SMOOTHING)), *halves(windows, FITTED), STEPS, SOLVES
        )
        return max(best, smoothed, key=lambda trial: trial.gain)
    return best


def couplings_of(law: Law, windows: Windows) -> Couplings:
    """Each window's own."""
    return pool(jax.device_get(solve(law, windows, SOLVES, False)), np.arange(len(windows.lengths)))


def choose_types(couplings: Couplings, count: int | None) -> Types:
    """As many as given, or else the fewest that more do not clearly beat."""
    if count is not None:
        return learn_types(couplings, count)[0]
    best, evidence = learn_types(couplings, 1)
    for more in range(2, MOST_TYPES + 1):
        types, reached = learn_types(couplings, more)
        if reached > evidence + LEAST_TYPE_GAIN and (
            more == 2 or types.table.sum(axis=0).min() > RAREST_TYPE
        ):
            best, evidence = types, reached
        elif more > 2:
            break
    return best


def learn_types(couplings: Couplings, count: int) -> tuple[Types, float]:
    """Expectation maximisation, from levels spread over the surer half of the couplings."""
    variances = np.diagonal(couplings.covariance, axis1=-2, axis2=-1)
    low, high = np.quantile(couplings.mean[variances <= np.median(variances)], [0.03, 0.97])
    levels = np.linspace(low, high, count) if count > 1 else np.array([max(low, high, key=abs)])
    types = Types(levels, np.full((count, count), count**-2.0), np.float64(0.1))
    for _ in range(TYPE_ROUNDS):
        typing = assign(types, couplings, beam_for(types, couplings, BEAM // 4), 1)
        types = typing.improved
    return jax.device_get(types), float(typing.evidence)


def beam_for(types: Types, couplings: Couplings, most: int = BEAM) -> int:
    """With room for every assignment, the search is exact."""
    return min(most, len(types.levels) ** couplings.mean.shape[-1])
