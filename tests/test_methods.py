from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import sidec_jax
from benchmarks.series import independent_series
from sidec_jax import InputError, infer
from sidec_jax.methods import METHODS, Evidence, Method, Prepared, configure, from_ranking, register
from sidec_jax.stats.persistence import rows_per_independent_row

CHAIN = np.array([[0, 1, 0], [0, 0, 1], [0, 0, 0]], bool)
SMALL = sidec_jax.VdeSettings(width=8, learning_rate=3e-3, segments=1, segment_steps=100, pairs=1024)


@pytest.mark.parametrize("method", ["auto", "sidec", "lagged-pcor"])
def test_directed_methods_recover_a_chain(chain, method):
    graph = infer(chain, method, **({"vde": SMALL} if method == "sidec" else {}))
    assert graph.names == ("0", "1", "2") and graph.directed.all() and not np.diag(graph.scores).any()
    assert sidec_jax.score(graph, CHAIN).auroc == 1 and graph.selected[CHAIN].all()
    assert graph.weights[0, 1] > 0 > graph.weights[1, 2] and (graph.lags[CHAIN] == 1).all()
    assert isinstance(graph.scores, np.ndarray) and graph.scores.dtype == np.float64


@pytest.mark.parametrize("method", ["pcor", "sidec-v"])
def test_symmetric_methods_claim_no_direction(chain, method):
    graph = infer(chain, method, **({"vde": SMALL} if method == "sidec-v" else {}))
    np.testing.assert_allclose(graph.scores, graph.scores.T)
    assert not graph.directed[CHAIN].any() and graph.selected[CHAIN | CHAIN.T].all()


def test_two_nodes_without_memory_reduce_to_pearson(rng):
    chain = rng.normal(size=(5000, 2))
    expected = stats.pearsonr(chain[:-1, 1], chain[1:, 0])
    graph = infer(chain[:, :2], "lagged-pcor")
    assert (graph.weights[1, 0], graph.p[1, 0]) == pytest.approx(tuple(expected), rel=0.05)


def test_features_are_averaged_and_the_kernels_agree(chain):
    features = [chain, chain[::-1]]
    expected = np.mean([infer(feature, "lagged-pcor").scores for feature in features], axis=0)
    literal = infer(np.stack(features, axis=-1)[None], "lagged-pcor", kernel="literal")
    np.testing.assert_allclose(literal.scores, expected, atol=1e-10)


def test_the_seed_decides_the_network(chain):
    first, again, other = (infer(chain, "sidec", seed, vde=SMALL).scores for seed in (0, 0, 1))
    assert np.array_equal(first, again) and not np.array_equal(first, other)


@pytest.mark.parametrize("method", ["auto", "lagged-pcor"])
def test_forbidden_edges_and_listed_sources_are_respected(chain, method):
    frame = pd.DataFrame(chain, columns=list("abc"))
    for graph in infer(frame, method, forbidden=[("a", "b")]), infer(frame, method, sources=["b", "c"]):
        assert graph.scores[0, 1] == 0 and graph.q[0, 1] == 1 and not graph.selected[0, 1]
        assert graph.selected[1, 2]


@pytest.mark.parametrize("runs", [1, 12], ids=["blocks", "trajectories"])
def test_bootstrap_separates_true_edges_from_chance(chain, runs):
    graph = infer(np.split(chain, runs), bootstrap=30)
    assert (graph.stability[CHAIN] > 0.9).all() and graph.stability[~CHAIN].max() < 0.5
    assert "stability" in graph.to_frame()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"method": "magic"}, "no method 'magic'"),
        ({"fdr": 5}, "fdr must lie"),
        ({"seed": -1}, "seed must be"),
        ({"lags": 0}, "lags must be"),
        ({"lags": 400}, "Too few rows"),
        ({"method": "pcor", "lags": 2}, "setting of auto"),
        ({"sources": ["z"]}, "no node named 'z'"),
        ({"sources": []}, "No edge is left"),
    ],
)
def test_bad_settings_are_named(chain, settings, message):
    with pytest.raises(InputError, match=message):
        infer(chain, **settings)


@pytest.mark.parametrize("method", ["auto", "sidec", "pcor"])
@pytest.mark.parametrize(
    ("data", "message"),
    [
        (np.zeros(30), "shape"),
        (np.zeros((0, 3)), "empty"),
        (np.eye(3), "Too few rows"),
        (np.ones((30, 3)), "two distinct nodes"),
        (np.where(np.eye(30, 3), np.inf, 0), "infinite"),
        (np.full((30, 3), "x"), "real numbers"),
    ],
)
def test_bad_data_is_named(data, message, method):
    with pytest.raises(InputError, match=message):
        infer(data, method)


