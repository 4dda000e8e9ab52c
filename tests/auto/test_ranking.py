"""`auto` with no settings, on systems that each need a different one of its choices."""

import jax
import numpy as np
import pytest

import simulators
from sidec_jax import compare, infer, score


def chosen(graph):
    return {name: choice["value"] for name, choice in graph.settings["choices"].items()}


@pytest.mark.parametrize("noise", [0, 5])
@pytest.mark.parametrize("dynamics", [simulators.springs, simulators.netsims])
def test_vascular_networks_are_ranked_and_called(x64, dynamics, noise):
    truth = simulators.vascular_graph(jax.random.key(1), 10)
    data = simulators.add_noise(jax.random.key(2), dynamics(jax.random.key(3), truth, 600), noise)
    graph = infer(data)
    result = score(graph, truth)
    assert result.auroc > 0.995 and result.f1 >= 0.94
    assert not chosen(graph)["detrend"] and (chosen(graph)["lags"] > 1) == bool(noise)


def test_explosive_growth_is_weighted_down(x64):
    truth = simulators.social_graph(jax.random.key(0), 40, 0.3)
    data = simulators.netsims(jax.random.key(1), truth, 400)
    assert np.abs(data).max() > 1e20
    assert score(infer(data), truth).auroc > 0.99


@pytest.mark.parametrize("forcing", [10.0, 40.0])
def test_lorenz96_needs_products(x64, forcing):
    graph = infer(simulators.lorenz96(jax.random.key(0), forcing=forcing))
    assert chosen(graph)["nonlinear"] and score(graph, simulators.lorenz96_graph(20)).auroc > 0.98


def test_an_even_coupling_is_invisible_without_the_basis(rng):
    truth, series = np.eye(10, k=1, dtype=bool), rng.normal(size=(2000, 10))
    for t in range(1, len(series)):
        series[t] += 0.3 * series[t - 1] + (np.cos(series[t - 1]) - 0.55) @ truth
    assert score(infer(series), truth).auroc > 0.99 > 0.9 > score(infer(series, nonlinear=False), truth).auroc


def test_each_edge_gets_its_own_lag_and_sign(autoregression):
    coefficients = np.zeros((4, 3, 3))
    coefficients[0] = 0.7 * np.eye(3)
    coefficients[3, 0, 1], coefficients[1, 1, 2] = -0.4, 0.4
    graph = infer(autoregression(coefficients, 2000))
    assert np.argwhere(graph.selected).tolist() == [[0, 1], [1, 2]]
    assert (graph.lags[0, 1], graph.lags[1, 2]) == (4, 2)
    assert graph.weights[0, 1] < 0 < graph.weights[1, 2]


@pytest.mark.parametrize("noise", ["exponential", "normal"])
def test_a_same_step_edge_has_a_direction_only_if_its_noise_shows_one(rng, noise):
    series = getattr(rng, noise)(size=(2000, 10))
    series[:, ::2] -= 0.6 * series[:, 1::2]
    graph, truth = infer(series), np.kron(np.eye(5), [[0, 0], [1, 0]]) > 0
    np.testing.assert_array_equal(graph.selected, truth if noise == "exponential" else truth | truth.T)
    assert (graph.directed[truth] == (noise == "exponential")).all()
    assert (graph.lags[truth] == 0).all() and (graph.weights[truth] < 0).all()
    assert not infer(series, same_step=False).selected.any()


def test_overrides_are_obeyed_and_recorded(chain):
    wanted = {"lags": 2, "conditioning": "sparse", "detrend": False}
    wanted |= {"nonlinear": False, "same_step": False, "weight_rows": False, "despike": False, "floor": False}
    graph = infer(chain, **wanted)
    assert chosen(graph).items() >= wanted.items() and not chosen(graph)["long_delays"]
    assert {graph.settings["choices"][name]["reason"] for name in wanted} == {"Set by the user."}
    assert np.argwhere(graph.selected).tolist() == [[0, 1], [1, 2]]


def test_five_hundred_densely_linked_balls_are_found():
    (run,) = compare(["auto"], ["BALLS"], 500, seeds=1, trajectories=300).runs.itertuples()
    assert run.auroc > 99 and run.f1 > 95
