"""The origin, scale and row weights of a design, taken from the quiet part of the data."""

from collections.abc import Callable

import numpy as np

from sidec_jax.compiling import compiled_if_large, with_spare_rows
from sidec_jax.host.decisions import BY_USER, Decision
from sidec_jax.stats.design import AnyArray, Design, Weighting, step_sizes, weights_of_steps

QUIET_SHARE = 0.01
QUIET_STEPS = 30
# A median step this many times the quiet one means growth, in which only the early rows say anything.
EXPLOSIVE = 100.0
RISING_SHARE = 0.75
GROWTH = 3.0
GROWING_SHARE = 0.3
FEWEST_GROWING_RUNS = 20
MOST_LAGS = 8
MOST_COLUMNS = 4096
ROWS_PER_LAG = 60


def sample_weights(weighting: Weighting, chunk: np.ndarray) -> Callable[[int], np.ndarray]:
    """From a number of lags to the weights of a sample's rows, for one pass over its frames."""
    squared, complete = _sample_steps(weighting.unit, chunk)
    return lambda lags: weights_of_steps(weighting, squared, complete, lags)[0]


def _sample_steps(unit: np.ndarray, chunk: np.ndarray) -> list[np.ndarray]:
    return [part[:, : chunk.shape[1] - 1] for part in _steps(with_spare_rows(chunk[0], np.nan), unit)]


@compiled_if_large
def _steps(frames: AnyArray, unit: AnyArray) -> tuple[AnyArray, AnyArray]:
    return step_sizes(unit, frames[None])


def affordable_lags(design: Design, chunk: np.ndarray) -> int:
    """The most lags that the memory budget allows, with enough rows, and most of them unbroken by gaps."""
    weights = sample_weights(design.weighting, chunk)
    weight, features = weights(1).sum(), design.origin.shape[1]
    most = int(min(MOST_LAGS, MOST_COLUMNS // design.origin.size, weight // (ROWS_PER_LAG * features)))
    while most > 1 and weights(most).sum() < 0.7 * weight:
        most -= 1
    return max(most, 1)


def first_design(chunk: np.ndarray, weight_rows: bool | None) -> tuple[Design, Decision]:
    """A design with one lag and no product terms."""
    weighting, decision = _weighting(chunk)
    if weight_rows is not None:
        weighting = weighting if weight_rows else weighting._replace(decay=np.float64(0))
        decision = Decision(weight_rows, BY_USER)
    weights = sample_weights(weighting, chunk)(1)
    frames, weights = chunk[0, :-1][weights > 0], weights[weights > 0] / weights.sum()
    origin = np.tensordot(weights, frames, 1)
    scale = np.linalg.norm(np.sqrt(weights)[:, None, None] * (frames - origin), axis=0)
    # The spread of a constant column is rounding error, which must not be blown up into a signal.
    scale = np.where(scale > 8 * np.spacing(np.abs(origin)), scale, 1 + np.abs(origin))
    return Design(1, origin, scale, weighting, np.zeros((0, 2), int)), decision


def _weighting(chunk: np.ndarray) -> tuple[Weighting, Decision]:
    """Steps measure a row's size because, unlike levels, they need no origin."""
    steps = np.abs(np.diff(chunk[0], axis=0))
    if (start := _start_of_growth(steps)) is not None:
        reason = "Steps keep growing through each run, so the early rows carry the weight."
        return Weighting(start, np.float64(3), np.float64(4)), Decision(True, reason)
    unit = quiet_unit(steps, moved=steps > 8 * np.spacing(np.abs(chunk[0, 1:])))
    # A column that is merely silent for a while must not make every row in which it acts look unusual.
    loud = np.quantile(np.nan_to_num(steps), 1 - QUIET_SHARE, axis=0)
    if (ranges := (loud / unit)[loud > 0]).size:
        unit = np.maximum(unit, loud / max(np.quantile(ranges, 0.75, method="lower"), 1))
    squared, complete = _sample_steps(unit, chunk)
    sizes = np.sort(np.sqrt(squared[complete & (squared > 0)]))
    if not sizes.size:
        return Weighting(unit, np.float64(1), np.float64(0)), Decision(False, "Nothing moves.")
    quiet, median = sizes[_quiet_rank(np.asarray(sizes.size))], sizes[sizes.size // 2]
    rising = (np.diff(squared) > 0)[complete[:, 1:] & complete[:, :-1]]
    # Decay, or a stretch that someone filled by interpolation, also has very quiet rows. Those say least.
    if median > EXPLOSIVE * quiet and rising.sum() > RISING_SHARE * rising.size:
        reason = (
            f"The median step is {median / quiet:.0e} times a quiet one, so the quiet rows carry the weight."
        )
        return Weighting(unit, 2 * quiet, np.float64(4)), Decision(True, reason)
    limit = max(10 * quiet, 2 * median)
    unusual = np.mean(sizes > limit)
    reason = f"{unusual:.1%} of the steps are unusually large, and are scaled down to the usual size."
    return Weighting(unit, limit, np.float64(2)), Decision(bool(unusual), reason)


def _start_of_growth(steps: np.ndarray) -> np.ndarray | None:
    """Each column's usual first step, if in many runs many columns' steps multiply in both halves."""
    complete = ~np.isnan(steps).any(axis=(1, 2))
    first, after = np.flatnonzero(np.diff(complete, prepend=False, append=False)).reshape(-1, 2).T
    if len(first) < FEWEST_GROWING_RUNS:
        return None
    start, middle, end = np.median(steps[np.array([first, (first + after) // 2, after - 1])], axis=1)
    growing = (start > 0) & (middle > GROWTH * start) & (end > GROWTH * middle)
    return np.where(start > 0, start, np.inf) if growing.mean() > GROWING_SHARE else None


def quiet_unit(steps: np.ndarray, moved: np.ndarray) -> np.ndarray:
    """A low quantile of each column's step sizes where it ``moved``; infinite if it never did."""
    ordered = np.sort(np.where(moved, steps, np.inf), axis=0)
    return np.take_along_axis(ordered, _quiet_rank(moved.sum(axis=0))[None], axis=0)[0]


def _quiet_rank(count: np.ndarray) -> np.ndarray:
    return np.minimum(np.maximum(QUIET_SHARE * count, QUIET_STEPS), count / 2).astype(int)
