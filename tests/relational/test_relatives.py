from dataclasses import replace
from pathlib import Path

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import pytest

from sidec_jax import InputError, RelationalModel, infer, paper_settings, score
from sidec_jax.methods import METHODS, configure
from sidec_jax.relational import isidg, mpm, rcsi
from sidec_jax.relational.fit import fit
from sidec_jax.relational.settings import default_settings

TINY = {"relational.encoder": "mlp", "width": 24, "steps": 700, "checks": 2, "learning_rate": 6e-3}


def drifting(count, links=None, seed=0):
    rng = np.random.default_rng(seed)
    links = (rng.random((count, 3, 3)) < 0.5) * ~np.eye(3, dtype=bool) if links is None else links
    links, series = np.broadcast_to(links, (count, 3, 3)), [rng.normal(size=(count, 3, 4))]
    for _ in range(5):
        gaps = series[-1][:, :, None] - series[-1][:, None]
        series.append(series[-1] + 0.1 * np.einsum("rst,rstf->rtf", links, gaps))
    return np.stack(series, axis=1), links


@pytest.mark.parametrize("method", ["acd", "ipsi-mpm", "rcsi"])
def test_each_learns_the_edges_of_held_out_trajectories(method, tmp_path):
    more = {"rounds": 1, "prior_steps": 200, "rollout": 2} if method == "ipsi-mpm" else {"stretches": 4}
    infer(drifting(2000)[0], method, **TINY | more).save(tmp_path)
    series, links = drifting(200, seed=1)
    assert score(infer(series, method, model=tmp_path), links).accuracy > 0.8
    if method == "acd":
        model = RelationalModel.load(tmp_path)
        backbone = model.networks.backbone.clone(settings=replace(model.settings, adaptation=100))
        adapted = replace(model, networks=model.networks._replace(backbone=backbone))
        before, after = (
            np.mean(np.abs(each.type_probabilities(series)[:, 1] - links)) for each in (model, adapted)
        )
        assert after < before


def test_isidg_finds_a_shared_graph_and_is_not_used_on_another():
    ring = np.roll(np.eye(3, dtype=bool), 1, axis=1)
    graph = infer(drifting(2000, ring)[0], "isidg", **TINY | {"stretches": 4})
    np.testing.assert_array_equal(graph.selected, ring)
    np.testing.assert_array_equal(graph.model.known_graph & ~np.eye(3, dtype=bool), ring)
    with pytest.raises(InputError, match="ruled out pairs"):
        configure("isidg", model=graph.model)


def test_edges_interact_through_flax_s_gru_or_through_attention_that_ignores_order(rng):
    items, order = rng.normal(size=(4, 3, 8)).astype(np.float32), np.array([2, 0, 3, 1])
    found, variables = mpm.Interaction("gru").init_with_output(jax.random.key(0), items, False)
    state = np.zeros((3, 8), np.float32)
    for item, expected in zip(items, found, strict=True):
        state = nn.GRUCell(8).apply({"params": variables["params"]["GRUCell_0"]}, state, item)[0]
        np.testing.assert_allclose(state, expected, atol=1e-5)
    found, variables = mpm.Interaction("attention").init_with_output(jax.random.key(0), items, False)
    np.testing.assert_allclose(
        mpm.Interaction("attention").apply(variables, items[order], False), found[order], atol=1e-5
    )


def test_the_penalties_have_their_closed_forms():
    series, even = np.zeros((1, 5, 3, 2), np.float32), jnp.log(jnp.full((1, 3, 3, 2), 0.5))
    network = mpm.Mpm(paper_settings("mpm"))
    assert network.penalty(series, even) == 0
    lopsided = even.at[0, 0, 1].set(jnp.log(jnp.array([0.9, 0.1])))
    assert float(network.penalty(series, lopsided)) == pytest.approx(100 * 0.4 * np.log(9) / 3, rel=1e-4)
    series[:, :, 0] = 1  # ten values apart from both others, which gives four ordered pairs
    expected = 50 * 4 * 0.5 * 10 / 9 - 20 * np.log(1) + 5 * 6 / 9
    assert float(isidg.Isidg(paper_settings("isidg")).penalty(series, even)) == pytest.approx(
        expected, rel=1e-4
    )


def test_the_reservoir_has_its_published_shape():
    for into, recurrent, _ in rcsi.reservoir(7):
        assert set(np.count_nonzero(into, axis=1)) == set(np.count_nonzero(recurrent, axis=0)) == {10}
        assert np.abs(np.linalg.eigvals(recurrent)).max() == pytest.approx(0.99, rel=1e-4)


def test_steps_bound_every_network_of_ipsi():
    shares = []
    settings = replace(default_settings("ipsi"), encoder="mlp", width=8, steps=2, checks=1, rounds=1)
    fit(drifting(30)[0], "ipsi", 0, settings, report=lambda *told: shares.append(told))
    assert shares == [("Training NRI", 0), ("Training prior 1", 0), ("Training joint model 1", 0)]


@pytest.mark.parametrize("method", ["nri", "acd", "mpm", "ipsi-mpm", "isidg", "rcsi"])
def test_a_method_takes_its_published_preset_and_refuses_another_s_settings(method):
    assert configure(method, relational=paper_settings(method)).relational.width == 256
    with pytest.raises(InputError, match="is a setting of"):
        configure(method, **{"symmetry" if method == "acd" else "adaptation": 3})
    assert METHODS[method].relational == default_settings(method)


def test_a_stored_model_of_format_2_types_as_it_did():
    stored = Path(__file__).parents[1] / "stored" / "relational-model-2"
    model = RelationalModel.load(stored / "model.npz")
    assert model.method == "mpm"
    np.testing.assert_allclose(
        model.type_probabilities(drifting(2)[0]), np.load(stored / "types.npy"), atol=1e-3
    )
