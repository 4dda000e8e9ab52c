"""Numbers that stand for a missing value, such as -9999."""

from collections.abc import Sequence

import numpy as np

from sidec_jax.host.errors import some

_NINES = [999, 999.9, 999.99, 9999, 9999.9, 9999.99, 99_999, 99_999.9, 999_999, 9_999_999]
# The last two are NetCDF's and the climate models' fill values.
USUAL = np.array([*_NINES, *np.negative(_NINES), -99, -99.9, -99.99, -999.25, -32_768, 9.96921e36, 1e20])


def without_codes(
    values: np.ndarray, names: Sequence[str], stated: Sequence[float] | None
) -> tuple[np.ndarray, list[str]]:
    """``(..., column)`` values with NaN for the stated codes, or for the usual ones that stand apart."""
    if stated is None:
        others = tuple(range(values.ndim - 1))
        extremes = np.stack([np.fmin.reduce(values, others), np.fmax.reduce(values, others)])
        suspects = np.flatnonzero(_is_usual(extremes).any(axis=0)).tolist()
        found = {column: _standing_apart(values[..., column]) for column in suspects}
    else:
        codes = np.array(stated, values.dtype if values.dtype.kind == "f" else float)
        found = {
            column: codes for column in range(values.shape[-1]) if np.isin(values[..., column], codes).any()
        }
    if not (found := {column: codes for column, codes in found.items() if len(codes)}):
        return values, []
    values, count = values.astype(float), 0
    for column, codes in found.items():
        coded = np.isin(values[..., column], codes)
        values[..., column][coded], count = np.nan, count + coded.sum()
    listed = ", ".join(f"{code:g}" for code in np.unique(np.concatenate(list(found.values()))))
    where = some(dict.fromkeys(names[column] for column in found))
    advice = " If they are measurements, use --missing none." if stated is None else ""
    return values, [f"The code {listed} was read as missing, in {count:,} of the values of {where}.{advice}"]


def _is_usual(values: np.ndarray) -> np.ndarray:
    return np.isclose(values[..., None], USUAL, rtol=1e-6, atol=0).any(axis=-1)


def _standing_apart(column: np.ndarray) -> np.ndarray:
    """The usual codes that are a deviation beyond all other values, or negative where those are not."""
    distinct = np.unique(column[np.isfinite(column)])
    codes = distinct[_is_usual(distinct)]
    rest = column[np.isfinite(column) & ~np.isin(column, codes)].astype(float)
    if not rest.size:
        return codes
    return codes[
        (codes < rest.min() - rest.std())
        | (codes > rest.max() + rest.std())
        | ((codes < 0) & (rest.min() >= 0))
    ]
