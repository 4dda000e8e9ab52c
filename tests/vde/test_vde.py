from dataclasses import replace

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import integrate, stats

import sidec_jax
from sidec_jax.core import sidec_scores
from sidec_jax.vde.encoding import Encoder, encode, sample_pairs
from sidec_jax.vde.fit import fit_encoders
from sidec_jax.vde.loss import autocorrelation, gaussian_divergence
from sidec_jax.vde.settings import PAPER_VDE, VdeSettings
from sidec_jax.vde.training import init_training
from simulators import springs, vascular_graph

SMALL = VdeSettings(width=8, learning_rate=5e-3, segments=2, segment_steps=150, pairs=4096)


def test_divergence_matches_numerical_integration():
    posterior = stats.norm(0.7, 0.4)
    expected = integrate.quad(
        lambda z: posterior.pdf(z) * (posterior.logpdf(z) - stats.norm.logpdf(z)), -6, 6
    )[0]
    assert gaussian_divergence(jnp.array([0.7]), jnp.log(jnp.array([0.16]))) == pytest.approx(
        expected, rel=1e-5
    )


def test_autocorrelation_is_pearson_for_one_latent_and_counts_each_mode_once(x64, rng):
    now = rng.normal(size=(4000, 2))
    later = now * [0.9, 0.5] + rng.normal(size=now.shape) * np.sqrt([0.19, 0.75])
    assert autocorrelation(now[:, :1], later[:, :1]) == pytest.approx(
        np.corrcoef(now[:, 0], later[:, 0])[0, 1]
    )
    assert autocorrelation(now @ rng.normal(size=(2, 2)), later) == pytest.approx(0.81 + 0.25, abs=0.04)
    assert autocorrelation(now[:, [0, 0]], later[:, [0, 0]]) == pytest.approx(0.81, abs=0.02)


