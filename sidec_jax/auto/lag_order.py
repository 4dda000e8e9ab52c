"""How many past frames a row should hold."""

from dataclasses import replace

import numpy as np

from sidec_jax.auto.plan import Decision, Design
from sidec_jax.auto.rows import row_weights
from sidec_jax.auto.sample import Rows
from sidec_jax.auto.selection import fit, select

MOST_LAGS = 8
MOST_COLUMNS = 4096
ROWS_PER_LAG = 60
SEARCH_PRODUCTS = 2e11
FALSE_LAG_RATE = 0.01
# A lag that every node pays for must remove this share of the residual variance.
LEAST_GAIN = 0.005


def affordable_lags(design: Design, chunk: np.ndarray) -> int:
    """The most lags that the memory budget allows, with enough rows, and most of them unbroken by gaps."""
    weight = row_weights(design.weighting, chunk, 1).sum()
    features = design.origin.shape[1]
    most = int(min(MOST_LAGS, MOST_COLUMNS // design.origin.size, weight // (ROWS_PER_LAG * features)))
    while most > 1 and row_weights(design.weighting, chunk, most).sum() < 0.7 * weight:
        most -= 1
    return max(most, 1)


def choose_lags(design: Design, chunk: np.ndarray, terms: np.ndarray, allowed: np.ndarray) -> Decision:
    """The longest delay at which a clear edge peaks, or the memory that the nodes' own pasts need."""
    most = affordable_lags(design, chunk)
    if most == 1:
        return Decision(1, "The rows, the gaps or the memory budget leave room for no more.")
    frames = int(SEARCH_PRODUCTS / (design.origin.size * (most + 1)) ** 2)
    rows = Rows(replace(design, lags=most), chunk[:, :frames], terms)
    columns, statistics = select(rows, allowed).selected(rows)

    source = columns // rows.block
    peak = statistics >= ((source[:, :, None] == source[:, None]) * statistics[:, None]).max(
        axis=2, initial=0
    )
    clear = statistics > 2 * np.log(rows.width * len(rows.targets) / FALSE_LAG_RATE)
    cross = int(np.max(columns[peak & clear] % rows.block // rows.features + 1, initial=1))

    def criterion(lags: int) -> float:
        residual = fit(rows, np.hstack([rows.own_columns(lags), columns])).residual
        return np.log(residual).mean() + lags * max(
            rows.features * np.log(rows.count) / rows.count, LEAST_GAIN
        )

    own = min(range(1, most + 1), key=criterion)
    reason = (
        f"Of lags 1 to {most}, clear edges peak at up to {cross}, and a node's own past helps up to {own}."
    )
    return Decision(max(cross, own), reason)
