from itertools import product

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import BSpline

import simulators
from sidec_jax.pair_law import (
    Form,
    Windows,
    edge_types,
    fit_law,
    noise,
    phases,
    scene,
    solve_couplings,
    spline,
)
from sidec_jax.pair_law.forms import candidate_forms, wrapped

pytestmark = pytest.mark.usefixtures("x64")
VELOCITY = Form((2, 3), (0, 1), 1).as_arrays()


@pytest.fixture(scope="module")
def springs():
    with jax.enable_x64(True):
        links = simulators.random_couplings(jax.random.key(0), 12, 3, np.array([0.5, 0.5, 0])) != 0
        values = np.asarray(simulators.undirected_springs(jax.random.key(1), links, 16))
    return Windows(values, np.full(12, 16))


def test_the_spline_is_scipy_s(rng):
    shape, places = rng.normal(size=spline.KNOTS), np.linspace(0, spline.INTERVALS, 101)
    expected = BSpline(np.arange(-3.0, spline.KNOTS + 1), shape, 3)(places)
    np.testing.assert_allclose(spline.evaluate(jnp.asarray(shape), jnp.asarray(places)), expected, atol=1e-12)


@pytest.mark.parametrize("order", [0, 1, 2])
def test_a_difference_is_the_quadrature_of_the_derivative(order):
    curve, time = np.polynomial.Polynomial([1, -2, 0.5, 0.3, 0.1]), np.arange(9.0)
    difference, quadrature = (taps[order] for taps in scene.stencils(9))
    np.testing.assert_allclose(
        scene.filtered(difference, curve(time)),
        scene.filtered(quadrature, curve.deriv(order)(time)),
        atol=1e-9,
    )


@pytest.mark.parametrize("order", [0, 1, 2])
def test_whitening_is_the_dense_cholesky_factor_s(springs, rng, order):
    form = VELOCITY._replace(order=np.array(order))
    seen = scene.make_scene(form, scene.measure(form, springs), springs)
    doubts, columns, used = (
        rng.random((2, *seen.used.shape)),
        rng.normal(size=seen.moves.shape),
        seen.used[:, 0],
    )
    white = noise.whiten(noise.factorise(seen, jnp.array([0.3, 0.5, 2]), 0 * columns, doubts), columns)
    difference = np.diff(np.eye(16), order, axis=0)
    covariance = np.diag(0.3 + 0.5 * doubts[0, used, 0] + doubts[1, used, 0]) + 2 * difference @ difference.T
    np.testing.assert_allclose(
        white[used, :, 0], np.linalg.solve(np.linalg.cholesky(covariance), columns[used, :, 0])
    )


@given(seed=st.integers(0, 2**16))
def test_a_wide_beam_scores_every_assignment_as_brute_force_does(seed):
    rng, levels = np.random.default_rng(seed), np.array([-1, 0.2, 1])
    design, aim = rng.normal(size=(30, 3)), rng.normal(size=30)
    covariance = np.linalg.inv(design.T @ design + np.eye(3))
    mean = covariance @ design.T @ aim
    misfit = np.sum((aim - design @ mean) ** 2) + mean @ mean
    with jax.enable_x64(True):
        types = edge_types.Types(jnp.asarray(levels), np.full((3, 3), 1 / 9), 1e-14)
        found = search(types, 27, edge_types.Couplings(mean, covariance, misfit, 20.0), np.zeros((3, 3)))
    assert sorted(map(tuple, found.types.tolist())) == list(product(range(3), repeat=3))
    misfits = np.sum((aim - levels[found.types] @ design.T) ** 2, axis=1)
    np.testing.assert_allclose(found.score, -10 * np.log(misfits / misfit), atol=1e-6)


search = jax.jit(edge_types._search, static_argnums=1)


def test_a_sine_gives_back_its_phase():
    phase = 0.3 + 0.5 * np.arange(40) + 0.2 * np.sin(np.arange(40) / 3)
    found = phases.to_phase(-np.cos(phase), 40, -np.cos(np.pi * phases.RANKS))
    np.testing.assert_allclose(wrapped(found - phase), 0, atol=0.02)


def test_no_form_mixes_a_feature_with_its_own_rate(springs):
    for order in [0, 1, 2, 3], [0, 2, 1, 3]:
        blocks = {tuple(np.take(order, form.space)) for form in candidate_forms(springs.values[..., order])}
        assert {block for block in blocks if len(block) > 1} == {(0, 1), (2, 3)}


def test_the_fit_works_under_jit_vmap_and_grad(springs, rng):
    def strength(values):
        windows = springs._replace(values=values)
        return jnp.mean(solve_couplings(fit_law(VELOCITY, windows, 3), windows, 2).mean ** 2)

    values, way = (
        springs.values + 0.002 * rng.normal(size=springs.values.shape),
        rng.normal(size=springs.values.shape),
    )
    sizes, gradients = jax.jit(jax.vmap(jax.value_and_grad(strength)))(
        np.stack([values, values + 1e-8 * way, values - 1e-8 * way])
    )
    assert float(np.sum(gradients[0] * way)) == pytest.approx(float(sizes[1] - sizes[2]) / 2e-8, rel=0.02)