def test_pairs_are_tau_apart_in_one_run_and_node_and_never_missing():
    values = np.arange(2 * 9 * 3, dtype=np.float32).reshape(2, 9, 3, 1)
    values[0, 4] = np.nan
    pairs = np.asarray(sample_pairs(jax.random.key(0), values, 2000, tau=2))[..., 0]
    assert (pairs[:, 1] - pairs[:, 0] == 6).all() and (pairs[:, 0] // 27 == pairs[:, 1] // 27).all()
    assert len(np.unique(pairs[:, 0])) == 2 * 7 * 3 - 6


@pytest.fixture(scope="module")
def slow_and_fast():
    """Pairs whose first feature persists and whose second, much larger, is new noise each step."""
    rng = np.random.default_rng(0)
    pairs = rng.normal(size=(2, 4096, 2, 2)).astype(np.float32) * [1, 50]
    pairs[:, :, 1, 0] = pairs[:, :, 0, 0] + 0.1 * pairs[:, :, 1, 0]
    keys = jax.random.split(jax.random.key(0), 2)
    return keys, pairs, fit_encoders(keys, pairs, SMALL)


def test_every_seed_learns_the_slow_feature(slow_and_fast):
    _, pairs, encoders = slow_and_fast
    latents = jax.vmap(lambda encoder, values: encode(encoder, values, SMALL))(encoders, pairs[:, None])
    for latent, values in zip(latents, pairs, strict=True):
        assert abs(np.corrcoef(latent.ravel(), values[..., 0].ravel())[0, 1]) > 0.9
    assert not np.allclose(*encoders.params["params"]["encoder"]["Dense_0"]["kernel"])


def test_training_depends_on_neither_the_segments_nor_the_other_seeds(slow_and_fast):
    keys, pairs, _ = slow_and_fast
    together = fit_encoders(keys, pairs, replace(SMALL, segments=2, segment_steps=3, dropout=0.3, latents=2))
    alone = fit_encoders(
        keys[1:], pairs[1:], replace(SMALL, segments=1, segment_steps=6, dropout=0.3, latents=2)
    )
    jax.tree.map(lambda both, one: np.testing.assert_allclose(both[1], one[0], atol=1e-3), together, alone)


def test_the_paper_preset_has_the_paper_network():
    shapes = jax.eval_shape(lambda key: init_training(key, 4, PAPER_VDE).params["params"], jax.random.key(0))
    assert [layer["kernel"].shape for layer in shapes["encoder"].values()] == [
        (4, 2048),
        (2048, 2048),
        (2048, 2048),
        (2048, 2),
    ]


def test_bad_settings_are_named():
    with pytest.raises(sidec_jax.InputError, match="tau must be a whole number"):
        VdeSettings(tau=0)


def test_gradients_flow_through_simulate_encode_and_score(x64):
    graph = vascular_graph(jax.random.key(0), 4)
    encoder = Encoder(init_training(jax.random.key(1), 4, SMALL).params, -jnp.ones(4), jnp.ones(4))

    def contrast(stiffness):
        scores = sidec_scores(springs(jax.random.key(2), graph, 10, 12, stiffness), encoder, SMALL)
        return jnp.sum(scores**2 * (2 * graph - 1))

    value_and_slope = jax.jit(jax.value_and_grad(contrast))
    difference = float(value_and_slope(0.5 + 1e-5)[0] - value_and_slope(0.5 - 1e-5)[0]) / 2e-5
    assert abs(difference) > 1e-3 and value_and_slope(0.5)[1] == pytest.approx(difference, rel=1e-5)


def test_a_result_keeps_its_encoder_for_the_pure_function_and_for_new_data(chain, tmp_path, x64):
    graph = sidec_jax.infer(chain, "sidec", vde=SMALL)
    graph.save(tmp_path)
    model, series = sidec_jax.Graph.load(tmp_path).model, chain[None, ..., None]
    scores = jax.jit(jax.vmap(lambda values: sidec_scores(values, model.encoder, model.settings)))
    np.testing.assert_allclose(scores(np.stack([series, series[:, ::-1]]))[0], graph.scores, atol=1e-3)
    np.testing.assert_array_equal(sidec_jax.infer(chain, "sidec", model=tmp_path).scores, graph.scores)
    slopes = jax.jit(jax.grad(lambda encoder: sidec_scores(series, encoder, SMALL)[0, 1]))(model.encoder)
    assert np.abs(slopes.params["params"]["encoder"]["Dense_0"]["kernel"]).max() > 0
    with pytest.raises(sidec_jax.InputError, match="reads 1 features, not 2"):
        sidec_jax.infer(np.concatenate([series, series**2], axis=-1), "sidec", model=model)


class Linear(nn.Module):
    @nn.compact
    def __call__(self, values, training):
        return nn.Dense(1)(values), nn.Dense(1)(values)


def test_a_user_s_network_is_trained_resumed_and_saved(chain, rng, tmp_path):
    series = np.stack([chain, rng.normal(size=chain.shape)], axis=-1)[None]
    settings, activities = replace(SMALL, network=Linear(), learning_rate=0.03), []
    first, again = (
        sidec_jax.infer(
            series,
            "sidec",
            vde=settings,
            checkpoints=tmp_path,
            report=lambda what, _: activities.append(what),
        )
        for _ in range(2)
    )
    assert activities.count("Training the encoder") == SMALL.segments
    np.testing.assert_array_equal(first.scores, again.scores)
    signal, noise = first.model.encoder.params["params"]["encoder"]["Dense_0"]["kernel"][:, 0]
    assert abs(noise) < 0.3 * abs(signal)

    first.save(tmp_path / "result")
    with pytest.raises(sidec_jax.InputError, match="network is Linear"):
        sidec_jax.Graph.load(tmp_path / "result").model(series)
    np.testing.assert_array_equal(
        sidec_jax.VdeModel.load(tmp_path / "result", Linear())(series), first.model(series)
    )


def test_encoding_in_blocks_gives_the_same_latents(rng, monkeypatch, x64):
    monkeypatch.setattr("sidec_jax.vde.trained.BLOCK_ACTIVATIONS", 10 * SMALL.width)
    encoder = Encoder(init_training(jax.random.key(1), 4, SMALL).params, -np.ones(4), np.ones(4))
    model, frames = sidec_jax.VdeModel(encoder, SMALL), rng.normal(size=(2, 7, 3, 4))
    frames[1, 2, 0, 3] = np.nan
    np.testing.assert_allclose(model.on_host(frames), model(frames), atol=1e-12)
