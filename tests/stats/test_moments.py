from functools import reduce

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sidec_jax import load
from sidec_jax.data import trajectories
from sidec_jax.pcor import lagged_moments, merge, row_moments
from sidec_jax.stats.lagged import complete_rows

pytestmark = pytest.mark.usefixtures("x64")


@pytest.mark.parametrize("columns", [3, 401])
def test_matches_numpy(rng, columns):
    rows, weights = rng.normal(size=(50, columns)), rng.random(50)
    moments = jax.jit(row_moments)(rows, weights)
    np.testing.assert_allclose(moments.mean, np.average(rows, axis=0, weights=weights), atol=1e-14)
    np.testing.assert_allclose(moments.covariance, np.cov(rows.T, aweights=weights, ddof=0), atol=1e-13)


@given(seed=st.integers(0, 999), offset=st.sampled_from([0, 1e9]), empty=st.integers(0, 3))
def test_merging_chunks_equals_one_pass_at_any_offset(seed, offset, empty):
    rng = np.random.default_rng(seed)
    rows, weights = rng.normal(size=(4, 10, 3)) + offset, rng.random((4, 10))
    weights[empty] = 0
    merged = reduce(merge, map(row_moments, rows, weights))
    expected = np.cov((rows - offset).reshape(-1, 3).T, aweights=weights.ravel(), ddof=0)
    np.testing.assert_allclose(merged.covariance, expected, atol=1e-6 if offset else 1e-14)
    assert merged.rows == 30


def test_a_gap_removes_only_the_rows_that_need_it(rng):
    series = rng.normal(size=(2, 9, 2))
    series[0, 4, 1] = np.nan
    rows = [np.r_[run[t - 2], run[t]] for run in series for t in range(2, 9)]
    rows = np.array([row for row in rows if not np.isnan(row).any()])
    moments = lagged_moments(series, lag=2)
    assert moments.rows == 12
    np.testing.assert_allclose(moments.covariance, np.cov(rows.T, ddof=0), atol=1e-14)


@given(lengths=st.lists(st.integers(1, 700), min_size=1, max_size=5), lag=st.integers(0, 3))
def test_chunks_hold_every_row_once_and_none_across_runs(lengths, lag):
    rng = np.random.default_rng(0)
    runs = [rng.normal(size=(length, 2)) for length in [*lengths, 10]]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(trajectories, "CELLS_PER_CHUNK", 512)
        moments = reduce(merge, (lagged_moments(chunk[..., 0], lag) for chunk in load(runs).chunks(lag)))
    rows = np.vstack([np.c_[run[:-lag], run[lag:]] if lag else run for run in runs])
    assert moments.rows == len(rows)
    np.testing.assert_allclose(moments.covariance, np.cov(rows.T, ddof=0), atol=1e-12)


def test_float32_products_are_not_rounded_to_tf32(rng):
    rows = rng.normal(size=(256, 256)).astype(np.float32)
    moments = jax.jit(row_moments)(rows, np.ones(256, np.float32))
    assert moments.scatter.dtype == np.float32
    np.testing.assert_allclose(moments.covariance, np.cov(rows.T.astype(float), ddof=0), atol=5e-6)


@given(st.lists(st.integers(1, 9), min_size=1, max_size=12), st.integers(0, 3), st.integers(0, 99))
def test_complete_rows_are_counted_within_each_run(lengths, lags, seed):
    rng = np.random.default_rng(seed)
    runs = [np.where(rng.random((length, 2, 1)) < 0.1, np.nan, 1) for length in sorted(lengths)]
    expected = sum(not np.isnan(run[t - lags : t + 1]).any() for run in runs for t in range(lags, len(run)))
    assert complete_rows(runs, lags) == expected and complete_rows(runs, 10**12) == 0
