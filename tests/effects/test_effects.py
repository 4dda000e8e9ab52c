import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.tsa.api import VAR
from typer.testing import CliRunner

from benchmarks import stories
from sidec_jax import Graph, InputError, infer, load
from sidec_jax.cli import app
from sidec_jax.effects.refit import without_cycles

EVERY = ~np.eye(3, dtype=bool)


def slopes_with(*edges, memory=0.5):
    """Edges are (source, target, lag, slope)."""
    slopes = np.zeros((max(edge[2] for edge in edges), 3, 3))
    slopes[0] = memory * np.eye(3)
    for source, target, lag, slope in edges:
        slopes[lag - 1, source, target] = slope
    return slopes


@pytest.fixture(scope="module")
def delayed():
    slopes = slopes_with((0, 1, 20, 0.5), (1, 2, 1, -0.6), (1, 2, 2, 0.9))
    series = stories.simulate(np.random.default_rng(0), slopes, 2000) * [1, 100, 0.1] + [5, -3, 1000]
    table = pd.DataFrame(series, pd.date_range("2020-01-01", periods=2000, freq="15min"), list("abc"))
    return table, infer(table)


def test_effects_are_in_the_data_s_units_and_delays_in_seconds(delayed):
    _, graph = delayed
    assert np.argwhere(graph.effects).tolist() == [[0, 1], [1, 2]] and graph.delays[0, 1] == 20 * 900
    low, high = graph.effect_intervals
    assert low[0, 1] < 50 < high[0, 1] < 1.25 * low[0, 1] and low[1, 2] < 3e-4 < high[1, 2]
    assert graph.profile("b", "c")["coefficient"].to_dict() == pytest.approx({1: -6e-4, 2: 9e-4}, rel=0.1)
    assert graph.to_frame().set_index(["source", "target"])["effect"].count() == 2 and graph.changes.empty


def test_the_sign_is_that_of_the_net_effect(rng):
    slopes = slopes_with((0, 1, 1, -0.7), (0, 1, 2, 0.4), (0, 1, 3, 0.4), (0, 1, 4, 0.4))
    graph = infer(stories.simulate(rng, slopes, 2000), fdr=0.2)
    assert graph.weights[0, 1] > 0 and graph.effects[0, 1] == pytest.approx(0.5, abs=0.1)


def test_a_complete_graph_gives_statsmodels_autoregression(chain):
    graph, theirs = infer(chain, known=EVERY, lags=2, same_step=False), VAR(chain).fit(2)
    np.testing.assert_allclose(graph.effects, theirs.coefs.sum(axis=0).T * EVERY, atol=1e-7)
    np.testing.assert_allclose(graph.response(0, 8), theirs.irf(8).irfs[:, :, 0], atol=1e-7)
    np.testing.assert_allclose(
        graph.model.forecast(chain, 5)[0, ..., 0], theirs.forecast(chain[-2:], 5), atol=1e-7
    )
    low, high = graph.response_interval(0, 8)
    np.testing.assert_allclose((high - low)[1:5] / 3.92, theirs.irf(8).stderr()[1:5, :, 0], rtol=0.25)


def test_a_response_is_what_an_intervention_does(delayed):
    slopes, pushes = slopes_with((0, 1, 20, 0.5), (1, 2, 1, -0.6), (1, 2, 2, 0.9)), np.zeros((31, 3))
    pushes[0, 0] = 1
    pushed, calm = (stories.simulate(np.random.default_rng(1), slopes, 31, each) for each in (pushes, 0))
    true, (low, high) = (pushed - calm) * [1, 100, 0.1], delayed[1].response_interval("a", 30, 0.999)
    assert ((low <= true + 1e-9) & (true - 1e-9 <= high)).to_numpy().mean() > 0.95
    np.testing.assert_allclose(delayed[1].response("a", 30) / [1, 100, 0.1], pushed - calm, atol=0.06)


def test_an_edge_within_a_step_acts_at_once_and_gives_no_skill_from_hindsight(rng):
    series = rng.normal(size=(2000, 3))
    series[:, 1] += 2 * series[:, 0]
    series[1:, 2] += series[:-1, 1]
    graph = infer(series, known=[(0, 1), (1, 2)])
    np.testing.assert_allclose(graph.response(0, 1), [[1, 2, 0], [0, 0, 2]], atol=0.12)
    np.testing.assert_allclose(graph.model.skill, [0, 0, 5 / 6], atol=0.05)


