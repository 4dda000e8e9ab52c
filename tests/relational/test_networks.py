from dataclasses import replace

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal, special

from benchmarks.relational import edge_accuracy
from sidec_jax import PAPER_RELATIONAL, RelationalSettings
from sidec_jax.relational.backbone import Nri
from sidec_jax.relational.layers import Convolution, pair_up, to_matrices, to_pairs
from sidec_jax.relational.meta_dataset import DOUBLED_EXPONENTS, SYSTEMS, simulate_system
from sidec_jax.relational.objectives import Reconstruction
from sidec_jax.relational.windows import cut_windows

KEY, STEP = jax.random.key(0), np.ones(2, np.float32)
TINY = {"width": 8, "channels": 4}


def built(settings, rng):
    batch, objective = (
        {"series": rng.normal(size=(3, 16, 4, 2)).astype(np.float32)},
        Reconstruction(Nri(settings)),
    )
    return objective, jax.jit(objective.init)(KEY, batch, STEP), batch["series"]


@given(st.integers(2, 7))
def test_pairs_are_source_then_target(nodes):
    place = np.arange(nodes)[:, None, None]
    matrices = np.asarray(to_matrices(pair_up(10 * place, place)))
    np.testing.assert_array_equal(
        matrices[0], (10 * place + place[:, 0]) * ~np.eye(nodes, dtype=bool)[..., None]
    )
    np.testing.assert_array_equal(to_pairs(matrices), pair_up(10 * place, place))


def test_the_convolution_is_scipy_s(rng):
    values, layer = rng.normal(size=(12, 3)), Convolution(1, use_bias=False)
    variables = layer.init(KEY, values)
    kernel = np.reshape(jax.tree.leaves(variables)[0], (5, 3))
    np.testing.assert_allclose(
        layer.apply(variables, values), signal.correlate(values, kernel, "valid"), atol=1e-2
    )


@pytest.mark.parametrize(("encoder", "decoder"), [("cnn", "mlp"), ("mlp", "rnn")])
def test_nodes_have_no_order_and_only_edges_carry_influence(rng, encoder, decoder):
    settings = RelationalSettings(3, True, encoder, decoder, **TINY)
    objective, variables, series = built(settings, rng)
    order, logits = (
        [2, 0, 3, 1],
        jax.jit(lambda series: objective.logits(variables, {"series": series}, STEP)),
    )
    np.testing.assert_allclose(logits(series[:, :, order]), logits(series)[:, order][:, :, order], atol=1e-3)

    types, moved = np.zeros((3, 4, 4), int), series + np.eye(4)[:, :1]
    types[:, 0, 2] = 2
    predict = jax.jit(
        lambda series: objective.predict(variables, series, STEP, np.arange(16) < 5, np.eye(3)[types])
    )
    assert list(np.abs(predict(moved) - predict(series)).max(axis=(0, 1, 3)) > 0) == [
        True,
        False,
        True,
        False,
    ]
    moved = series.copy()
    moved[:, 5:] = 9
    np.testing.assert_array_equal(predict(moved), predict(series))


@pytest.mark.parametrize(("decoder", "restarts"), [("mlp", [0, 10]), ("rnn", range(7))])
def test_the_published_loss_is_squared_error_plus_divergence(rng, decoder, restarts, monkeypatch):
    objective, variables, series = built(
        replace(PAPER_RELATIONAL, decoder=decoder, encoder="mlp", **TINY), rng
    )
    log_prior = special.log_softmax(1e5 * rng.normal(size=(3, 4, 4, 2)), axis=-1)
    monkeypatch.setattr(jax.random, "gumbel", lambda *_: 0)
    error, regulariser, _, logits, _ = jax.jit(objective.terms)(
        variables, KEY, {"series": series, "log_prior": log_prior}, STEP
    )
    loss = error + regulariser
    observed, edges = np.isin(np.arange(15), restarts), special.softmax(2 * np.asarray(logits), axis=-1)
    squares = np.sum(
        (np.asarray(objective.predict(variables, series[:, :-1], STEP, observed, edges)) - series[:, 1:]) ** 2
    )
    divergence = special.rel_entr(
        special.softmax(np.asarray(logits), axis=-1), np.maximum(np.exp(log_prior), 1e-8)
    )
    assert loss == pytest.approx(
        (squares / 1e-4 + divergence[:, ~np.eye(4, dtype=bool)].sum()) / 12, rel=1e-3
    )

    def guided(series):
        relaxed = Reconstruction(Nri(replace(objective.backbone.settings, variance=1e30)))
        return relaxed.loss(variables, KEY, {"series": series, "log_prior": log_prior}, STEP)[0]

    assert jax.jit(guided)(series) == pytest.approx(
        divergence[:, ~np.eye(4, dtype=bool)].sum() / 12, rel=1e-3
    )


def test_windows_cover_what_is_complete():
    runs = [np.arange(length, dtype=float).reshape(-1, 1, 1) for length in (10, 3, 4)]
    runs[0][6] = np.nan
    windows, owners = cut_windows(runs, 4)
    assert list(windows[:, 0, 0, 0]) == [0, 2, 0] and list(owners) == [0, 0, 2]


def test_the_meta_dataset_has_its_published_size_and_unit_speed():
    assert (
        len(SYSTEMS) == 26 and 4000 * sum(1 + (power in DOUBLED_EXPONENTS) for _, power in SYSTEMS) == 144_000
    )
    series, forces = simulate_system(KEY, ("B", 1), 100, 3, 8)
    assert 0.7 < np.linalg.norm(series[..., 2:], axis=-1).mean() < 1.4
    assert set(forces[:, 0, 1]) == {0, 2}


def test_accuracy_allows_one_relabelling_but_never_moves_a_null_type(rng):
    truth = rng.integers(3, size=(50, 4, 4))
    assert (
        edge_accuracy((truth + 1) % 3, truth, 3) == 1 == edge_accuracy(-truth % 3, truth, 3, null_type=True)
    )
    assert edge_accuracy((truth + 1) % 3, truth, 3, null_type=True) < 0.5
