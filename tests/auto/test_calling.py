"""Error rates by simulation. experiments/calibration.py and traps.py run the same checks at a larger size."""

import jax
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.api import OLS, add_constant

from benchmarks.reliability import count_calls
from benchmarks.series import sparse_autoregression
from benchmarks.traps import NO_EDGE, ONE_EDGE, noise
from sidec_jax import infer
from sidec_jax.auto.calling import expected_false_share, log_odds
from sidec_jax.auto.judge.ruling import Ruling
from sidec_jax.auto.knowledge import Told
from simulators import worlds

CHAIN = np.eye(3, k=1, dtype=bool)


@pytest.mark.parametrize("name", NO_EDGE)
def test_series_without_edges_select_nothing(name):
    assert (
        sum(not infer(NO_EDGE[name](np.random.default_rng(seed))).selected.any() for seed in range(10)) >= 8
    )


@pytest.mark.parametrize("name", ONE_EDGE)
def test_a_single_edge_is_found(name):
    for seed in range(3):
        assert np.argwhere(infer(ONE_EDGE[name](np.random.default_rng(seed))).selected).tolist() == [[0, 1]]


def test_two_delayed_children_are_not_linked_and_keep_their_delays_and_signs(rng):
    series = noise(rng, frames=1040)
    series[12:, 1] += 0.8 * series[:-12, 0]
    series[35:, 2] -= 0.8 * series[:-35, 0]
    graph = infer(series[40:])
    assert np.argwhere(graph.selected).tolist() == [[0, 1], [0, 2]]
    assert graph.lags[0, 1:3].tolist() == [12, 35] and graph.weights[0, 1] > 0 > graph.weights[0, 2]


@pytest.mark.parametrize(
    "name", ["random_walks", "smooth_signals", "short_panel", "rare_events", "rolling_mean"]
)
def test_a_planted_chain_is_all_that_is_selected(public_data, name):
    if not (path := public_data.parent / "cases" / "files" / f"{name}.csv").exists():
        pytest.skip("the case files are not beside the public data")
    assert np.argwhere(infer(path).selected).tolist() == [[0, 1], [1, 2]]


def test_a_sensor_that_sticks_changes_nothing(chain):
    stuck = chain.copy()
    stuck[200:350, 1] = stuck[200, 1]
    np.testing.assert_array_equal(infer(stuck).selected, CHAIN)


@pytest.mark.parametrize(
    ("strengths", "steps", "settings"),
    [((0.3, 0.3), 1000, {}), ((0.3, 0.3), 1000, {"conditioning": "sparse"}), ((0.5, 0.1), 3000, {})],
    ids=["plain", "selected sets", "weak beside strong"],
)
def test_false_discoveries_are_controlled_with_power(strengths, steps, settings):
    false, found = [], []
    for seed in range(20):
        series, truth = sparse_autoregression(seed, 20, steps, strengths)
        selected = infer(series, **settings).selected
        false.append((selected & ~truth).sum() / max(selected.sum(), 1))
        found.append(selected[truth].mean())
    assert np.mean(false) <= 0.07 and np.mean(found) >= 0.9


def test_probabilities_hold_on_fresh_worlds():
    @jax.jit
    def draw(key):
        world = worlds.draw_world(key, 10, 1000, "imaging")
        return worlds.simulate_world(jax.random.fold_in(key, 1), world, 1, 1000), world.graph

    drawn = [
        (infer(values), np.asarray(truth))
        for values, truth in map(draw, jax.random.split(jax.random.key(9), 60))
    ]
    stated, true = np.array([(graph.probability, truth) for graph, truth in drawn]).swapaxes(0, 1)
    for low, high in (0.1, 0.5), (0.5, 0.9), (0.9, 1):
        within = (stated > low) & (stated <= high)
        assert true[within].mean() == pytest.approx(stated[within].mean(), abs=0.1)
    calls = pd.DataFrame([count_calls(graph.selected, graph.directed, truth) for graph, truth in drawn]).sum()
    assert calls["right"] > 0.92 * calls["selected"] > 200


def test_score_q_and_calls_all_follow_the_probability():
    graph = infer(sparse_autoregression(0, 20, 1000, (0.3, 0.1))[0], fdr=0.1)
    edges = graph.to_frame().query("directed")
    assert edges["probability"].is_monotonic_decreasing and (np.diff(edges["q"]) > -1e-12).all()
    np.testing.assert_allclose(graph.scores, -np.log1p(-graph.probability), rtol=1e-6)
    np.testing.assert_array_equal(graph.selected, graph.q <= 0.1)


@given(st.lists(st.sampled_from([0, 1e-9, 0.01, 0.2, 0.3, 0.49, 0.5, 0.9]), min_size=6, max_size=6))
def test_q_is_the_mean_doubt_of_the_pairs_that_are_at_least_as_sure(doubts):
    doubts = np.array(doubts, np.float32)
    expected = [doubts[doubts <= doubt].mean() if doubt < 0.5 else doubt for doubt in doubts]
    np.testing.assert_allclose(expected_false_share(doubts), expected, rtol=1e-5)


def test_ruling_out_one_direction_hands_its_probability_to_the_other():
    ruling = Ruling(
        np.log([[1, 3], [4, 1]]), np.log(np.full((2, 2), 2)), -np.log(2), np.zeros(3), np.zeros(1)
    )
    both, one = (
        jax.nn.sigmoid(log_odds(ruling, Told(allowed, allowed & False)).edge)
        for allowed in (~np.eye(2, dtype=bool), CHAIN[:2, :2])
    )
    np.testing.assert_allclose([both, one], [[[0, 0.5], [0.6, 0]], [[0, 0.75], [0, 0]]], atol=1e-6)


def test_p_values_are_those_of_the_f_test_but_for_the_floor(autoregression):
    series = autoregression([[0.2, 0.1, 0], [0, 0.2, 0], [0, 0, 0.2]], 800)
    graph = infer(series, lags=2, conditioning="dense", weight_rows=False)
    fit = OLS(series[2:, 1], add_constant(np.c_[series[1:-1], series[:-2]])).fit()
    assert np.log(graph.p[0, 1]) == pytest.approx(np.log(fit.f_test("x1 = 0, x4 = 0").pvalue), rel=0.03)
