"""How many past frames a row should hold."""

from dataclasses import replace

import numpy as np

from sidec_jax.host.decisions import Decision
from sidec_jax.stats.design import Design
from sidec_jax.stats.regression import Model, SampleRows, fit
from sidec_jax.stats.selection import select
from sidec_jax.stats.weighting import affordable_lags

SEARCH_PRODUCTS = 2e11
# A dearer search than this is made only if a cheap look finds a reason for it.
CHEAP_PRODUCTS = 2e9
FALSE_LAG_RATE = 0.01
# A lag that every node pays for must remove this share of the residual variance.
LEAST_GAIN = 0.005


def choose_lags(design: Design, chunk: np.ndarray, terms: np.ndarray, allowed: np.ndarray) -> Decision:
    """The longest delay at which a clear edge peaks, or the memory that the nodes' own pasts need."""
    most = affordable_lags(design, chunk)
    if most == 1:
        return Decision(1, "The rows, the gaps or the memory budget leave room for no more.")
    products = (design.origin.size * (most + 1)) ** 2
    chunk = chunk[:, : int(SEARCH_PRODUCTS / products)]
    if most > 2 and products * chunk.shape[1] > CHEAP_PRODUCTS:
        rows = SampleRows(replace(design, lags=2), chunk, terms)
        model = select(rows, allowed)
        if _needed_lags(rows, model) == (1, 1) and not _echoes(rows, model, most):
            return Decision(1, f"A second lag adds nothing, and no residual follows a lag up to {most}.")
    rows = SampleRows(replace(design, lags=most), chunk, terms)
    cross, own = _needed_lags(rows, select(rows, allowed))
    reason = (
        f"Of lags 1 to {most}, clear edges peak at up to {cross}, and a node's own past helps up to {own}."
    )
    return Decision(max(cross, own), reason)


def _needed_lags(rows: SampleRows, model: Model) -> tuple[int, int]:
    """For the edges, and for the nodes' own pasts."""
    columns, statistics = model.selected(rows)
    source = columns // rows.block
    peak = statistics >= ((source[:, :, None] == source[:, None]) * statistics[:, None]).max(
        axis=2, initial=0
    )
    clear = statistics > _clear(rows)
    cross = int(np.max(columns[peak & clear] % rows.block // rows.features + 1, initial=1))

    def criterion(lags: int) -> float:
        residual = fit(rows, np.hstack([rows.own_columns(lags), columns])).residual
        return np.log(residual).mean() + lags * _lag_cost(rows)

    return cross, min(range(1, rows.design.lags + 1), key=criterion)


def _echoes(rows: SampleRows, model: Model, most: int) -> bool:
    """Whether the residuals follow any column, or on average their own past, at a lag beyond the model's.

    A persistent source would have shown at lag 2 already, so plain correlations are enough here.
    """
    residual, latest = np.zeros((2, rows.frames[-1] + 1, len(rows.targets)), np.float32)
    residual[rows.frames] = rows.values @ model.loadings(rows) / np.sqrt(model.residual)
    latest[rows.frames] = rows.values[:, rows.latest_columns]
    for shift in range(rows.design.lags, most):
        own = np.einsum("tc,tc->c", residual[shift:], residual[:-shift])
        strongest = np.abs(latest[:-shift].T @ residual[shift:]).max()
        if rows.count * strongest**2 > _clear(rows) or np.mean(own**2) > _lag_cost(rows) / 2:
            return True
    return False


def _clear(rows: SampleRows) -> float:
    return 2 * np.log(rows.width * len(rows.targets) / FALSE_LAG_RATE)


def _lag_cost(rows: SampleRows) -> float:
    return max(rows.features * np.log(rows.count) / rows.count, LEAST_GAIN)
