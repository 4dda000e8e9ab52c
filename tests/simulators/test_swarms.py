import jax
import numpy as np
import pytest
from scipy.integrate import solve_ivp

from simulators import swarms
from simulators.worlds import logic, populations


@pytest.mark.parametrize(
    "system",
    [
        swarms.Swarm(swarms.morse, friction=0.3),
        swarms.Swarm(swarms.lennard_jones, dimensions=3),
        swarms.Swarm(swarms.fading, aligns=True),
    ],
)
def test_a_swarm_follows_its_equations(system, rng, x64):
    couplings = (rng.random((1, 3, 3)) < 0.7) * (1 - np.eye(3))
    frames = np.asarray(swarms.swarm(jax.random.key(0), system, couplings, 4))[0]

    def rates(_, flat):
        x, v = np.split(flat.reshape(3, -1), 2, axis=1)
        pulls = -system.friction * v
        for source, target in np.argwhere(couplings[0]):
            distance = np.linalg.norm(gap := x[source] - x[target])
            pulls[target] += system.law(distance) * (
                v[source] - v[target] if system.aligns else gap / distance
            )
        return np.c_[v, pulls].ravel()

    expected = solve_ivp(rates, (0, 0.3), frames[0].ravel(), rtol=1e-9, atol=1e-10).y[:, -1]
    np.testing.assert_allclose(frames[3].ravel(), expected, atol=1e-6)


def test_a_lone_species_settles_at_its_capacity():
    system = populations.draw_ecosystem(jax.random.key(0), 2)._replace(
        growth=np.array([0.2, 0.1]),
        interactions=np.array([[-0.1, -0.3], [0, -0.1]]),
        weather=np.zeros((2, 2)),
        error=0,
        logged=False,
    )
    last = populations.simulate_ecosystem(jax.random.key(1), system, 1, 100)[0, -1, :, 0]
    np.testing.assert_allclose(last, [2, 0], atol=1e-4)


def test_a_gate_follows_its_inputs_after_its_delay():
    wiring = np.zeros((8, 3))
    wiring[3, 0] = wiring[4, 1] = wiring[0, 2] = 1
    wiring[1, 2] = -1
    circuit = logic.Circuit(
        wiring[:3] != 0, wiring, np.ones(3, bool), np.array([1, 1, 8]), np.ones(3), np.full((2, 5), 0.05)
    )
    a, b, c = np.asarray(logic.simulate_circuit(jax.random.key(0), circuit, 1, 200))[0, :, :, 0].T
    assert c.any() and (c[2:] == (a * (1 - b))[:-2]).all()
