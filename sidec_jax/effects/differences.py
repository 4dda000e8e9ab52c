"""Edges that differ between subjects. Each subject gives one number per edge, so the subject is the unit."""

import numpy as np
from scipy.special import stdtr

from sidec_jax.effects.equations import Window, fit_equation, gram_of
from sidec_jax.effects.series import Series
from sidec_jax.host.errors import InputError

SPARE_ROWS = 5


def subject_effects(series: Series, windows: list[Window], subject_of_run: np.ndarray) -> np.ndarray:
    """``(subject, source)``: one target's equation, fitted to each subject's rows."""
    equation = fit_equation(series, windows)
    design = np.vstack([equation.design, np.sqrt(series.weights[equation.rows])])
    ends = np.searchsorted(subject_of_run[series.run[equation.rows]], np.arange(1, subject_of_run.max() + 1))
    parts = list(zip(np.split(design, ends, axis=1), np.split(equation.aim, ends), strict=True))
    if short := [subject for subject, (_, aim) in enumerate(parts) if len(aim) < len(design) + SPARE_ROWS]:
        raise InputError(
            f"Too few rows: subject {short[0]} has {len(parts[short[0]][1])}, for {len(design)} coefficients."
        )
    grams, crosses = (
        np.array([gram_of(part) for part, _ in parts]),
        np.array([part @ aim for part, aim in parts]),
    )
    sources = np.array([window.node for window in windows[1:]], int)
    sums = np.linalg.solve(grams, crosses[..., None])[:, :-1, 0] @ (equation.nodes[:, None] == sources)
    return sums * series.scale[windows[0].node] / series.scale[sources]


def slope_test(effects: np.ndarray, covariate: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The slope of each column on the covariate, its standard error, and its p-value.

    Subjects may differ in variance (Bell and McCaffrey, 2002). For two groups the error is Welch's.
    """
    centred = covariate - covariate.mean()
    shares = centred / (centred @ centred)
    left = np.eye(len(centred)) - 1 / len(centred) - np.outer(centred, shares)
    weights = shares**2 / np.diag(left)
    slope, error = shares @ effects, np.sqrt(weights @ (left @ effects) ** 2)
    spread = left * weights @ left
    dof = np.trace(spread) ** 2 / np.sum(spread**2)
    return slope, error, 2 * stdtr(dof, -np.abs(slope) / (error + 1e-300))
