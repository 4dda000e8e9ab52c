import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.test_util import check_grads
from scipy.integrate import solve_ivp
from scipy.linalg import expm

from simulators import (
    add_noise,
    lorenz96_from,
    lorenz96_graph,
    netsims,
    netsims_from,
    social_graph,
    springs,
    springs_from,
)

pytestmark = pytest.mark.usefixtures("x64")


def stepwise_springs(start, graph, frames, stiffness):
    x, v = start[..., :2].copy(), start[..., 2:].copy()
    recorded = []
    for step in range(1, 100 * frames + 1):
        pull = np.einsum("ji,rjic->ric", graph, x[:, :, None] - x[:, None, :])
        v += 0.001 * np.clip(stiffness * pull, -100, 100)
        x += 0.001 * v
        high, low = x > 5, x < -5
        x[high], v[high] = 10 - x[high], -abs(v[high])
        x[low], v[low] = -10 - x[low], abs(v[low])
        if step % 100 == 0:
            recorded.append(np.concatenate([x, v], axis=-1))
    return np.stack(recorded, axis=1)


@pytest.mark.parametrize("split", ["train", "valid", "test"])
@pytest.mark.parametrize(
    ("system", "parts", "continue_fn"),
    [("springs", ["loc", "vel"], springs_from), ("netsims", ["bold"], netsims_from)],
)
def test_reproduces_the_benchmark_generator(public_data, split, system, parts, continue_fn):
    def read(part):
        return np.load(public_data / "dosi" / f"{part}_{split}_{system}15r1.npy")

    frames = np.concatenate([read(part) for part in parts], axis=2).swapaxes(2, 3)
    graph = (read("edges").T != 0) & ~np.eye(15, dtype=bool)
    np.testing.assert_allclose(
        continue_fn(frames[:, 0], graph, frames.shape[1] - 1), frames[:, 1:], atol=1e-8, rtol=0
    )


@pytest.mark.parametrize("stiffness", [0.1, 30.0, 900.0], ids=["walls", "clipping", "very stiff"])
def test_springs_stay_exact_outside_the_linear_regime(rng, stiffness):
    graph = rng.random((5, 5)) < 0.4
    start = rng.uniform(-4.9, 4.9, (2, 11, 5, 4))
    batched = jax.jit(jax.vmap(lambda state: springs_from(state, graph, 6, stiffness)))(start)
    for states, result in zip(start, batched, strict=True):
        np.testing.assert_allclose(result, stepwise_springs(states, graph, 6, stiffness), atol=1e-8)


def test_a_bounce_between_two_frames_is_not_missed():
    graph = np.array([[0, 1], [0, 0]])
    start = np.array([[[0.0, 0, 0, 0], [4.98, 0, 2.5, 0]]])  # pulled back before the frame ends
    expected = stepwise_springs(start, graph, 1, 10.0)
    np.testing.assert_allclose(springs_from(start, graph, 1, 10.0), expected, atol=1e-10)


def test_a_spring_moves_only_its_target():
    start = np.array([[[0.0, 0, 0, 0], [1, 0, 0, 0]]])
    frames = springs_from(start, np.array([[0, 1], [0, 0]]), 49)[0]
    assert not frames[:, 0].any()
    np.testing.assert_allclose(frames[:, 1, 0], np.cos(0.1**0.5 * 0.1 * np.arange(1, 50)), atol=1e-3)


def test_spring_gradients_hold_through_a_bounce():
    graph = np.array([[0, 1], [0, 0]])
    start = jnp.array([[[0.0, 1, 0, 0], [4.9, 0, 0.93, 0.2]]])
    simulate = jax.jit(lambda state, stiffness: springs_from(state, graph, 3, stiffness))
    assert simulate(start, 0.1)[0, -1, 1, 2] < 0
    check_grads(simulate, (start, 0.1), order=1, modes=["rev"], eps=1e-6)


def test_netsims_follows_the_matrix_exponential(rng):
    graph = np.triu(np.ones((4, 4)), 1)
    start = rng.normal(size=(3, 4, 1))
    expected = start[..., 0] @ expm(0.1 * 10 * (graph - np.eye(4)))
    np.testing.assert_allclose(netsims_from(start, graph, 10)[:, -1, :, 0], expected, atol=5e-3)


@pytest.mark.parametrize(("simulator", "features"), [(springs, 4), (netsims, 1)])
def test_vmap_over_keys_and_graphs_equals_single_runs(simulator, features):
    keys = jax.random.split(jax.random.key(1), 2)

    def simulate(key):
        return simulator(key, social_graph(key, 6, 0.3), 4, 7)

    batched = jax.jit(jax.vmap(simulate))(keys)
    assert batched.shape == (2, 4, 7, 6, features) and batched.dtype == np.float64
    np.testing.assert_allclose(batched[1], simulate(keys[1]), atol=1e-12)


def test_noise_levels_set_the_deviation():
    levels = jnp.arange(6.0)
    noisy = jax.vmap(lambda level: add_noise(jax.random.key(0), jnp.ones(50_000), level))(levels)
    np.testing.assert_allclose(noisy.std(axis=1), 0.02 * levels, rtol=0.02, atol=1e-12)


def test_lorenz96_matches_scipy_and_its_graph_is_the_jacobian_pattern(rng):
    def velocity(_, x):
        return np.array([(x[(i + 1) % 6] - x[i - 2]) * x[i - 1] - x[i] + 10 for i in range(6)])

    start = rng.normal(size=6)
    expected = solve_ivp(velocity, (0, 0.5), start, rtol=1e-11, atol=1e-11).y[:, -1]
    np.testing.assert_allclose(lorenz96_from(start[None, :, None], 10)[0, -1, :, 0], expected, atol=1e-5)
    moved = np.array([velocity(0, start + nudge) != velocity(0, start) for nudge in np.eye(6)])
    np.testing.assert_array_equal(lorenz96_graph(6), moved & ~np.eye(6, dtype=bool))
