"""Tiny models on a system that is learnt in seconds: linked nodes drift towards each other."""

import json
from dataclasses import replace
from pathlib import Path

import jax
import numpy as np
import pytest
from typer.testing import CliRunner

from benchmarks.relational import edge_accuracy
from sidec_jax import Graph, InputError, RelationalModel, RelationalSettings, infer, load, score
from sidec_jax.cli import app
from sidec_jax.relational import meta_dataset
from sidec_jax.relational.backbone import Nri
from sidec_jax.relational.fit import _training_windows, fit

TINY = RelationalSettings(encoder="mlp", width=24, stretches=4, steps=800, checks=2, learning_rate=6e-3)


def drifting(count, links=None, frames=6, seed=0):
    rng = np.random.default_rng(seed)
    links = (rng.random((count, 3, 3)) < 0.5) * ~np.eye(3, dtype=bool) if links is None else links
    links, series = np.broadcast_to(links, (count, 3, 3)), [rng.normal(size=(count, 3, 4))]
    for _ in range(frames - 1):
        series.append(
            series[-1] + 0.1 * np.einsum("rst,rstf->rtf", links, series[-1][:, :, None] - series[-1][:, None])
        )
    return np.stack(series, axis=1), links


def held_out_accuracy(model):
    series, links = drifting(200, seed=1)
    return edge_accuracy(model.type_probabilities(series).argmax(axis=1), links)


@pytest.fixture(scope="module")
def checkpoints(tmp_path_factory):
    return tmp_path_factory.mktemp("checkpoints")


@pytest.fixture(scope="module")
def graph(checkpoints):
    return infer(drifting(2000)[0], "nri", relational=TINY, checkpoints=checkpoints)


def test_nri_learns_the_edges_of_held_out_trajectories_and_which_type_is_none(graph):
    assert held_out_accuracy(graph.model) > 0.85 and len(graph.settings["no_edge_types"]) == 1
    assert graph.type_probabilities.shape == (2000, 2, 3, 3)
    np.testing.assert_allclose(graph.type_probabilities.sum(axis=1)[0], 1 - np.eye(3))


def test_a_saved_model_pools_a_new_graph_and_forecasts(graph, tmp_path):
    chain = np.eye(3, k=1, dtype=bool)
    series, _ = drifting(100, chain, frames=9, seed=2)
    graph.save(tmp_path / "trained")
    pooled = infer(series, "nri", model=tmp_path / "trained")
    assert score(pooled, chain).f1 == 1
    np.testing.assert_array_equal(pooled.scores, infer(series, "nri", model=graph.model).scores)

    np.save(tmp_path / "past.npy", series[:, :6])
    command = ["forecast", str(tmp_path / "trained"), str(tmp_path / "past.npy"), "--steps", "3"]
    assert CliRunner().invoke(app, [*command, "--out", str(tmp_path / "next.npy")]).exit_code == 0
    errors = np.load(tmp_path / "next.npy") - series[:, 6:]
    assert np.mean(errors**2) < 0.5 * np.mean((series[:, 5:6] - series[:, 6:]) ** 2)
    assert CliRunner().invoke(app, [*command, "--out", str(tmp_path / "past.npy")]).exit_code == 2


def test_a_killed_run_resumes_to_the_same_model(graph, tmp_path):
    shares = []

    def kill_late(_, share):
        shares.append(share)
        if shares == [0, 0.125, 0.25, 0.375, 0.5, 0.625]:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fit(drifting(2000)[0], "nri", 0, TINY, tmp_path, kill_late)
    model, _ = fit(drifting(2000)[0], "nri", 0, TINY, tmp_path, kill_late)
    assert shares[6:] == [0.5, 0.625, 0.75, 0.875]
    jax.tree.map(np.testing.assert_array_equal, model.networks.variables, graph.model.networks.variables)


def test_ipsi_learns_in_rounds_and_reuses_nri_s_stage(graph, checkpoints, tmp_path):
    settings, activities = replace(TINY, prior_steps=300), []
    model, seconds = fit(
        drifting(2000)[0], "ipsi", 0, settings, checkpoints, lambda name, _: activities.append(name)
    )
    assert list(seconds) == ["NRI", "prior 1", "joint model 1", "prior 2", "joint model 2"]
    assert "Training NRI" not in activities and held_out_accuracy(model) > 0.85
    model.save(tmp_path / "model.npz")
    assert held_out_accuracy(RelationalModel.load(tmp_path / "model.npz")) == held_out_accuracy(model)


def test_the_meta_start_and_both_ablations_learn_with_another_backbone(monkeypatch, tmp_path):
    class Cautious(Nri):
        def edge_logits(self, *arguments):
            return super().edge_logits(*arguments) / 2

    monkeypatch.setattr(meta_dataset, "SYSTEMS", [("F", 0)])
    changes = {"meta_types": ("null", "attractive"), "meta_size": 100, "meta_steps": 20, "rounds": 1}
    settings = replace(TINY, together=True, embedding="mlp", null_type=True, **changes)
    model, _ = fit(drifting(2000)[0], "ipsi", 0, settings, backbone=Cautious)
    assert held_out_accuracy(model) > 0.75 and list(model.is_edge) == [False, True]
    model.save(tmp_path / "model.npz")
    with pytest.raises(InputError, match="backbone is Cautious"):
        RelationalModel.load(tmp_path / "model.npz")


