"""Which way a same-step link more likely runs, from the shape of the residuals' distribution.

If y = b x + e with x and e independent and not Gaussian, then x and e together are further from Gaussian
than y and the reverse regression's residual are. The difference in negentropy is a log-likelihood ratio
(Hyvarinen and Smith, 2013). It moves only the ranking: such an edge is still reported as undirected.
"""

import numpy as np

from sidec_jax.stats.regression import Model, SampleRows

LINKS_PER_NODE = 4
MOST_CELLS = 2**22
CELLS_PER_BATCH = 2**15
# The usual two-term approximation of negentropy: a log cosh term for tails, and an odd term for skew.
TAIL_WEIGHT, GAUSSIAN_LOG_COSH, SKEW_WEIGHT = 79.047, 0.37457, 7.4129


def orient(rows: SampleRows, model: Model) -> np.ndarray:
    """Antisymmetric log odds, ``[source, target]``; zero but for the clearest links of scalar nodes."""
    odds = np.zeros((rows.nodes, rows.nodes))
    if rows.features > 1:
        return odds
    residual = _standardised(rows.values @ model.loadings(rows))
    correlation = residual.T @ residual / len(residual)
    first, second = np.nonzero(np.triu(correlation**2 * len(residual) > 4, 1))
    strongest = np.argsort(-np.abs(correlation[first, second]), kind="stable")[: LINKS_PER_NODE * rows.nodes]
    first, second = first[strongest], second[strongest]
    series = np.ascontiguousarray(residual[: MOST_CELLS // max(1, len(first))].T)
    series -= series.mean(axis=1, keepdims=True)
    alone = _negentropy(series)

    def fit(cause: np.ndarray, effect: np.ndarray) -> np.ndarray:
        return alone[cause] + _negentropy(series[effect] - correlation[cause, effect, None] * series[cause])

    batch = max(1, CELLS_PER_BATCH // series.shape[1])
    for start in range(0, len(first), batch):
        one, other = first[start : start + batch], second[start : start + batch]
        odds[one, other] = series.shape[1] * (fit(one, other) - fit(other, one))
    return odds - odds.T


def _standardised(values: np.ndarray) -> np.ndarray:
    values = values - values.mean(axis=0)
    return values / np.maximum(values.std(axis=0), 1e-12)


def _negentropy(centred: np.ndarray) -> np.ndarray:
    """Of each row."""
    count = centred.shape[1]
    unit = centred / np.maximum(np.sqrt(np.vecdot(centred, centred) / count), 1e-12)[:, None]
    tails = np.log(np.cosh(unit.clip(-50, 50))).mean(axis=1) - GAUSSIAN_LOG_COSH
    return TAIL_WEIGHT * tails**2 + SKEW_WEIGHT * (np.vecdot(unit, np.exp(-0.5 * unit**2)) / count) ** 2
