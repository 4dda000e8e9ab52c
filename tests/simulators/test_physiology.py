import jax
import numpy as np
import pytest
from scipy import linalg
from scipy.integrate import solve_ivp

from simulators import catalogue
from simulators.worlds import expression, haemodynamics
from simulators.worlds.dynamics import all_paths


def test_the_balloon_follows_its_differential_equations():
    def change(time, state):
        dilation, flow, volume, deoxygenated = state
        outflow, extraction = volume ** (1 / 0.32), 1 - 0.66 ** (1 / flow)
        return [
            0.5 * (time < 2) - 0.65 * dilation - 0.41 * (flow - 1),
            dilation,
            flow - outflow,
            flow * extraction / 0.34 - outflow * deoxygenated / volume,
        ]

    times = 0.01 * np.arange(1, 2001)
    _, _, v, q = solve_ivp(change, (0, 20), [0, 1, 1, 1], t_eval=times, max_step=0.02).y
    ours = haemodynamics.balloon(np.float32(0.5) * (times <= 2), 1.0, 0.01)
    np.testing.assert_allclose(ours, 2.38 * (1 - q) + 2 * (1 - q / v) + 0.48 * (1 - v), atol=0.01)


@pytest.mark.parametrize("joint", [False, True])
def test_a_quiet_cell_settles_where_its_hill_functions_say(joint):
    cell = expression.draw_cell(jax.random.key(0), 3)._replace(
        regulators=np.array([[0, 0, 0], [1, 1, 1], [2, 2, 2]]),
        effects=np.array([[0, 0, 0.4], [0, 0, -0.2], [0, 0, 0]]),
        thresholds=np.full((3, 3), 0.5),
        steepness=np.full((3, 3), 2.0),
        joint=np.full(3, joint),
        basal=np.array([1.0, 0.5, 0.3]),
        turnover=np.ones((2, 3)),
        noise=0.0,
        pushed=0.0,
        error=np.zeros(2),
    )
    # The activator is bound four fifths of the time, and the repressor half of it.
    added = 0.6 * 0.8 * 0.5 - 0.2 if joint else 0.4 * 0.8 - 0.2 * 0.5
    last = expression.simulate_cell(jax.random.key(1), cell, 1, 30)[0, -1, :, 0]
    np.testing.assert_allclose(last, [1, 0.5, 0.3 + added], atol=1e-4)


@pytest.mark.parametrize("name", ["bold", "expression"])
def test_linked_nodes_correlate_more_than_others_under_vmap(name):
    system, size = catalogue.system(name), catalogue.Size(8, 30, 30)

    def one(key):
        drawn = system.draw(key, size)
        return drawn.graph, system.simulate(jax.random.fold_in(key, 1), drawn, size)

    graphs, values = jax.device_get(jax.jit(jax.vmap(one))(jax.random.split(jax.random.key(0), 60)))
    assert np.isfinite(values).all()
    sizes = np.abs([np.corrcoef(each.reshape(-1, 8).T) for each in values])
    assert sizes[graphs].mean() > 1.5 * sizes[~graphs & ~graphs.mT & ~np.eye(8, dtype=bool)].mean()


def test_a_batch_of_brains_makes_no_lapack_call():
    """Two batched ones at once can deadlock jaxlib 0.10."""
    simulate = jax.vmap(lambda key: haemodynamics.simulate_brain(key, haemodynamics.draw_brain(key, 4), 1, 3))
    assert "lapack" not in jax.jit(simulate).lower(jax.random.split(jax.random.key(0), 2)).as_text()


@pytest.mark.parametrize("time", [0.01, 1, 10])
def test_the_series_of_a_brain_are_scipy_s_matrices(time, x64):
    gains = haemodynamics.draw_brain(jax.random.key(3), 12).gains
    leak = np.eye(12) - gains
    np.testing.assert_allclose(haemodynamics.exponential(-leak * time), linalg.expm(-leak * time), atol=1e-10)
    np.testing.assert_allclose(all_paths(gains, haemodynamics.DOUBLINGS), linalg.inv(leak), atol=1e-10)
