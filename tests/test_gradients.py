"""simulate -> encode -> moments -> scores as one function."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import simulators
from benchmarks.gradients import minimise
from sidec_jax.core import edge_scores

pytestmark = pytest.mark.usefixtures("x64")
CHAIN = np.eye(3, k=1, dtype=bool)


def contrast(parameters, key):
    start, stiffness, weights = parameters
    series = simulators.add_noise(key, simulators.springs_from(start, CHAIN, 12, stiffness), 0.1)
    return jnp.sum(edge_scores(series, lambda states: jnp.tanh(states @ weights)) * (2 * CHAIN - 1))


def test_gradients_from_scores_to_physics_match_finite_differences_under_vmap(rng):
    parameters = rng.normal(size=(6, 3, 4)) / 2, np.float64(0.3), rng.normal(size=(4, 2))
    keys = jax.random.split(jax.random.key(0), 2)
    both = jax.jit(jax.vmap(jax.value_and_grad(contrast), (None, 0)))
    for place, gradient in enumerate(both(parameters, keys)[1]):
        step = 1e-6 * rng.normal(size=np.shape(parameters[place]))
        ahead, behind = (
            both((*parameters[:place], parameters[place] + each, *parameters[place + 1 :]), keys)[0]
            for each in (step, -step)
        )
        np.testing.assert_allclose(
            (gradient * step).reshape(2, -1).sum(axis=1), (ahead - behind) / 2, rtol=1e-4
        )


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_gradients_stay_finite_on_noise_free_and_degenerate_data(dtype):
    clean = np.asarray(simulators.netsims(jax.random.key(0), jnp.eye(4, k=1), 6, 10), dtype)
    constant, copied, holed = clean.copy(), clean.copy(), clean.copy()
    constant[:, :, 0], copied[:, :, 1], holed[1:, 2:] = 1, clean[:, :, 2], np.nan
    both = jax.jit(jax.value_and_grad(lambda series: edge_scores(series).sum()))
    for series in clean, constant, copied, holed, 0 * clean:
        assert all(np.isfinite(part).all() for part in both(series))


def test_a_missing_value_leaves_an_encoder_s_gradient_finite(chain):
    series = chain[None, ..., None].copy()
    series[0, 9, 1] = np.nan
    slope = jax.jit(jax.grad(lambda gain: edge_scores(series, lambda frames: jnp.tanh(gain * frames)).sum()))(
        0.5
    )
    assert np.isfinite(slope) and slope != 0


def test_the_core_needs_no_look_at_the_data_to_find_a_chain(chain):
    scores = jax.jit(edge_scores)(chain[None, ..., None])
    np.testing.assert_array_equal(1 - np.exp(-scores) > 0.5, CHAIN)
    np.testing.assert_allclose(
        jax.jit(edge_scores)((chain * [1e3, -2, 1e-3] + 5)[None, ..., None]), scores, atol=1e-5
    )


def test_training_through_the_kernel_finds_the_feature_that_carries_the_edges(chain, rng):
    series = np.stack([chain, 3 * rng.normal(size=chain.shape)], axis=-1)[None]
    found = minimise(
        lambda weights, _: -jnp.sum(edge_scores(series, lambda frames: frames @ weights) ** 2),
        jnp.ones((2, 1)),
        jax.random.key(0),
        steps=100,
        rate=0.1,
    )
    assert abs(found[1, 0]) < 0.15 * abs(found[0, 0])