def test_an_encoder_runs_before_the_method(chain):
    sensors = np.stack([np.exp(chain), chain[::-1]], axis=-1)
    sensors[10, 0, 1] = np.nan
    expected = chain.copy()
    expected[10, 0] = np.nan
    graph = infer([sensors], encoder=lambda frames: np.log(frames[..., :1]))
    np.testing.assert_allclose(graph.scores, infer(expected).scores, atol=1e-6)
    np.testing.assert_array_equal(infer(chain, encoder=SMALL).selected, CHAIN)
    with pytest.raises(InputError, match="Only the last axis"):
        infer(chain, encoder=lambda frames: frames[:, ::2])


def test_problems_are_warned_of(chain):
    with pytest.warns(sidec_jax.DataWarning, match="constant: '3'"):
        infer(np.c_[chain, np.ones(len(chain))])


@dataclass(frozen=True, kw_only=True)
class Slopes(Method):
    """Least squares, as a user would write it."""

    shift: int = 1

    name = "slopes"

    def prepare(self, data, context):
        def apply(data):
            series = data.values[0, ..., 0]
            slopes = np.linalg.lstsq(series[: -self.shift], series[self.shift :])[0]
            ranked = from_ranking(-1 / np.abs(slopes), context.allowed)
            return Evidence(
                ranked.scores, np.abs(slopes) > 0.3, ranked.directed, slopes, weight_unit="target per source"
            )

        return Prepared(apply, self.shift, {"shift": self.shift})


def test_a_new_method_needs_no_change_to_infer(chain, monkeypatch):
    monkeypatch.setitem(METHODS, "slopes", Slopes())
    register(Slopes())
    graph = infer(np.c_[chain, -10 * chain[:, 1], np.ones(600)], "slopes")
    assert graph.weights[0, 1] == pytest.approx(0.7, abs=0.1) and graph.method == "slopes"
    assert graph.weights[0, 3] == pytest.approx(-10 * graph.weights[0, 1])
    assert graph.scores[4, :4].max() < graph.scores[:3, :3].min()
    assert infer(chain, "slopes", shift=2).settings["shift"] == 2
    with pytest.raises(InputError, match="shift is a setting of slopes"):
        infer(chain, shift=2)
    with pytest.raises(InputError, match="already a method"):
        register(METHODS["auto"])


def test_options_reach_nested_settings_and_another_method_s_default_is_harmless():
    method = configure("time-varying", dag=sidec_jax.DagSettings(window=3), penalty=0.5, lags=None, fdr=0.05)
    assert (method.dag, method.lags) == (sidec_jax.DagSettings(penalty=0.5, window=3), 1)
    assert configure("nri", **{"relational.encoder": "mlp"}).relational.encoder == "mlp"


@pytest.mark.parametrize(
    "name",
    [name for name, method in METHODS.items() if not (method.traits.trains or method.traits.per_trajectory)],
)
def test_a_method_s_traits_are_true(chain, name):
    quick = {
        "time-varying": {"window": 4, "max_offset": 0},
        "tigress": {"splits": 5},
        "dyngenie3": {"trees": 5},
    }
    graph = infer(np.split(chain, 60), name, **quick.get(name, {}))
    assert (graph.p is not None) == METHODS[name].traits.p_values
    assert np.allclose(graph.scores, graph.scores.T) != METHODS[name].traits.directed


@pytest.mark.parametrize("memory", [0.95, 1.0])
@pytest.mark.parametrize(
    "method", ["sidec", "lagged-pcor", "pcor", "pearson", "semi-partial", "low-order", "distance"]
)
def test_correlations_select_next_to_nothing_among_independent_persistent_series(method, memory):
    options = {"vde": SMALL} if method == "sidec" else {}
    graphs = [infer(independent_series(seed, 10, 500, memory), method, **options) for seed in range(10)]
    assert sum(not graph.selected.any() for graph in graphs) >= 8


def test_the_allowance_for_autocorrelation_is_bartlett_s():
    series = independent_series(0, 2, 50_000, 0.8)[..., None]
    assert rows_per_independent_row(np.split(series, 50))[0, 0, 1] == pytest.approx(1.64 / 0.36, rel=0.05)
