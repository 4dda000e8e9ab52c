"""A small nonlinear basis: the squares and products of latest values that each target clearly needs."""

import numpy as np

from sidec_jax.compiling import compiled_if_large, with_spare_rows
from sidec_jax.stats.design import AnyArray, product_terms
from sidec_jax.stats.regression import Model, SampleRows

CANDIDATE_PAIRS = 1024
CANDIDATE_CELLS = 2**24
MOST_TERMS = 6
MOST_PRODUCTS = 1024
FALSE_TERM_RATE = 0.01
LEAST_GAIN = 0.005
# With these, that gain has some ten times the statistic that a term needs.
ENOUGH_ROWS = 50_000


def find_terms(
    rows: SampleRows, model: Model, allowed: np.ndarray, eager: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The products, ``(term, 2)``, and which of them each target uses, ``(target, slot)``.

    Terms join one at a time. The test is self-normalised, so bursts of variance do not pass for a
    nonlinear mean. Unless ``eager``, a term must be significant over all targets and candidates.
    """
    pairs = _candidates(rows, model)
    count = min(len(rows.values), CANDIDATE_CELLS // len(pairs), ENOUGH_ROWS)
    values = rows.values[:count]
    padded = [with_spare_rows(part[:count], like=values) for part in (rows.values, rows.latest, rows.weights)]
    basis, residual, screened = _screen(*padded, with_spare_rows(pairs, like=values), model.loadings(rows))
    basis, residual = basis[: len(pairs), :count], residual[:count].copy()
    floor = rows.floor * count / len(rows.values)
    usable = (allowed | np.eye(rows.nodes, dtype=bool))[pairs // rows.features].all(axis=1)
    threshold = 2 * np.log(len(pairs) * (1 if eager else len(rows.targets) / FALSE_TERM_RATE))

    chosen: list[list[int]] = [[] for _ in range(rows.nodes)]
    active = np.arange(len(rows.targets))
    slots = min(MOST_TERMS, max(1, MOST_PRODUCTS // rows.nodes))
    for slot in range(slots):
        left = residual[:, active]
        explained, variance, norms = (
            part[: len(pairs)] for part in (_tests(basis, left) if slot else screened)
        )
        gain = explained / (norms * ((left**2).sum(axis=0) + floor[active]))
        passed = usable[:, active // rows.features] & (explained > threshold * variance)
        gain *= passed & (gain > LEAST_GAIN)
        found = gain.max(axis=0) > 0
        active, best, size = active[found], gain.argmax(axis=0)[found], gain.max(axis=0)[found]
        if not active.size:
            break
        for node in np.unique(active // rows.features):
            chosen[node].append(int(best[np.argmax(size * (active // rows.features == node))]))
        for target in active:
            linear = model.columns[target][model.columns[target] >= 0]
            given = np.hstack([values[:, linear], basis[chosen[target // rows.features]].T])
            outcome = values[:, rows.targets[target]]
            residual[:, target] = outcome - given @ np.linalg.lstsq(given, outcome)[0]

    used = sorted({term for terms in chosen for term in terms})
    # Padded to few sizes, so that similar data shares a compiled program.
    products = np.zeros(
        (min(rows.nodes * slots, 16 * 4 ** ((max(len(used), 1) - 1) // 16).bit_length()), 2), int
    )
    products[: len(used)] = pairs[used]
    terms = np.array([[*map(used.index, own), *[-1] * (slots - len(own))] for own in chosen])
    return (products, terms) if used else (products[:0], terms[:, :0])


@compiled_if_large
def _screen(
    values: AnyArray, latest: AnyArray, weights: AnyArray, pairs: AnyArray, loadings: AnyArray
) -> tuple[AnyArray, AnyArray, tuple[AnyArray, ...]]:
    """The basis, ``(candidate, row)``; the linear model's residuals; and the tests of all on all."""
    basis, residual = product_terms(latest, pairs).T, values @ loadings
    basis -= basis @ weights[:, None] / weights.sum()
    basis *= weights**0.5
    return basis, residual, _tests(basis, residual)


def _tests(basis: AnyArray, residual: AnyArray) -> tuple[AnyArray, ...]:
    """``(candidate, target)``: their squared product, its variance by chance, and the candidate's square."""
    squares = basis**2
    return (basis @ residual) ** 2, squares @ residual**2, squares.sum(axis=1)[:, None] + 1e-300


def _candidates(rows: SampleRows, model: Model) -> np.ndarray:
    """Every square, and every product if few; else those of columns that inform the same targets."""
    size = rows.nodes * rows.features
    squares = np.repeat(np.arange(size)[:, None], 2, axis=1)
    if size * (size - 1) // 2 <= CANDIDATE_PAIRS:
        return np.vstack([squares, np.transpose(np.triu_indices(size, 1))])
    factor = model.columns // rows.block * rows.features + model.columns % rows.features
    first, second = np.triu_indices(model.columns.shape[1], 1)
    pairs = np.sort(np.stack([factor[:, first], factor[:, second]], axis=-1).reshape(-1, 2), axis=1)
    support = (model.statistics[:, first] * model.statistics[:, second]).ravel()
    real = (pairs[:, 0] >= 0) & (pairs[:, 0] != pairs[:, 1])
    distinct, which = np.unique(pairs[real], axis=0, return_inverse=True)
    best = np.argsort(-np.bincount(which, support[real]), kind="stable")[:CANDIDATE_PAIRS]
    return np.vstack([squares, distinct[best]])