def test_forecasts_carry_cycles_copies_and_constants_on(delayed, rng):
    slopes, season = slopes_with((0, 1, 1, 0.6)), 20 * np.sin(np.arange(2012) * 2 * np.pi / 24)[:, None]
    series = stories.simulate(rng, slopes, 2012) + season * [1, -1, 2]
    series = np.c_[series, 3 - 2 * series[:, 1], np.full(2012, 7)]
    graph = infer(series[:2000])
    assert graph.effects[0, 3] == pytest.approx(-2 * graph.effects[0, 1]) and graph.effect_errors[0, 3] > 0
    ahead = graph.model.forecast(series[:2000], 12)[0, ..., 0]
    assert np.abs(ahead - series[2000:])[:, :3].mean() < 2 and (ahead[:, 4] == 7).all()
    np.testing.assert_allclose(ahead[:, 3], 3 - 2 * ahead[:, 1])


def test_the_command_gives_responses_and_forecasts_by_name(delayed, tmp_path, monkeypatch):
    table, graph = delayed
    monkeypatch.chdir(tmp_path)
    graph.save("out")
    table[list("cab")].to_csv("new.csv")
    assert "high" in CliRunner().invoke(app, ["response", "out", "a", "--steps", "21"]).output
    assert CliRunner().invoke(app, ["forecast", "out", "new.csv", "--out", "next.npy"]).exit_code == 0
    np.testing.assert_allclose(np.load("next.npy"), graph.model.forecast(table, 20)[:, :, [2, 0, 1]])
    with pytest.raises(InputError, match="time steps of 900"):
        graph.model.forecast(replace(load(table), step=60.0), 1)
    with pytest.raises(InputError, match="no node named 'z'"):
        graph.response("z")
    with pytest.raises(InputError, match="result of auto"):
        infer(table, "pcor").response("a")


@pytest.mark.parametrize("runs", [1, 20])
def test_a_change_is_named_with_its_moment_but_a_louder_stretch_is_none(rng, runs):
    before, after, frames = (
        slopes_with((0, 1, 1, 0.5), (1, 2, 1, 0.5)),
        slopes_with((0, 1, 1, 0.5)),
        1000 // runs,
    )
    series = [
        np.r_[stories.simulate(rng, before, frames), stories.simulate(rng, after, frames)]
        for _ in range(runs)
    ]
    graph = infer(series)
    (change,) = graph.changes.itertuples()
    assert (change.source, change.target) == ("1", "2") and "time-varying" in str(graph.verdict)
    assert change.frame == pytest.approx(frames, rel=0.1) and (change.before, change.after) == pytest.approx(
        (0.5, 0), abs=0.12
    )
    louder = np.where(np.arange(2000) < 1000, 1, 3)[:, None]
    assert infer(stories.simulate(rng, before, 2000) * louder).changes.empty


@given(seed=st.integers(0, 2**16))
def test_edges_within_a_step_form_no_cycle(seed):
    rng = np.random.default_rng(seed)
    edges = (rng.random((6, 6)) < 0.5) & ~np.eye(6, dtype=bool)
    within = edges & (without_cycles(edges, np.zeros((6, 6), int), rng.random((6, 6))) == 0)
    assert within.any() and not np.linalg.matrix_power(1 * within, 6).any()


def test_a_stored_linear_model_of_format_1_responds_as_it_did():
    stored = Path(__file__).parents[1] / "stored" / "graph-4"
    assert json.loads((stored / "run.json").read_text())["format_version"] == 4
    graph = Graph.load(stored)
    assert graph.response("a", 1)["b"][1] == pytest.approx(graph.effects[0, 1]) == pytest.approx(0.7, abs=0.1)
    assert len(graph.to_frame()) == 4 and graph.changes.empty and graph.preview.shape[1] == 3


@pytest.mark.filterwarnings("error:Explicitly requested dtype")
def test_an_edge_that_reverses_is_found_though_it_cancels_overall(rng):
    series = np.concatenate(
        [stories.simulate(rng, slopes_with((0, 1, 1, slope)), 700) for slope in (0.4, -0.4)]
    )
    (change,) = infer(series).changes.itertuples()
    assert (change.source, change.target) == ("0", "1") and change.before > 0.25 and change.after < -0.25