def test_if_every_pair_interacts_no_type_is_none():
    signs = np.random.default_rng(0).choice([-1, 1], (2000, 3, 3))
    graph = infer(drifting(2000, signs)[0], "nri", relational=TINY)
    assert (
        graph.selected.sum() == 6
        and not graph.settings["no_edge_types"]
        and "Every edge type" in graph.problems[0]
    )


def test_a_network_that_has_learned_nothing_says_so_and_selects_nothing(graph):
    untrained = infer(drifting(2000)[0], "nri", relational=replace(TINY, steps=2))
    assert "learned nothing" in untrained.problems[0] and not untrained.selected.any()
    assert not graph.problems


def test_stored_results_of_format_2_open_whole():
    stored = Path(__file__).parents[1] / "stored"
    assert json.loads((stored / "graph-2" / "run.json").read_text())["format_version"] == 2
    graph = Graph.load(stored / "graph-2")
    with np.load(stored / "graph-2" / "graph.npz") as archive:
        for name, array in archive.items():
            np.testing.assert_array_equal(getattr(graph, name), array, strict=True)
    series = np.load(stored / "graph-2" / "series.npy")
    np.testing.assert_allclose(graph.model.type_probabilities(series), graph.type_probabilities, atol=2e-2)
    assert np.isfinite(graph.model.forecast(series, 2)).all()


@pytest.mark.parametrize(
    ("shape", "options", "message"),
    [
        ((2, 49, 4000, 1), {}, r"all pairs of 4,000 nodes need about [\d,.]+ GiB.*'auto'"),
        ((5, 49, 3, 1), {}, "Too few trajectories"),
        ((50, 9, 3, 1), {}, "cnn encoder needs 15"),
        ((50, 49, 3, 1), {"relational": RelationalSettings(rounds=3)}, "rounds is a setting of ipsi"),
        ((50, 49, 3, 1), {"model": "nowhere"}, "nowhere"),
        ((50, 49, 3, 1), {"model": 3}, "not int"),
        ((50, 49, 3, 1), {"encoder": np.tanh}, "without your encoder"),
    ],
)
def test_unsuitable_input_is_refused(rng, shape, options, message):
    with pytest.raises(InputError, match=message):
        infer(rng.normal(size=shape), "nri", **options)


def test_a_model_refuses_data_that_it_cannot_read(graph):
    series, _ = drifting(3)
    with pytest.raises(InputError, match="of 4 features"):
        graph.model.forecast(series[..., :2], 1)
    with pytest.raises(InputError, match="Trajectory 1 has no 6 complete frames"):
        graph.model.type_probabilities([series[0], series[1, :5]])


def test_a_few_short_trajectories_are_left_out_and_do_not_shorten_the_windows(graph):
    runs = [*drifting(30)[0], drifting(1, frames=3)[0][0]]
    assert _training_windows(load(runs), TINY).shape[:2] == (30, 6)
    found, clean = (infer(each, "nri", model=graph.model) for each in (runs, runs[:-1]))
    np.testing.assert_allclose(found.scores, clean.scores, atol=1e-6)
    assert "'30'" in found.problems[0] and not found.type_probabilities[30].any()


def test_a_saved_model_matches_features_by_name_and_refuses_another_time_step(graph, tmp_path):
    replace(graph.model, feature_names=tuple("abcd"), time_step=1.0).save(tmp_path / "no-suffix")
    model, series, order = RelationalModel.load(tmp_path / "no-suffix"), drifting(3)[0], [2, 0, 1, 3]
    shuffled = replace(load(series[..., order]), feature_names=tuple("cabd"))
    np.testing.assert_array_equal(model.forecast(shuffled, 2), model.forecast(series, 2)[..., order])
    for change, message in [({"feature_names": tuple("abcx")}, "'x'"), ({"step": 10.0}, "time steps of 1,")]:
        with pytest.raises(InputError, match=message):
            model.type_probabilities(replace(shuffled, **change))


def test_a_stale_damaged_or_foreign_model_file_is_neither_used_nor_replaced(graph, tmp_path):
    graph.model.save(file := tmp_path / "relational-model.npz")
    with pytest.raises(InputError, match="not part of a result"):
        graph.save(tmp_path)
    (tmp_path / "run.json").write_text((Path(__file__).parents[1] / "stored/graph-1/run.json").read_text())
    with pytest.raises(InputError, match="has no model"):
        RelationalModel.load(tmp_path)
    np.savez(file, **{name: array for name, array in np.load(file).items() if name != "effects"})
    with pytest.raises(InputError, match="incomplete: 'effects'"):
        RelationalModel.load(file)


def test_training_is_keyed_by_what_the_backbone_computes(tmp_path):
    def trained(sharpness):
        class Own(Nri):
            def edge_logits(self, *arguments):
                return sharpness * super().edge_logits(*arguments)

        activities = []
        fit(
            drifting(30)[0],
            "nri",
            0,
            replace(TINY, steps=2),
            tmp_path,
            lambda what, _: activities.append(what),
            Own,
        )
        return bool(activities)

    assert [trained(2), trained(2), trained(3)] == [True, False, True]
