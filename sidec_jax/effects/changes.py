"""Whether a target's equation holds through time: where and when it most clearly breaks."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from sidec_jax.effects.equations import Equation, gram_of
from sidec_jax.effects.series import Series

# A change must leave this share of the rows on either side, and this many.
MARGIN, FEWEST_ROWS = 0.1, 30
CUTS = 200
# The best of all moments is as extreme as the best of about this many independent ones (Andrews, 1993).
MOMENTS = 40


class Change(NamedTuple):
    """``before`` and ``after`` are the edge's effects in standardised units. p allows for the search."""

    source: int
    frame: int
    before: float
    after: float
    p: float


def clearest_change(
    series: Series, equation: Equation, sources: np.ndarray, lags: np.ndarray
) -> Change | None:
    """Cumulative sums find the candidate, and a regression tests it. Runs count time from their starts."""
    order = np.argsort(series.frame[equation.rows], kind="stable")
    frames, margin = series.frame[equation.rows][order], max(FEWEST_ROWS, int(MARGIN * len(order)))
    if len(order) < 2 * margin + 4 * len(equation.slopes) or not len(sources):
        return None
    cuts = np.unique(
        np.searchsorted(frames, frames[np.linspace(margin, len(order) - margin, CUTS).astype(int)])
    )
    if not len(cuts := cuts[cuts >= margin]):
        return None
    root = np.sqrt(series.weights[equation.rows])
    candidates = series.columns(equation.rows[order], sources, lags)
    candidates = (candidates - (candidates @ root[order] ** 2 / (root @ root))[:, None]) * root[order]

    def summed(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        sums = np.add.reduceat(values, np.append(0, cuts), axis=1).cumsum(axis=1)
        return sums[:, :-1], sums[:, -1:]

    scores = candidates * equation.residuals[order]
    (early, total), (spread, whole), (energy, all_energy) = map(summed, (scores, scores**2, candidates**2))
    share = energy / (all_energy + 1e-300)
    z = (early - share * total) ** 2 / ((1 - share) ** 2 * spread + share**2 * (whole - spread) + 1e-300)
    best, cut = np.unravel_index(z.argmax(), z.shape)
    source, frame = int(sources[best]), int(frames[cuts[cut]])
    if z.max() < 2 * np.log(len(sources)) + 4:  # less than chance gives, so the regression is spared
        return Change(source, frame, 0, 0, 1)

    # A shift in the target's level or in its own memory must not pass for a change of the edge.
    later, read = series.frame[equation.rows] >= frame, equation.nodes == source
    candidate = candidates[best][np.argsort(order)]
    missing = candidate[None][: int(not read.any())]
    design = np.vstack(
        [equation.design, missing, root, later * root, later * equation.design[0], later * candidate]
    )
    shares = np.linalg.solve(gram_of(design), design)
    slopes, leverage = shares @ equation.aim, np.minimum(np.sum(shares * design, axis=0), 0.99)
    error = np.linalg.norm(shares[-1] * (equation.aim - slopes @ design) / (1 - leverage)) + 1e-9
    before = slopes[: len(read) + len(missing)][np.append(read, [True] * len(missing)).astype(bool)].sum()
    p = 2 * stdtr(min(later.sum(), (~later).sum()) - 2, -abs(slopes[-1]) / error)
    return Change(source, frame, before, before + slopes[-1], min(1.0, p * MOMENTS * len(sources)))
