"""Trajectories as one form sees them: what each target does, and where its sources are."""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from sidec_jax.pair_law import spline
from sidec_jax.pair_law.forms import ANGLE, FLAT, LOOP, Form, separations
from sidec_jax.pair_law.phases import RANKS, to_phase
from sidec_jax.stats.moments import positive_or_one

STENCIL = 4
CLOSEST_SHARE = 0.005


class Windows(NamedTuple):
    """``(window, time, node, feature)`` values, of which the first ``lengths`` frames count."""

    values: Any
    lengths: Any


class Scales(NamedTuple):
    """What a law needs to know of its training data.

    Attributes:
        centre: Each feature's mean.
        spread: Its deviation.
        quantiles: Of the feature that may be a loop.
        size: The typical size of the target's differences.
        span: The shortest and the longest distance that the spline covers.
        pace: For ``Form.smoothing``: the slope and the constant of the space's steps on the target.
    """

    centre: Any
    spread: Any
    quantiles: Any
    size: Any
    span: Any
    pace: Any = (0.0, 0.0)


class Scene(NamedTuple):
    """A *row* is one difference in time. *Targets* are the nodes of all windows, and come last for speed.

    Attributes:
        moves: ``(row, dimension, target)``: the differences to be explained.
        used: ``(row, target)``: whether a row lies within its window.
        averaging: ``(row, frame of the stencil)``: how a law's values at the frames add up to a difference.
        bands: The covariance of a row's measurement noise with that of the last three rows, itself first.
        places: ``(frame, slot, target)``: each source's distance, as a place on the spline.
        excess: Likewise: how far it lies outside the spline's range.
        directions: ``(frame, slot, dimension, target)``.
        own: ``(frame, regressor, target)``: the target's own features, and a constant.
        intercept: 1 if every node has a constant of its own, and else 0.
    """

    moves: Array
    used: Array
    averaging: Array
    bands: Array
    places: Array
    excess: Array
    directions: Array
    own: Array
    intercept: Array


def stencils(frames: int) -> tuple[np.ndarray, np.ndarray]:
    """``(order, row, frame of the stencil)``: the taps of the difference, and of its quadrature."""
    difference, quadrature = np.zeros((2, 3, frames, STENCIL))
    for row, start in enumerate(_starts(frames)):
        at = row - start
        difference[0, row, at] = quadrature[0, row, at] = 1
        if row < frames - 1:
            difference[1, row, at : at + 2] = -1, 1
            quadrature[1, row] = np.array([[9, 19, -5, 1], [-1, 13, 13, -1], [1, -5, 19, 9]][at]) / 24
        if 0 < row < frames - 1:
            difference[2, row, at - 1 : at + 2] = 1, -2, 1
            quadrature[2, row, at - 1 : at + 2] = np.array([1, 10, 1]) / 12
    return difference, quadrature


def _starts(frames: int) -> np.ndarray:
    return np.clip(np.arange(frames) - 1, 0, frames - STENCIL)


def filtered(taps: Array, series: Array) -> Array:
    """From frames to rows, along the first axis."""
    taps = taps.reshape(*taps.shape, *[1] * (series.ndim - 1))
    return jnp.asarray(sum(taps[:, k] * series[_starts(len(series)) + k] for k in range(STENCIL)))


def unfolded(form: Form, quantiles: Array, windows: Windows) -> Array:
    """The values, with an angle or a loop's feature replaced by a phase that does not jump."""
    if len(form.space) > 1:
        return windows.values

    def phases() -> Array:
        of_nodes = jax.vmap(to_phase, (1, None, None), 1)
        return jax.vmap(of_nodes, (0, 0, None))(feature, windows.lengths, quantiles)

    feature = windows.values[..., form.space[0]]
    angle = jnp.unwrap(jax.lax.cond(form.geometry == LOOP, phases, lambda: feature), axis=1)
    return windows.values.at[..., form.space[0]].set(jnp.where(form.geometry == FLAT, feature, angle))


