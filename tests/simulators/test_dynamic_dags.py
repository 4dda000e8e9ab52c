import jax
import numpy as np
import pytest

import simulators


@pytest.mark.parametrize("change", [simulators.SLOW_CHANGE, simulators.FAST_CHANGE])
def test_graphs_stay_acyclic_and_change_at_their_rate(change):
    keys = jax.random.split(jax.random.key(0), 100)
    weights = np.asarray(jax.jit(jax.vmap(lambda key: simulators.dynamic_dag(key, change=change)))(keys))
    linked = weights != 0
    assert not np.linalg.matrix_power(1.0 * linked, 10).any()
    assert np.mean(~linked[:, 1:][linked[:, :-1]]) == pytest.approx(change, rel=0.05)
    assert linked.sum(axis=(2, 3)).mean(axis=0) == pytest.approx(0.3 * 45, rel=0.1)
    living = linked[:, 1:] & linked[:, :-1]
    np.testing.assert_array_equal(weights[:, 1:][living], weights[:, :-1][living])


def test_samples_leave_unit_noise():
    weights = simulators.dynamic_dag(jax.random.key(0), 6, 2, density=0.99)
    samples = np.asarray(simulators.dag_samples(jax.random.key(1), weights, 20_000))[..., 0]
    for step in range(2):
        noise = samples[:, step] - samples[:, step] @ weights[step]
        np.testing.assert_allclose(np.cov(noise.T), np.eye(6), atol=0.04)
