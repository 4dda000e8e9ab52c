import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from jax.test_util import check_grads

from sidec_jax.pcor import lagged_moments, shifted_pcor, shifted_pcor_literal, symmetric_pcor
from sidec_jax.stats.linalg import inverse, whitener

pytestmark = pytest.mark.usefixtures("x64")
kernels = pytest.mark.parametrize("kernel", [shifted_pcor, shifted_pcor_literal])
both_kernels = jax.jit(lambda z: (shifted_pcor(lagged_moments(z)), shifted_pcor_literal(lagged_moments(z))))


def residual_correlation(first, second, given):
    given = np.c_[given, np.ones(len(first))]
    pair = np.c_[first, second]
    return np.corrcoef((pair - given @ np.linalg.lstsq(given, pair)[0]).T)[0, 1]


@kernels
def test_shifted_kernels_match_regression_residuals(rng, kernel):
    series = rng.normal(size=(3, 30, 5)).cumsum(axis=1)
    past, present = series[:, :-1].reshape(-1, 5), series[:, 1:].reshape(-1, 5)
    r = jax.jit(kernel)(lagged_moments(series))
    for j, i in np.argwhere(~np.eye(5, dtype=bool)):
        expected = residual_correlation(past[:, j], present[:, i], np.delete(past, [i, j], axis=1))
        assert r[j, i] == pytest.approx(expected, abs=1e-8)
    assert not np.diag(r).any()


def test_symmetric_kernel_matches_regression_residuals(rng):
    frames = rng.normal(size=(60, 4)) @ rng.normal(size=(4, 4))
    r = symmetric_pcor(lagged_moments(frames[None], lag=0))
    expected = residual_correlation(frames[:, 0], frames[:, 2], frames[:, [1, 3]])
    assert r[0, 2] == r[2, 0] == pytest.approx(expected, abs=1e-7)


@given(seed=st.integers(0, 999), nodes=st.sampled_from([2, 20]), scale=st.sampled_from([1e-9, 1, 1e9]))
def test_closed_form_equals_the_literal_inversions(seed, nodes, scale):
    rng = np.random.default_rng(seed)
    series = rng.normal(size=(4, 40, nodes)).cumsum(axis=1) * scale ** rng.random(nodes)
    np.testing.assert_allclose(*both_kernels(series), atol=1e-11)


@kernels
def test_kernels_work_under_vmap_and_grad(rng, kernel):
    batch = jnp.asarray(rng.normal(size=(2, 2, 20, 3)))
    scores = jax.jit(jax.vmap(lambda series: kernel(lagged_moments(series))))
    np.testing.assert_allclose(scores(batch)[1], kernel(lagged_moments(batch[1])), atol=1e-12)
    check_grads(scores, (batch,), order=1, modes=["rev"])


@kernels
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_degenerate_columns_give_bounded_values_and_finite_gradients(rng, kernel, dtype):
    series = rng.normal(size=(1, 50, 5)).astype(dtype)
    series[..., 1], series[..., 2], series[0, 1:, 4] = series[..., 0], 7, series[0, :-1, 3]

    def total(values):
        r = kernel(lagged_moments(values))
        return jnp.sum(r**2), r

    gradient, r = jax.jit(jax.grad(total, has_aux=True))(series)
    assert r.dtype == dtype and np.abs(r).max() <= 1 and np.isfinite(gradient).all()
    assert r[3, 4] == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("size", [1, 5, 40])
def test_whitener_matches_numpy_in_value_and_derivative(rng, size):
    roots = rng.normal(size=(2, 3, size, 2 * size + 3))
    matrices = roots @ roots.mT
    np.testing.assert_allclose(whitener(matrices), np.linalg.inv(np.linalg.cholesky(matrices)), atol=1e-12)
    check_grads(jax.jit(lambda root: inverse(root @ root.mT)), (jnp.asarray(roots),), order=1, modes=["rev"])


@pytest.mark.skipif(jax.default_backend() != "cpu", reason="only the CPU's LAPACK wrappers can deadlock")
def test_no_lapack_call_is_batched_even_under_vmap_and_grad():
    batch = jnp.ones((7, 40, 40))
    program = jax.jit(jax.vmap(jax.grad(lambda matrix: inverse(matrix).sum()))).lower(batch).as_text()
    calls = [line for line in program.splitlines() if "lapack" in line]
    assert calls and not any("7x40x40" in line for line in calls)
