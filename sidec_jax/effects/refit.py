"""Every target's equation on a graph's edges, and what those say of each edge."""

from typing import NamedTuple

import numpy as np

from sidec_jax.effects.changes import Change, clearest_change
from sidec_jax.effects.equations import Equation, Window, choose_windows, fit_equation, gram_of, lag_ranges
from sidec_jax.effects.series import Series
from sidec_jax.stats.moments import positive_or_one

HELD_OUT = 0.2
# Up to this many pairs times rows, any pair may be found to change; beyond, only the edges.
MOST_FOR_ALL_PAIRS = 10**7


class Refit(NamedTuple):
    """In the data's units, with the first six as in ``LinearModel``. Matrices are zero off the edges.

    Attributes:
        effects: ``[source, target]``: the sum of the lags' slopes.
        errors: Its standard error.
        delays: The lag at which the target's direct response peaks.
        changes: By target.
    """

    terms: np.ndarray
    slopes: np.ndarray
    root: np.ndarray
    constants: np.ndarray
    gains: np.ndarray
    effects: np.ndarray
    errors: np.ndarray
    delays: np.ndarray
    changes: dict[int, Change]


def without_cycles(edges: np.ndarray, anchors: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The anchors, with the least sure edge of each cycle within one step moved to the next."""
    anchors, same_step = anchors.copy(), np.argwhere(edges & (anchors == 0))
    reaches = np.eye(len(edges), dtype=bool)
    for source, target in same_step[np.argsort(-scores[tuple(same_step.T)], kind="stable")]:
        if reaches[target, source]:
            anchors[source, target] = 1
        else:
            reaches[reaches[:, source]] |= reaches[target]
    return anchors


def windows_of(
    series: Series, target: int, edges: np.ndarray, anchors: np.ndarray, lags: int, fixed: bool
) -> list[Window]:
    """If the lags are ``fixed``, every source has all of them."""
    of_sources = {int(source): int(anchors[source, target]) for source in np.flatnonzero(edges[:, target])}
    if fixed:
        return [
            Window(node, min(anchor, 1), lags, anchor) for node, anchor in ({target: 1} | of_sources).items()
        ]
    return choose_windows(series, lag_ranges(series, target, of_sources, lags))


def refit(
    series: Series, edges: np.ndarray, anchors: np.ndarray, allowed: np.ndarray, lags: int, fixed: bool
) -> Refit:
    nodes, scale = len(edges), series.scale
    effects, errors, delays = np.zeros((3, nodes, nodes))
    terms, slopes, roots, constants, changes, count = [], [], [], np.zeros(nodes), {}, 0
    complete = np.flatnonzero(series.past >= 1)
    split = complete[int((1 - HELD_OUT) * len(complete))]
    misses, own_misses = np.full((2, nodes, len(series.past) - split), np.nan)
    same_step: list[tuple[int, int, float]] = []
    tested = allowed if allowed.size * len(complete) <= MOST_FOR_ALL_PAIRS and series.whole else edges
    for target in range(nodes):
        equation = fit_equation(series, windows_of(series, target, edges, anchors, lags, fixed))
        units = scale[target] / scale[equation.nodes]
        terms.append([equation.nodes, np.full_like(equation.nodes, target), equation.lags])
        slopes.append(equation.slopes * units)
        entries = np.nonzero(equation.root)
        roots.append([entries[0] + count, entries[1] + count, (units[:, None] * equation.root)[entries]])
        constants[target] = (
            series.centre[target]
            + scale[target] * equation.constant
            - slopes[-1] @ series.centre[equation.nodes]
        )
        count += len(units)
        for source in np.flatnonzero(edges[:, target]):
            own = equation.nodes == source
            effects[source, target] = slopes[-1][own].sum()
            errors[source, target] = np.linalg.norm((units * own) @ equation.root)
            delays[source, target] = _peak(equation, own)

        sources = np.flatnonzero(tested[:, target])
        at = np.where(edges[sources, target], delays[sources, target], 1).astype(int)
        if (change := clearest_change(series, equation, sources, at)) is not None:
            unit = scale[target] / scale[change.source]
            changes[target] = change._replace(before=change.before * unit, after=change.after * unit)
        if edges[:, target].any() or edges[target].any():
            early, misses[target] = _held_out(series, equation, split)
            same_step += [
                (source, target, early[place])
                for place, source in enumerate(equation.nodes)
                if not equation.lags[place]
            ]
        if edges[:, target].any():
            alone = fit_equation(
                series, [Window(target, 1, max(lags, equation.lags[equation.nodes == target].max()), 1)]
            )
            own_misses[target] = _held_out(series, alone, split)[1]
    gains = _skill(misses, own_misses, same_step)
    return Refit(
        np.hstack(terms),
        np.hstack(slopes),
        np.hstack(roots),
        constants,
        gains,
        effects,
        errors,
        delays,
        changes,
    )


def _peak(equation: Equation, own: np.ndarray) -> int:
    """Within the source's window. The target's own memory smooths a profile whose slopes alternate."""
    memory, response = equation.slopes[equation.nodes == equation.nodes[0]], equation.slopes[own].copy()
    for lag in range(1, len(response)):
        response[lag] += response[lag - 1 :: -1][: len(memory)] @ memory[:lag]
    return int(equation.lags[own][np.argmax(response * np.sign(equation.slopes[own].sum()))])


def _held_out(series: Series, equation: Equation, split: int) -> tuple[np.ndarray, np.ndarray]:
    """The slopes of the rows before ``split``, and their errors at each frame from there on."""
    cut, misses = np.searchsorted(equation.rows, split), np.full(len(series.past) - split, np.nan)
    design = np.vstack([equation.design, np.sqrt(series.weights[equation.rows])])
    slopes = np.linalg.solve(gram_of(design[:, :cut]), design[:, :cut] @ equation.aim[:cut])
    misses[equation.rows[cut:] - split] = equation.aim[cut:] - slopes @ design[:, cut:]
    return slopes, misses


def _skill(misses: np.ndarray, own_misses: np.ndarray, same_step: list[tuple[int, int, float]]) -> np.ndarray:
    """A forecast does not know a source's present, so that source's own error carries over."""
    carried = misses
    for _ in same_step:
        before, carried = carried, misses.copy()
        for source, target, slope in same_step:
            carried[target] += slope * before[source]
        if np.array_equal(before, carried, equal_nan=True):
            break
    both = ~np.isnan(carried + own_misses)
    own = np.sum(own_misses**2, axis=1, where=both)
    return np.where(own > 0, 1 - np.sum(carried**2, axis=1, where=both) / positive_or_one(own), 0)
