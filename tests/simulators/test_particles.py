import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.test_util import check_grads
from scipy.integrate import solve_ivp

import simulators

pytestmark = pytest.mark.usefixtures("x64")
KEY = jax.random.key(0)


@pytest.mark.parametrize(("system", "strength", "exponent"), [("springs", -0.1, 0), ("charged", 1.0, 3)])
def test_reproduces_nri_s_generator(public_data, system, strength, exponent):
    loc, vel, edges = (
        np.load(public_data / "nri" / f"{part}_train_{system}5.npy") for part in ("loc", "vel", "edges")
    )
    frames = np.concatenate([loc, vel], axis=2).swapaxes(2, 3)
    # Close encounters are chaotic, so every frame is checked from the one before it.
    starts, couplings = frames[:, :-1].reshape(-1, 5, 4), edges.repeat(frames.shape[1] - 1, axis=0)
    result = simulators.particles_from(starts, couplings, 1, strength, exponent)
    np.testing.assert_allclose(result[:, 0], frames[:, 1:].reshape(-1, 5, 4), atol=1e-8, rtol=0)


@pytest.mark.parametrize("exponent", [-1, 1.0, 3])
def test_energy_and_momentum_are_conserved(exponent):
    couplings = np.ones((3, 4, 4)) * (-1 if exponent < 0 else 1)
    frames = np.asarray(simulators.particles(KEY, couplings, 10, 0.1, exponent))
    first, second = np.triu_indices(4, 1)
    distance = np.linalg.norm(frames[..., first, :2] - frames[..., second, :2], axis=-1)
    potential = -0.1 * couplings[0, 0, 1] * distance ** (2 - exponent) / (2 - exponent)
    energy = (frames[..., 2:] ** 2).sum(axis=(2, 3)) / 2 + potential.sum(axis=2)
    assert np.ptp(energy, axis=1).max() < 0.01 * np.abs(energy).mean()
    assert np.ptp(frames[..., 2:].sum(axis=2), axis=1).max() < 1e-12


def test_both_spring_simulators_agree_at_the_walls():
    graph = simulators.random_graph(KEY, 5)
    shared = simulators.springs(KEY, graph, 130, 99)
    assert np.abs(shared[..., :2]).max() > 4.95
    np.testing.assert_allclose(
        simulators.undirected_springs(KEY, jnp.tile(graph, (130, 1, 1)), 99), shared, atol=1e-8
    )


def test_couplings_have_their_distributions():
    typed = np.asarray(simulators.random_couplings(KEY, 2000, 4, np.array([0.5, 0.3, 0.2])))
    assert np.array_equal(typed, typed.mT)
    np.testing.assert_allclose(np.bincount(typed[:, 0, 1:].ravel() + 1) / 6000, [0.5, 0.3, 0.2], atol=0.02)
    products = simulators.charge_couplings(KEY, 2000, 3)
    assert (products[:, 0, 1] * products[:, 1, 2] * products[:, 2, 0] == 1).all() and abs(
        products.mean()
    ) < 0.05


def test_particles_work_under_vmap_and_grad():
    couplings = simulators.charge_couplings(KEY, 2, 3)
    run = jax.jit(jax.vmap(lambda law: simulators.particles(KEY, couplings, 2, law[0], law[1])))
    laws = jnp.array([[1.0, 3.0], [0.3, 0.5]])
    np.testing.assert_allclose(run(laws)[0], simulators.charged(KEY, couplings, 2), atol=1e-10)
    check_grads(run, (laws,), order=1, modes=["rev"], eps=1e-6)


def test_kuramoto_matches_scipy(rng):
    graph, start, frequencies = rng.random((4, 4)) < 0.5, rng.uniform(0, 6, 4), rng.uniform(1, 10, 4)

    def velocity(_, phase):
        return frequencies + (graph * np.sin(phase[:, None] - phase)).sum(axis=0)

    expected = solve_ivp(velocity, (0, 2), start, t_eval=np.arange(20) / 10, rtol=1e-11, atol=1e-11).y.T
    phases, _ = simulators.kuramoto_phases(start[None], frequencies[None], graph, 20)
    np.testing.assert_allclose(phases[0], expected, atol=1e-6)


def test_a_driven_oscillator_locks_at_the_closed_form_lag():
    def lag(coupling):
        phases, _ = simulators.kuramoto_phases(
            jnp.zeros((1, 2)), jnp.array([[3.0, 2.0]]), np.eye(2, k=1), 200, coupling
        )
        return phases[0, -1, 0] - phases[0, -1, 1]

    value, slope = jax.jit(jax.value_and_grad(lag))(2.0)
    np.testing.assert_allclose([value, slope], [np.arcsin(0.5), -1 / (2 * np.sqrt(3))], atol=1e-8)


def test_kuramoto_features_with_a_graph_per_trajectory():
    graphs = jnp.array([np.eye(2, k=1), np.eye(2, k=-1)])
    features = jax.jit(jax.vmap(lambda key: simulators.kuramoto(key, graphs, 2)))(KEY[None])[0]
    assert features.shape == (2, 49, 2, 3) and np.abs(features).max() <= 1 + 1e-9
    np.testing.assert_allclose(np.ptp(features[..., 0], axis=1), [[0, 2], [2, 0]])
