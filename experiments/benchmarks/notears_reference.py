"""NOTEARS by the published algorithm, on SciPy's L-BFGS-B: what the solver is tested and timed against."""

import numpy as np
from scipy.linalg import expm
from scipy.optimize import minimize


def objective(covariance: np.ndarray, weights: np.ndarray, penalty: float) -> float:
    loadings = np.eye(len(weights)) - weights
    return float(np.sum(loadings * (covariance @ loadings)) / 2 + penalty * np.abs(weights).sum())


def reference_notears(covariance: np.ndarray, penalty: float) -> np.ndarray:
    """An augmented Lagrangian in the weights' positive and negative parts. It too reads only moments."""
    identity = np.eye(len(covariance))

    def signed(parts: np.ndarray) -> np.ndarray:
        return np.subtract(*parts.reshape(2, *covariance.shape))

    def lagrangian(parts: np.ndarray, stiffness: float, multiplier: float) -> tuple[float, np.ndarray]:
        weights = signed(parts)
        slope, walks = covariance @ (weights - identity), expm(weights**2)
        cycles = np.trace(walks - identity)
        value = np.sum((weights - identity) * slope) / 2 + (stiffness * cycles / 2 + multiplier) * cycles
        slope += (stiffness * cycles + multiplier) * 2 * weights * walks.T
        return value + penalty * parts.sum(), penalty + np.r_[slope.ravel(), -slope.ravel()]

    bounds = [(0, 0 if own else None) for own in np.tile(identity.ravel(), 2)]
    parts, stiffness, multiplier, cycles = np.zeros(len(bounds)), 1.0, 0.0, np.inf
    while cycles > 1e-8 and stiffness < 1e16:
        with np.errstate(over="ignore", invalid="ignore"):
            found = minimize(lagrangian, parts, (stiffness, multiplier), "L-BFGS-B", True, bounds=bounds).x
        left = np.trace(expm(signed(found) ** 2) - identity)
        if left > cycles / 4:
            stiffness *= 10
        else:
            parts, cycles, multiplier = found, left, multiplier + stiffness * left
    return signed(parts)
