"""On the host: whether the conditional test is given every node, or a few per target."""

import numpy as np

from sidec_jax.compiling import compiled_if_large, with_spare_rows
from sidec_jax.host.decisions import BY_USER, Decision
from sidec_jax.host.errors import InputError
from sidec_jax.stats.design import AnyArray, Design
from sidec_jax.stats.linalg import RIDGE
from sidec_jax.stats.moments import gram, positive_or_one
from sidec_jax.stats.regression import SampleRows

ROWS_PER_COEFFICIENT = 10
# Variance inflation factors: a node is collinear if the others leave only a few rows' worth of its own.
LEAST_COLLINEAR, ALWAYS_COLLINEAR, ROWS_WORTH = 100, 1e4, 20
FAR = 4.0
ENOUGH_SPARE_ROWS = 1000
MOST_PROBED = 1000


def variance_inflation(design: Design, frames: np.ndarray) -> np.ndarray:
    """By what factor the other nodes shrink each node's variance within a frame; 1 if it cannot be told."""
    frames = frames[~np.isnan(frames).any(axis=(1, 2))]
    count, nodes, features = frames.shape
    if count < 3 * nodes * features:
        return np.ones(nodes)
    precision, own = _precision(with_spare_rows(frames, np.nan), design)
    # A node's own features may be redundant among themselves; a block test does not mind that.
    within = np.diagonal(np.linalg.inv(own), axis1=1, axis2=2)
    return (precision.reshape(nodes, features) / within).max(axis=1)


@compiled_if_large
def _precision(frames: AnyArray, design: Design) -> tuple[AnyArray, AnyArray]:
    """The diagonal of the columns' inverse correlation, and the correlation of each node's own."""
    xp = frames.__array_namespace__()
    columns = ((frames - design.origin) / design.scale).reshape(len(frames), -1)
    columns = xp.where(real := ~xp.isnan(columns[:, :1]), columns, 0)
    # Shrinking far frames keeps an exact relation, but not one that only a growing mode makes.
    root = real / xp.maximum(xp.abs(columns).max(axis=1, keepdims=True) / FAR, 1)
    products = gram(root * (columns - root.T**2 @ columns / xp.sum(root**2)))
    norms = positive_or_one(xp.sqrt(xp.diag(products)))
    correlation = xp.where(xp.eye(len(norms), dtype=bool), 1 + RIDGE, products / norms / norms[:, None])
    own = xp.einsum("iaib->iab", correlation.reshape(2 * design.origin.shape))
    return xp.diag(xp.linalg.inv(correlation)), own


def collinear_nodes(inflation: np.ndarray, total: float = np.inf) -> np.ndarray:
    """Which nodes are too near a linear combination of others for ``total`` rows to tell them apart."""
    return inflation > np.clip(total / ROWS_WORTH, LEAST_COLLINEAR, ALWAYS_COLLINEAR)


def is_deterministic(rows: SampleRows) -> bool:
    """Whether a linear map from the past leaves next to nothing to explain."""
    spare = len(rows.values) - rows.width
    if spare < min(2 * rows.width, ENOUGH_SPARE_ROWS):
        return False
    # An even spread of increments says as much as all of them.
    some = np.linspace(0, len(rows.targets) - 1, min(len(rows.targets), MOST_PROBED)).astype(int)
    residual = _unexplained(with_spare_rows(rows.padded), np.arange(rows.width), rows.targets[some])
    residual = residual * len(rows.values) / spare
    return bool(np.quantile(residual / rows.floor[some], 0.9) < 0.01)


@compiled_if_large
def _unexplained(rows: AnyArray, predictors: AnyArray, targets: AnyArray) -> AnyArray:
    xp, past, present = rows.__array_namespace__(), rows[:, : len(predictors)], rows[:, targets]
    slopes = xp.linalg.solve(gram(past) + RIDGE * xp.eye(len(predictors)), past.T @ present)
    return xp.sum((present - past @ slopes) ** 2, axis=0)


def choose_conditioning(
    rows: float, width: int, deterministic: bool, collinear: bool, wanted: str | None
) -> Decision:
    """Whether ``rows`` can bear a test that is given all ``width`` columns of the past."""
    if wanted == "dense" and rows < width + ROWS_PER_COEFFICIENT:
        raise InputError(f"Too few rows for dense conditioning: {rows:.0f} for {width} coefficients.")
    if wanted:
        return Decision(wanted, BY_USER)
    if deterministic and rows > 2 * width:
        return Decision("dense", "Without noise, even nodes that move alike can be told apart.")
    if collinear:
        return Decision("sparse", "Some nodes are collinear, and would hide each other's edges.")
    enough = rows >= ROWS_PER_COEFFICIENT * width
    return Decision(
        "dense" if enough else "sparse", f"The full model has {rows / width:.1f} rows per coefficient."
    )
