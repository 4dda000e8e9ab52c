"""Forecasts. A law gives only its target, so every feature's rate is linear in it and in the state."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from sidec_jax.compiling import compiled
from sidec_jax.pair_law import spline
from sidec_jax.pair_law.fit import Law
from sidec_jax.pair_law.forms import ANGLE, FLAT, LOOP, separations
from sidec_jax.pair_law.phases import from_phase
from sidec_jax.pair_law.scene import Windows, own_regressors, unfolded
from simulators.runge_kutta import runge_kutta

SUBSTEPS = 12


class Bonds(NamedTuple):
    """What holds for one trajectory.

    Attributes:
        levels: ``(slot, target)``: the level of each coupling.
        gains: ``(target,)``.
        constants: ``(target, dimension)``: each node's own, in typical moves.
    """

    levels: Any
    gains: Any
    constants: Any


class Motion(NamedTuple):
    """A *state* is the features, with any phase unfolded, and then a velocity of the law's space.

    Attributes:
        rates: ``(regressor, state)``: the change per frame.
        hidden_velocity: 1 if that velocity is needed, as when positions alone are recorded; else 0.
        walls: ``(2, dimension)``: where the space ends and bodies bounce, or infinity.
        shape: The law's, perhaps continued as a power law where encounters are too quick for the frames.
    """

    rates: Any
    hidden_velocity: Any
    walls: Any
    shape: Any


def _pulls(law: Law, bonds: Bonds, features: Array) -> Array:
    distance, direction = separations(law.form, features, features)
    strength = bonds.levels * spline.evaluate(law.shape, spline.place(distance, law.scales.span))
    return jnp.sum(strength[..., None] * direction, axis=-3)


def _recorded(law: Law, features: Array) -> Array:
    """With a loop's phase turned back into its feature."""
    space = features[..., law.form.space]
    looped = from_phase(space, law.scales.quantiles)
    return features.at[..., law.form.space].set(jnp.where(law.form.geometry == LOOP, looped, space))


def _right_side(law: Law, bonds: Bonds, features: Array, pulls: Array) -> Array:
    drift = own_regressors(law.form, law.scales, _recorded(law, features)) @ law.drift
    return law.scales.size * (bonds.gains[:, None] * pulls + drift + bonds.constants)


def _with_target(law: Law, features: Array, said: Array) -> Array:
    """Of order 0, the law gives the target itself, and a gain may be only the sensor's."""
    target = law.form.target
    return features.at[..., target].set(jnp.where(law.form.order == 0, said, features[..., target]))


def regressors(law: Law, bonds: Bonds, states: Array) -> Array:
    """From ``(..., node, state)``: the state, a constant, and what the law says."""
    form, count = law.form, len(law.scales.centre)
    features, pulls = states[..., :count], _pulls(law, bonds, states[..., :count])
    said = _right_side(law, bonds, features, pulls)
    features = _with_target(law, features, said)
    is_phase = jnp.isin(jnp.arange(count), form.space) & (form.geometry != FLAT)
    centred = jnp.where(is_phase, 0, features - law.scales.centre)
    parts = (
        centred,
        states[..., count:],
        jnp.ones_like(said[..., :1]),
        jnp.where(form.order == 0, pulls, said),
    )
    return jnp.concatenate(parts, axis=-1)


def states_of(law: Law, bonds: Bonds, values: Array, length: Array, hidden_velocity: Array) -> Array:
    """Of one window, from its second frame on. The velocity is exact if the acceleration changes steadily."""
    features = unfolded(law.form, law.scales.quantiles, Windows(values[None], length[None]))[0]
    push = _right_side(law, bonds, features, _pulls(law, bonds, features))
    velocity = jnp.diff(features[..., law.form.space], axis=0) + (2 * push[1:] + push[:-1]) / 6
    return jnp.concatenate([features[1:], hidden_velocity * velocity], axis=-1)


@jax.default_matmul_precision("highest")
def forecast(law: Law, motion: Motion, bonds: Bonds, values: Array, length: Array, steps: int) -> Array:
    """The ``steps`` frames that follow the first ``length`` of a ``(time, node, feature)`` window."""
    form, count, law = law.form, len(law.scales.centre), law._replace(shape=motion.shape)

    def rates(state: Array) -> Array:
        return regressors(law, bonds, state) @ motion.rates

    def substep(_: int, state: Array) -> Array:
        state = runge_kutta(rates, state, 1 / SUBSTEPS, 1)
        place = state[:, form.space]
        inside = place.clip(*motion.walls)
        # A bounce reverses the speed across the wall, by the least change of what sets that speed.
        drivers = motion.rates[: state.shape[1], form.space]
        speed = (state - jnp.pad(law.scales.centre, (0, len(form.space)))) @ drivers
        speed += motion.rates[state.shape[1], form.space]
        turn = jnp.where(speed * (place - inside) > 0, speed, 0) / (jnp.sum(drivers**2, axis=0) + 1e-30)
        return (state - 2 * turn @ drivers.T).at[:, form.space].set(2 * inside - place)

    start = states_of(law, bonds, values, length, motion.hidden_velocity)[length - 2]
    states = jax.lax.scan(
        lambda state, _: (jax.lax.fori_loop(0, SUBSTEPS, substep, state),) * 2, start, length=steps
    )[1]
    features = states[..., :count]
    said = _right_side(law, bonds, features, _pulls(law, bonds, features))
    features = _with_target(law, features, said)
    # An angle goes on from its last recorded value.
    turns = jnp.where(form.geometry == ANGLE, values[length - 1, :, form.space].T - start[:, form.space], 0)
    return _recorded(law, features.at[..., form.space].add(turns))


forecast_all = compiled(jax.vmap(forecast, (None, None, 0, 0, 0, None)), static_argnums=5)
