import jax.numpy as jnp
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from benchmarks.series import linear_dag
from sidec_jax import DagSettings, Graph, InputError, infer, score
from sidec_jax.cli import app
from sidec_jax.dag.slices import Slicing

FORWARD = np.eye(10, k=1, dtype=bool)


def turning_chain(offsets, frames=30):
    """Each node follows its left neighbour until the middle of the common clock, and then its right."""
    series = np.random.default_rng(1).normal(size=(len(offsets), frames, 10))
    for t in range(1, frames):
        weights = 0.9 * np.where((t + offsets < frames // 2)[:, None, None], FORWARD, FORWARD.T)
        series[:, t] += np.einsum("ri,rij->rj", series[:, t - 1], weights)
    return series


@pytest.fixture(scope="module")
def planted():
    offsets = np.tile(np.arange(-3, 4), 6)
    return offsets, infer(turning_chain(offsets), "time-varying", same_step=False)


def test_notears_finds_a_dag_whatever_the_common_unit_and_says_what_it_rests_on():
    rows, truth = linear_dag(0, 20, 20, 1000)
    graph, rescaled = infer(rows, "notears"), infer(1e-4 * rows + 7, "notears")
    assert score(graph, truth != 0).f1 >= 0.9 and nx.is_directed_acyclic_graph(graph.to_networkx())
    np.testing.assert_allclose(graph.weights, truth, atol=0.15)
    np.testing.assert_allclose(rescaled.weights, graph.weights, atol=1e-3)
    assert graph.p is None and not graph.directed[graph.selected].any()
    assert "rest on the data's units" in graph.problems[0]


@pytest.mark.parametrize("units", [(1000, 1, 1), (1, 1, 1000), (1e6, 1, 1e-3)])
def test_lagged_edges_survive_a_column_in_other_units_and_a_wild_value(chain, units):
    series = chain * units
    series[300, 1] = -5000
    graph = infer(series, "dynotears")
    np.testing.assert_array_equal(graph.selected, FORWARD[:3, :3])
    assert score(graph, FORWARD[:3, :3]).auroc == 1 and "1 wild values" in graph.problems[0]


def test_a_duplicate_s_weights_are_in_its_own_units(chain):
    weights = infer(np.c_[chain, -100 * chain[:, 1]], "dynotears", same_step=np.False_).weights
    np.testing.assert_allclose([weights[0, 3], weights[3, 2]], [-100 * weights[0, 1], weights[1, 2] / -100])


def test_a_distance_without_a_gradient_at_equal_graphs_is_refused(rng):
    settings = DagSettings(distance=lambda first, second: jnp.linalg.norm(first - second))
    with pytest.raises(InputError, match="use its square"):
        infer(rng.normal(size=(20, 5, 3)), "time-varying", dag=settings)


def test_standardising_removes_each_node_s_unit():
    rows, settings = linear_dag(0, 20, 20, 1000)[0], DagSettings(standardise=True)
    one, other = (infer(data, "notears", dag=settings) for data in (rows, rows * 2.0 ** np.arange(20)))
    np.testing.assert_allclose(one.scores, other.scores, atol=1e-6)


def test_dynotears_separates_same_step_from_lagged_edges(rng):
    series = rng.normal(size=(1500, 3))
    series[2:, 1] += 0.8 * series[:-2, 0]
    series[:, 2] -= 1.5 * series[:, 1]
    series[100, 0] = np.nan
    graph = infer(np.split(series, [400, 410]), "dynotears", lags=2, bootstrap=3)
    np.testing.assert_array_equal(graph.selected, FORWARD[:3, :3])
    assert graph.lag_weights[[2, 0], [0, 1], [1, 2]] == pytest.approx([0.8, -1.5], abs=0.1)
    assert list(graph.lags[graph.selected]) == [2, 0] and list(graph.directed[graph.selected]) == [
        True,
        False,
    ]
    assert (graph.stability[graph.selected] == 1).all()


def test_several_features_give_an_acyclic_graph_of_nodes(rng):
    series = rng.normal(size=(1, 500, 3, 2))
    series[:, :, 1, 0] += 1.5 * series[:, :, 0, 1]
    series[:, :, 2, 1] += 1.5 * series[:, :, 1, 1]
    np.testing.assert_array_equal(infer(series, "notears").selected, FORWARD[:3, :3])


def test_rows_never_cross_the_end_of_a_run(rng, x64):
    runs = [rng.normal(size=(length, 2, 1)) for length in (9, 1, 2, 14)]
    moments = Slicing(2, 14, 1, np.zeros(4, int), np.ones(2)).moments(runs)
    rows = np.array([run[[t, t - 1, t - 2]].ravel() for run in runs for t in range(2, len(run))])
    assert moments.rows.sum() == len(rows)
    np.testing.assert_allclose(np.tensordot(moments.weight, moments.mean, 2), rows.sum(axis=0))


def test_planted_offsets_and_the_change_point_are_recovered(planted):
    offsets, graph = planted
    errors = graph.offsets - offsets
    assert np.mean(errors == np.median(errors)) >= 0.9 and np.ptp(errors) <= 2
    np.testing.assert_array_equal(graph.selected, FORWARD | FORWARD.T)
    changes = graph.times[np.diff(graph.selected_over_time, axis=0).argmax(axis=0) + 1][graph.selected]
    assert np.abs(changes - 15).max() <= 1 and graph.settings["choices"]["distance"]["value"] == "l1"


def test_aligned_trials_get_no_offsets():
    assert not infer(turning_chain(np.zeros(42)), "time-varying", same_step=False).offsets.any()


def test_the_time_axis_is_saved_and_shown(planted, tmp_path):
    graph = planted[1]
    graph.save(tmp_path)
    for name, value in vars(Graph.load(tmp_path)).items():
        np.testing.assert_equal(value, getattr(graph, name))
    edges = pd.read_csv(tmp_path / "edges.csv").set_index(["source", "target"])
    assert edges.loc[(0, 1), ["appears", "disappears"]].tolist() == pytest.approx([1, 15], abs=1)
    assert edges.loc[(1, 0), "appears"] == pytest.approx(15, abs=1) and np.isnan(
        edges.loc[(1, 0), "disappears"]
    )
    assert "When 18 of the 18 selected edges are on" in (tmp_path / "report.html").read_text()


def test_one_long_run_needs_a_window(tmp_path):
    np.save(tmp_path / "run.npy", turning_chain(np.zeros(1), 1201)[0])
    command = ["infer", str(tmp_path / "run.npy"), "--out", str(tmp_path), "--method", "time-varying"]
    refused = CliRunner().invoke(app, command)
    assert refused.exit_code == 2 and "Too few trials for a graph per step" in refused.output
    assert CliRunner().invoke(app, [*command, "--window", "200", "--no-same-step"]).exit_code == 0
    graph = Graph.load(tmp_path)
    assert list(graph.times[graph.selected_over_time[:, 0, 1]]) == [1, 201, 401]


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"penalty": 100}, "penalty of 100 empties"), ({"threshold": 5}, "threshold of 5 empties")],
)
def test_an_emptied_graph_is_explained(chain, settings, message):
    graph = infer(chain, "dynotears", dag=DagSettings(**settings))
    assert not graph.selected.any() and message in graph.problems[0]


def test_noise_gives_no_edge(rng):
    assert "The graph is empty" in infer(rng.normal(size=(600, 3)), "dynotears").problems[0]


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("auto", {"dag": DagSettings(penalty=1)}, "dag is a setting of notears"),
        ("dynotears", {"dag": DagSettings(window=2)}, "window is a setting of time-varying"),
        ("notears", {"lags": 1}, "lags is a setting of"),
        ("notears", {"fdr": 0.1}, "fdr is a setting of auto"),
        ("dynotears", {"lags": 0, "same_step": False}, "no edge is left"),
        ("dynotears", {"lags": 595}, "Too few rows"),
        ("time-varying", {"dag": DagSettings(window=400)}, "too few for two graphs"),
    ],
)
def test_bad_settings_are_named(chain, method, options, message):
    with pytest.raises(InputError, match=message):
        infer(chain, method, **options)


@pytest.mark.parametrize(
    "setting", [{"penalty": -1}, {"smoothing": np.nan}, {"window": 0}, {"distance": "x"}]
)
def test_impossible_values_are_named(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        DagSettings(**setting)
