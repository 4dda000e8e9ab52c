"""On the host: fitting the rates by which features follow a law, and finding any walls."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import jax
import numpy as np

from sidec_jax.compiling import compiled
from sidec_jax.pair_law.fit import Law
from sidec_jax.pair_law.forms import FLAT
from sidec_jax.pair_law.motion import Bonds, Motion, forecast_all, regressors, states_of
from sidec_jax.pair_law.scene import Windows

REWEIGHTINGS, STARTS = 12, 6
# The share of a step that may stay unexplained, by a recorded velocity or by a bounce.
TOLERANCE = 0.2


@compiled
def _rows(law: Law, bonds: Bonds, windows: Windows, hidden_velocity: Any) -> tuple[jax.Array, jax.Array]:
    """Each step's regressors, by a fourth-order quadrature, and its change."""

    def of_window(bonds: Bonds, values: jax.Array, length: jax.Array) -> tuple[jax.Array, jax.Array]:
        states = states_of(law, bonds, values, length, hidden_velocity)
        x = regressors(law, bonds, states)
        return (13 * (x[1:-2] + x[2:-1]) - x[:-3] - x[3:]) / 24, states[2:-1] - states[1:-2]

    return jax.vmap(of_window)(bonds, *windows)


def fit_motion(law: Law, bonds: Bonds, windows: Windows, everything: Windows) -> Motion:
    """``bonds`` are those of ``windows``. Bounces are rare, so they are looked for in ``everything``."""
    space, used = law.form.space, np.arange(4, windows.values.shape[1]) < windows.lengths[:, None]
    for hidden_velocity in np.array([0.0, 1.0]):
        x, change = (
            np.asarray(part)[used].reshape(-1, part.shape[-1])
            for part in _rows(law, bonds, windows, hidden_velocity)
        )
        rates = np.stack([_robust_slopes(x, column) for column in change.T], axis=1)
        left, step = (np.median(np.abs(each[:, space])) for each in (change - x @ rates, change))
        if law.form.order < 2 or left < TOLERANCE * step:
            break
    motion = Motion(rates, hidden_velocity, _walls(law, rates, hidden_velocity, everything), law.shape)

    def error(motion: Motion) -> float:
        """Of forecasts of one step, from a few frames of each window."""
        starts, each = (
            np.linspace(2, windows.lengths - 1, STARTS).astype(int),
            np.arange(len(windows.lengths)),
        )
        misses = [
            forecast_all(law, motion, bonds, windows.values, start, 1)[:, 0] - windows.values[each, start]
            for start in starts
        ]
        return float(np.nan_to_num(np.mean(np.abs(misses) / law.scales.spread), nan=np.inf))

    return min((motion._replace(shape=shape) for shape in _continuations(law.shape)), key=error)


def _continuations(shape: np.ndarray) -> Iterator[np.ndarray]:
    """The fitted shape; and power laws that run inwards from one knot, and level off at another."""
    yield shape
    for trusted, level in product((3, 5, 7), range(3)):
        if shape[trusted] * shape[trusted + 1] > shape[trusted + 1] ** 2 > 0:
            powers = trusted - np.maximum(np.arange(trusted), level)
            yield np.r_[shape[trusted] * (shape[trusted] / shape[trusted + 1]) ** powers, shape[trusted:]]


def _robust_slopes(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Under a Cauchy loss."""
    scale, weights = np.where(x.any(axis=0), np.abs(x).mean(axis=0), np.inf), np.ones(len(y))
    x = x / scale
    for _ in range(REWEIGHTINGS):
        slopes = np.linalg.lstsq((x.T * weights) @ x, (weights * y) @ x, rcond=1e-12)[0]
        errors = np.abs(y - x @ slopes)
        weights = 1 / (1 + (errors / (2 * np.median(errors) + 1e-9 * np.abs(y).mean() + 1e-300)) ** 2)
    return slopes / scale


def _walls(law: Law, rates: np.ndarray, hidden_velocity: np.ndarray, windows: Windows) -> np.ndarray:
    """A wall is where the fast bodies that head out of the data's range mostly come back as in a mirror."""
    walls, space = np.outer([-1, 1], np.full(len(law.form.space), np.inf)), law.form.space
    if law.form.geometry != FLAT:
        return walls
    values = windows.values
    used = np.arange(2, values.shape[1]) < windows.lengths[:, None]
    before, now, after = values[:, :-2][used], values[:, 1:-1][used], values[:, 2:][used]
    count = values.shape[-1]
    speeds = (now - law.scales.centre) @ rates[:count, space] + rates[count + len(space), space]
    speeds = (now - before)[..., space] if hidden_velocity else speeds
    for side, outwards in enumerate([-1, 1]):
        for axis, feature in enumerate(space):
            place, speed, then = (
                outwards * each for each in (now[..., feature], speeds[..., axis], after[..., feature])
            )
            end = max(place.max(), then.max())
            leaving = (place + speed > end) & (speed > TOLERANCE * np.median(np.abs(speed)))
            mirrors = (place + speed + then)[leaving] / 2
            agreeing = mirrors[np.abs(mirrors - end) < TOLERANCE * speed[leaving]]
            if len(agreeing) > max(1, len(mirrors) / 2):
                walls[side, axis] = outwards * max(end, np.median(agreeing))
    return walls
