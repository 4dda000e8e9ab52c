"""Each defect, under default settings, must leave the healthy nodes' graph as it is."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from benchmarks.series import sparse_autoregression
from sidec_jax import infer, load
from sidec_jax.cleaning.nodes import reduce_nodes
from sidec_jax.cleaning.repair import Repairs, repair

STEPS, NODES = 2000, 20
SERIES, TRUTH = sparse_autoregression(0, NODES, STEPS, (0.4, 0.3))
TIME = np.arange(STEPS)[:, None]
BUSIEST = int(np.argmax(TRUTH.sum(axis=0) * TRUTH.sum(axis=1)))


def assert_recovers(graph, truth=TRUTH, healthy=None):
    pairs = np.ix_(*[np.arange(len(truth)) if healthy is None else healthy] * 2)
    scores, selected, truth = graph.scores[pairs], graph.selected[pairs], truth[pairs]
    assert np.isfinite(graph.scores).all() and np.abs(graph.weights).max() <= 1
    assert scores[truth].min() > scores[~truth].max()
    assert selected[truth].all() and selected[~truth].sum() <= 0.2 * truth.sum()


def problems(graph):
    return " ".join(graph.problems)


def test_scattered_missing_values_in_100_nodes(rng):
    series, truth = sparse_autoregression(1, 100, STEPS, (0.4, 0.3))
    series[rng.random(series.shape) < 0.03] = np.nan
    graph = infer(series)
    assert_recovers(graph, truth)
    assert f"{np.isnan(series).sum():,} values are missing" in problems(graph)


@pytest.mark.parametrize("pattern", ["scattered", "one stretch"])
def test_a_mostly_missing_column(rng, pattern):
    series = SERIES.copy()
    series[rng.random(STEPS) < 0.8 if pattern == "scattered" else slice(400, None), BUSIEST] = np.nan
    graph = infer(series)
    assert_recovers(graph, healthy=np.delete(np.arange(NODES), BUSIEST))
    assert f"Mostly missing, so their edges are uncertain: '{BUSIEST}'" in problems(graph)


def test_runs_of_unequal_length():
    assert_recovers(infer(np.split(SERIES, [1, 3, 50, 400, 410, 1500])))


@pytest.mark.parametrize("kind", ["gaps", "irregular"])
def test_uneven_time_stamps(rng, kind):
    frame = pd.DataFrame(SERIES).assign(time=np.cumsum(rng.uniform(0.5, 1.5, STEPS)))
    if kind == "gaps":
        frame = frame.assign(time=TIME).sample(frac=0.8, random_state=0).sort_index()
    assert_recovers(infer(frame))


@pytest.mark.parametrize(
    ("column", "note"),
    [
        (np.full(STEPS, 0.1), "constant: '20'"),
        (np.full(STEPS, np.nan), "nearly empty: '20'"),
        (2 - 3 * SERIES[:, BUSIEST], f"'{BUSIEST}', '20' are duplicates"),
        (SERIES[:, 0] + SERIES[:, BUSIEST], f"swapped: '0', '{BUSIEST}', '20'"),
    ],
    ids=["constant", "empty", "duplicate", "collinear"],
)
def test_a_degenerate_column_is_named_and_harmless(column, note):
    graph = infer(np.c_[SERIES, column])
    assert_recovers(graph, healthy=np.delete(np.arange(NODES), [0, BUSIEST] if "swapped" in note else []))
    assert note in problems(graph)


def test_a_mirrored_copy_shares_its_edges_with_the_opposite_sign():
    graph = infer(np.c_[SERIES, -SERIES[:, BUSIEST]])
    np.testing.assert_array_equal(graph.weights[NODES], -graph.weights[BUSIEST])
    assert graph.scores[NODES, BUSIEST] == 0


def test_more_nodes_than_rows(autoregression):
    truth = np.zeros((120, 120), bool)
    truth[np.arange(0, 20, 2), np.arange(1, 20, 2)] = True
    graph = infer(autoregression(1.0 * truth + 0.2 * np.eye(120), 100))
    np.testing.assert_array_equal(graph.probability > 0.5, truth)


def test_nodes_that_one_growing_mode_dominates_after_their_start_are_no_duplicates(rng):
    start = rng.normal(size=(50, 1, 4))
    values = start + start.mean(axis=2, keepdims=True) * np.expm1(12 * np.arange(8))[:, None]
    assert reduce_nodes(load(values))[0].nodes == 4
    assert reduce_nodes(load(np.concatenate([values, -2 * values[..., :1]], axis=2)))[0].nodes == 4


@pytest.mark.parametrize("cells", [(700, BUSIEST), (0, BUSIEST), (700,), (slice(700, 703), BUSIEST)])
def test_wild_values(cells):
    series = SERIES.copy()
    series[cells] = 1e9
    graph = infer(series)
    assert_recovers(graph)
    assert "wild values" in problems(graph)


@pytest.mark.parametrize("size", [0.5, 1000])
def test_a_different_offset_in_each_run(rng, size):
    assert_recovers(infer(SERIES.reshape(10, -1, NODES) + size * rng.normal(size=(10, 1, NODES))))


@pytest.mark.parametrize(
    "drift",
    [TIME / 500, np.exp(TIME / 500), 3 * np.sin(2 * np.pi * TIME / 288) + TIME / 100, 4.0 * (TIME % 24 < 8)],
    ids=["line", "growth", "cycle on a line", "working hours"],
)
@pytest.mark.parametrize("runs", [1, 5])
def test_a_shared_trend_or_cycle(rng, drift, runs):
    series = SERIES + drift * rng.uniform(0.5, 1.5, NODES)
    assert_recovers(infer(np.split(series, runs)))


def test_clean_data_is_left_alone():
    choices = infer(SERIES).settings["choices"]
    assert not choices["detrend"]["value"] and not choices["despike"]["value"]


def test_data_observed_in_short_bursts():
    frame = pd.DataFrame(SERIES).assign(time=TIME)
    assert_recovers(infer(frame[TIME % 7 < 3]))


def test_a_stretch_filled_by_interpolation():
    series = SERIES.copy()
    series[500:800] = np.linspace(series[500], series[799], 300)
    assert_recovers(infer(series))


def test_spikes_that_another_node_answers_are_events_and_not_wild_values(rng):
    series = rng.normal(size=(1000, 3))
    series[[100, 350, 600, 900], 0] += 300
    series[[200, 450, 800], 2] += 300
    series[5:, 1] += 0.1 * series[:-5, 0]
    assert "3 wild values were treated as missing, in '2'." in infer(series).problems


def test_set_points_that_step_are_not_taken_for_trends_and_cycles(rng):
    heaters = np.c_[rng.uniform(size=12).repeat(20), rng.uniform(size=8).repeat(30)]
    warmth = lfilter([0, 0.005], np.poly([0.97, 0.85]), heaters, axis=0) + 0.002 * rng.normal(size=(240, 2))
    repaired = repair(load(np.c_[heaters, warmth]), Repairs(drift=True))[0].runs[0]
    np.testing.assert_allclose(np.diff(repaired[:, :2, 0], axis=0), np.diff(heaters, axis=0), atol=1e-9)
