"""Data that is read piece by piece gives the same answer, in bounded memory and with few compilations."""

import jax
import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sidec_jax import InputError, infer, load
from sidec_jax.cleaning import spikes
from sidec_jax.data import runs, trajectories
from sidec_jax.devices import stream_moments
from sidec_jax.pcor import lagged_moments, row_moments

pytestmark = pytest.mark.usefixtures("x64")


@pytest.fixture
def small_pieces(monkeypatch):
    def shrink():
        monkeypatch.setattr(runs, "LARGEST_COPY", 0)
        monkeypatch.setattr(runs, "CELLS_PER_BLOCK", 300)
        monkeypatch.setattr(trajectories, "CELLS_PER_CHUNK", 1)

    return shrink


@given(st.lists(st.tuples(st.integers(1, 3), st.integers(2, 6)), min_size=1, max_size=4))
def test_chunks_of_any_shapes_merge_to_numpy_s_covariance(shapes):
    rng = np.random.default_rng(0)
    chunks = [1e6 + rng.normal(size=(*shape, 2)) for shape in [(3, 6), *shapes]]
    rows = np.vstack([np.hstack([run[:-1], run[1:]]) for chunk in chunks for run in chunk])
    moments = stream_moments(lagged_moments, iter(chunks))
    assert moments.rows == len(rows)
    np.testing.assert_allclose(moments.covariance, np.cov(rows.T, bias=True), atol=1e-8)


def test_no_chunks_or_chunks_of_other_nodes_are_errors():
    with pytest.raises(InputError, match="same nodes"):
        stream_moments(lagged_moments, [np.ones((1, 4, 3)), np.ones((1, 4, 2))])
    with pytest.raises(InputError, match="no chunks"):
        stream_moments(lagged_moments, [])


@pytest.mark.parametrize("shape", [(3077, 3), (1700, 401)])
def test_blocked_and_split_products_match_numpy(rng, shape):
    rows, weights = rng.normal(size=shape), rng.random(shape[0]).round(1)
    moments = jax.jit(row_moments)(rows, weights)
    assert moments.rows == np.count_nonzero(weights)
    np.testing.assert_allclose(moments.covariance, np.cov(rows.T, aweights=weights, bias=True), atol=1e-12)


@pytest.mark.parametrize("encoder", [None, np.arcsinh])
def test_a_mapped_file_with_every_repair_equals_the_array(
    autoregression, rng, tmp_path, small_pieces, encoder
):
    series = autoregression(0.4 * np.eye(4) + 0.5 * np.eye(4, k=1), 3000).reshape(10, 300, 4)
    series += 9 * rng.normal(size=(10, 1, 4)) * (encoder is None)
    series[rng.random(series.shape) < 0.03], series[3, 99, 1] = np.nan, 1e40
    series = np.concatenate([series, np.ones((10, 300, 1))], axis=2)
    whole = infer(series, encoder=encoder)
    np.save(tmp_path / "series.npy", series)
    small_pieces()
    streamed = infer(tmp_path / "series.npy", encoder=encoder)
    assert streamed.problems == whole.problems and len(whole.problems) >= 3
    assert streamed.provenance == whole.provenance
    np.testing.assert_allclose(streamed.scores, whole.scores, rtol=1e-4)  # the judge is float32


def test_one_very_long_run_is_repaired_in_pieces(autoregression, tmp_path, monkeypatch):
    series = np.r_[
        autoregression(0.4 * np.eye(4) + 0.5 * np.eye(4, k=1), 2400), autoregression(0.4 * np.eye(4), 600)
    ]
    series[99, 1] = 1e40
    np.save(tmp_path / "series.npy", series)
    whole, longest = infer(series), []
    monkeypatch.setattr(runs, "LONGEST_RUN", 4000)
    monkeypatch.setattr(runs, "LARGEST_COPY", 4000)
    tame = spikes.without_spikes
    monkeypatch.setattr(
        spikes, "without_spikes", lambda run, limits: longest.append(len(run)) or tame(run, limits)
    )
    streamed = infer(tmp_path / "series.npy")
    assert 0 < max(longest) <= 250 and streamed.problems == whole.problems
    np.testing.assert_array_equal(streamed.selected, whole.selected)
    np.testing.assert_allclose(streamed.changes["frame"], [2400] * 3, atol=150)


@pytest.mark.skipif(not psutil.LINUX, reason="reads the process's memory maps")
def test_reading_a_mapped_file_leaves_none_of_it_resident(rng, tmp_path):
    np.save(tmp_path / "series.npy", rng.normal(size=(50, 1000, 10)))
    data = load(tmp_path / "series.npy")
    assert sum(np.isfinite(chunk).sum() for chunk in data.chunks(0)) == 500_000
    (mapping,) = (
        each for each in psutil.Process().memory_maps() if each.path == str(tmp_path / "series.npy")
    )
    assert mapping.rss == 0


def test_nearby_lengths_share_their_compiled_programs(autoregression):
    series = autoregression(0.4 * np.eye(5) + 0.5 * np.eye(5, k=1), 1020)
    jax.clear_caches()

    def compilations(data, **options):
        events = []
        jax.monitoring.register_event_duration_secs_listener(
            listen := lambda name, *_, **__: events.append(name)
        )
        try:
            infer(data, **options)
        finally:
            jax.monitoring.unregister_event_duration_listener(listen)
        return events.count("/jax/core/compile/jaxpr_to_mlir_module_duration")

    assert 0 < compilations(series[:800]) <= 10
    assert compilations(series[:901]) == compilations(series, fdr=0.1) == 0
    assert compilations([series[:300], series[300:880]]) == 0


def test_a_stream_is_traced_once_however_long_it_is(rng):
    traces = []

    def counted(chunk):
        traces.append(chunk.shape)
        return lagged_moments(chunk)

    stream_moments(counted, (rng.normal(size=(count, 5, 2)) for count in (4, 4, 3, 4, 1)))
    assert traces == [(4, 5, 2)] * len(traces) and len(traces) <= 2  # for the shapes, and for the program