def measure(form: Form, windows: Windows) -> Scales:
    values = windows.values
    counted = (jnp.arange(values.shape[1]) < windows.lengths[:, None])[..., None, None]
    feature = jnp.where(counted[..., 0], values[..., form.space[0]], jnp.nan)
    quantiles = jax.lax.cond(
        form.geometry == LOOP,
        lambda: jnp.nanquantile(feature, RANKS.astype(values.dtype)),
        lambda: RANKS.astype(values.dtype),
    )
    states = unfolded(form, quantiles, windows)
    moves, used = _moves(form, states, windows.lengths)
    size = positive_or_one(jnp.abs(moves).mean(where=used[:, None]))
    # A few frames from within each window are enough, and sorting is slow.
    some = states[jnp.arange(len(states))[:, None], jnp.arange(4) * windows.lengths[:, None] // 4]
    closest, longest = jnp.quantile(
        separations(form, some, some)[0], jnp.array([CLOSEST_SHARE, 1], size.dtype)
    )
    span = jnp.stack([jnp.clip(closest, 1e-3 * longest, longest / 2), longest])
    centre = values.mean((0, 1, 2), where=counted)
    variance = jnp.mean((values - centre) ** 2, (0, 1, 2), where=counted)
    return Scales(
        centre, jnp.sqrt(positive_or_one(variance)), quantiles, size, span, _pace(form, values, counted)
    )


def make_scene(form: Form, scales: Scales, windows: Windows, placebo: Array | bool = False) -> Scene:
    """In a placebo, each window's targets get the sources of another window."""
    states = unfolded(form, scales.quantiles, windows)
    frames, dtype = states.shape[1], states.dtype
    moves, used = _moves(form, states, windows.lengths)
    states = jax.lax.cond(
        form.smoothing > 0, lambda: _smoothed(form, scales, states, windows.lengths), lambda: states
    )
    strangers = jnp.roll(states, len(states) // 2, axis=0)
    distance, direction = separations(form, states, jnp.where(placebo, strangers, states))
    return Scene(
        moves / scales.size,
        used,
        jnp.asarray(stencils(frames)[1], dtype)[form.order],
        jnp.array([[1, 0, 0], [2, -1, 0], [6, -4, 1]], dtype)[form.order],
        _targets_last(spline.place(distance, scales.span), 3),
        _targets_last(spline.excess(distance, scales.span), 3),
        _targets_last(direction, 3),
        _targets_last(own_regressors(form, scales, windows.values), 2),
        jnp.asarray((form.order == 0) | (form.geometry == ANGLE), dtype),
    )


def _smoothed(form: Form, scales: Scales, states: Array, lengths: Array) -> Array:
    places, rates, time = states[..., form.space], states[..., form.target], jnp.arange(states.shape[1])
    path = jnp.cumsum(_travel(rates, scales), axis=1)
    path = jnp.concatenate([jnp.zeros_like(path[:, :1]), path], axis=1)
    weights = (form.smoothing ** jnp.abs(time[:, None] - time) * (time < lengths[:, None, None])).astype(
        states.dtype
    )
    offsets = jnp.einsum(
        "wst,wtnd->wsnd", weights / (weights.sum(axis=2, keepdims=True) + 1e-30), places - path
    )
    return jnp.asarray(states).at[..., form.space].set(path + offsets)


def _travel(rates: Array, scales: Scales) -> Array:
    return (rates[:, 1:] + rates[:, :-1]) / 2 * scales.pace[0] + scales.pace[1]


def _pace(form: Form, values: Array, counted: Array) -> Array:
    rates, steps = (
        (values[:, 1:] + values[:, :-1])[..., form.target] / 2,
        jnp.diff(values[..., form.space], axis=1),
    )
    mean = partial(jnp.mean, axis=(0, 1, 2), where=counted[:, 1:])
    slope = mean((rates - mean(rates)) * steps) / positive_or_one(mean((rates - mean(rates)) ** 2))
    return jnp.stack([slope, mean(steps) - slope * mean(rates)])


def own_regressors(form: Form, scales: Scales, values: Array) -> Array:
    """What g reads: the standardised features, and a constant."""
    # The target's own noise must not stand on both sides of the equation, and an angle has no origin.
    feature = jnp.arange(values.shape[-1])
    hidden = jnp.isin(feature, form.target) & (form.order != 1)
    hidden |= jnp.isin(feature, form.space) & (form.geometry == ANGLE)
    own = jnp.where(hidden, 0, (values - scales.centre) / scales.spread)
    return jnp.concatenate([own, jnp.ones_like(own[..., :1])], axis=-1)


def _moves(form: Form, states: Array, lengths: Array) -> tuple[Array, Array]:
    _, frames, nodes, _ = states.shape
    difference, quadrature = (jnp.asarray(taps, states.dtype)[form.order] for taps in stencils(frames))
    beyond = (jnp.arange(frames)[:, None] >= lengths.repeat(nodes)).astype(states.dtype)
    used = (filtered(jnp.abs(quadrature), beyond) == 0) & quadrature.any(axis=1, keepdims=True)
    return filtered(difference, _targets_last(states[..., form.target], 2)), used


def _targets_last(values: Array, node_axis: int) -> Array:
    moved = jnp.moveaxis(values, (0, node_axis), (-2, -1))
    return moved.reshape(*moved.shape[:-2], -1)
