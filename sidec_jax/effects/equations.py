"""One target's equation: its own past, and a window of lags for each of its sources."""

from typing import NamedTuple

import numpy as np

from sidec_jax.effects.series import Series
from sidec_jax.stats.linalg import RIDGE

LONGEST_DELAY, ROWS_PER_COLUMN = 128, 4


class Window(NamedTuple):
    """The lags of a node that an equation reads. The search keeps ``anchor`` among them."""

    node: int
    first: int
    last: int
    anchor: int


class Equation(NamedTuple):
    """Least squares on standardised values. The first window is the target's own.

    Attributes:
        nodes: Of each column, like ``lags`` and ``slopes``.
        design: ``(column, row)``, centred and weighted, like ``aim`` and ``residuals``.
        root: R with R R' the slopes' covariance, which allows for unequal noise.
    """

    rows: np.ndarray
    nodes: np.ndarray
    lags: np.ndarray
    design: np.ndarray
    aim: np.ndarray
    slopes: np.ndarray
    constant: float
    residuals: np.ndarray
    root: np.ndarray


def spelled_out(windows: list[Window]) -> tuple[np.ndarray, np.ndarray]:
    """The node and the lag of each column."""
    terms = [(each.node, lag) for each in windows for lag in range(each.first, each.last + 1)]
    nodes, lags = np.array(terms).T
    return nodes, lags


def _centred(series: Series, windows: list[Window]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows; the columns and then the target, centred and weighted; and their means."""
    (nodes, lags), target = spelled_out(windows), windows[0].node
    rows = series.rows(target, lags.max())
    table, weights = series.columns(rows, np.append(nodes, target), np.append(lags, 0)), series.weights[rows]
    means = table @ weights / (weights.sum() or 1)
    table -= means[:, None]
    table *= np.sqrt(weights)
    return rows, table, means


def gram_of(table: np.ndarray) -> np.ndarray:
    """With a ridge that only keeps collinear columns solvable."""
    gram = table @ table.T
    gram.flat[:: len(gram) + 1] *= 1 + RIDGE
    gram.flat[:: len(gram) + 1] += 1e-300
    return gram


def fit_equation(series: Series, windows: list[Window]) -> Equation:
    rows, table, means = _centred(series, windows)
    design, aim = table[:-1], table[-1]
    inverse = np.linalg.inv(gram_of(design))
    slopes = inverse @ (design @ aim)
    residuals = aim - slopes @ design
    shares = inverse @ (design * residuals) * np.sqrt(len(rows) / max(1, len(rows) - len(table)))
    root = np.linalg.cholesky(gram_of(shares))
    return Equation(
        rows, *spelled_out(windows), design, aim, slopes, means[-1] - means[:-1] @ slopes, residuals, root
    )


def choose_windows(series: Series, ranges: list[Window]) -> list[Window]:
    """Each window within its range, in turn, by the Bayesian information criterion.

    A source whose window ends where its range does gets a longer range, while the rows allow it.
    """
    windows = _search(series, ranges)
    wider = [
        whole._replace(last=min(2 * whole.last, LONGEST_DELAY))
        if place and chosen.last == whole.last > chosen.anchor
        else whole
        for place, (whole, chosen) in enumerate(zip(ranges, windows, strict=True))
    ]
    return choose_windows(series, wider) if wider != ranges and bearable(series, wider) else windows


def bearable(series: Series, ranges: list[Window]) -> bool:
    """Whether the longest lag costs under half of the rows, and enough are left."""
    target, lags = ranges[0].node, spelled_out(ranges)[1]
    rows = len(series.rows(target, lags.max()))
    return rows >= max(len(series.rows(target, 1)) / 2, ROWS_PER_COLUMN * len(lags) * series.subjects)


def _search(series: Series, ranges: list[Window]) -> list[Window]:
    if all(each.first == each.last for each in ranges):
        return ranges
    rows, table, _ = _centred(series, ranges)
    gram, (nodes, lags) = gram_of(table), spelled_out(ranges)
    windows = [ranges[0], *(each._replace(first=each.anchor, last=each.anchor) for each in ranges[1:])]
    used = (nodes == nodes[0]) | np.concatenate(
        [np.arange(each.first, each.last + 1) == each.anchor for each in ranges]
    )
    for place in [*range(1, len(ranges)), 0, *range(1, len(ranges) * (len(ranges) > 2))]:
        whole, own = ranges[place], nodes == ranges[place].node
        given, block = np.flatnonzero(used & ~own), np.append(np.flatnonzero(own), -1)
        across = gram[given[:, None], block]
        left = gram[block[:, None], block] - across.T @ np.linalg.solve(gram[given[:, None], given], across)
        left.flat[:: len(left) + 1] += RIDGE * gram[block, block]
        best = []
        for first in range(whole.anchor - whole.first + 1):
            # The last row of the factor holds what each further lag explains.
            explained = np.linalg.cholesky(left[first:, first:])[-1] ** 2
            costs = len(rows) * np.log(np.cumsum(explained[::-1])[-2::-1]) + series.subjects * np.log(
                len(rows) / series.subjects
            ) * np.arange(len(explained) - 1)
            shortest = whole.anchor - whole.first - first
            best.append(
                (costs[shortest:].min(), whole.first + first, whole.anchor + int(costs[shortest:].argmin()))
            )
        _, first, last = min(best)
        windows[place] = whole._replace(first=first, last=last)
        used[own] = (lags[own] >= first) & (lags[own] <= last)
    return windows


def lag_ranges(series: Series, target: int, anchors: dict[int, int], lags: int) -> list[Window]:
    """Around each source's anchor, as far as the rows allow. Only an anchor of 0 brings in the same step."""
    for spare in lags, lags // 2, 0:
        ranges = [Window(target, 1, max(spare, 1), 1)]
        ranges += [
            Window(source, min(anchor, max(1, anchor - 2 * spare)), anchor + spare, anchor)
            for source, anchor in anchors.items()
        ]
        if bearable(series, ranges):
            break
    return ranges
