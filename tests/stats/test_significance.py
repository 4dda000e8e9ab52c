import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import integrate, special, stats

from sidec_jax.pcor import false_discovery_q, fisher_log_p, pcor_significance

pytestmark = pytest.mark.usefixtures("x64")
significance, fisher = jax.jit(pcor_significance), jax.jit(fisher_log_p)


@pytest.mark.parametrize("dof", [1, 10, 1e3, 1e6])
def test_p_values_match_scipy(dof):
    t = np.array([0, 0.1, -1, 3, 9, 9.5, 12, 30])
    result = significance(t / np.sqrt(dof + t**2), float(dof))
    np.testing.assert_allclose(result.t, t, rtol=1e-10)
    np.testing.assert_allclose(result.p, 2 * stats.t.sf(abs(t), dof), rtol=1e-6)


@pytest.mark.parametrize(("tested", "dof"), [(1, 1e5), (4, 300), (128, 1e5), (7, 2000)])
def test_log_p_holds_where_p_underflows(tested, dof):
    statistics = np.array([0.5, 3, 40, 1600, 1e5])
    for statistic, log_p in zip(statistics, fisher(statistics, float(tested), float(dof)), strict=True):
        a, b, x = dof / 2, tested / 2, dof / (dof + tested * statistic)
        expected = stats.f.logsf(statistic, tested, dof)
        if expected < -600:
            # The beta integral from 0 to x, with the variable x exp(-s / a).
            rest = integrate.quad(
                lambda s, a=a, b=b, x=x: np.exp(-s) * ((1 - x * np.exp(-s / a)) / (1 - x)) ** (b - 1), 0, 200
            )[0]
            expected = a * np.log(x) + (b - 1) * np.log1p(-x) + np.log(rest / a) - special.betaln(a, b)
        assert log_p == pytest.approx(expected, rel=1e-7, abs=1e-8)


def test_log_p_has_the_right_gradient_everywhere():
    def log_p(r):
        return pcor_significance(r, 1e5).log_p

    r, step = jnp.array([0.004, -0.02, 0.5]), 1e-6
    gradient = jax.jit(jax.vmap(jax.grad(log_p)))
    slope = (significance(r + step, 1e5).log_p - significance(r - step, 1e5).log_p) / (2 * step)
    np.testing.assert_allclose(gradient(r), slope, rtol=1e-4)
    assert np.isfinite(gradient(jnp.array([0.0, 1.0, -1.0]))).all()


def test_q_values_match_scipy(rng):
    p, tested = rng.random((6, 6)) ** 4, ~np.eye(6, dtype=bool)
    q = np.asarray(false_discovery_q(p, tested))
    np.testing.assert_allclose(q[tested], stats.false_discovery_control(p[tested]))
    assert (np.diag(q) == 1).all()
