import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.series import sparse_autoregression
from sidec_jax import infer
from sidec_jax.stats import sampling as sample

NODES = 12
seeds = st.integers(0, 2**16)


@pytest.fixture(scope="module", params=["clean", "few rows", "awkward"])
def case(request):
    rng = np.random.default_rng(0)
    series = sparse_autoregression(0, NODES, 100 if request.param == "few rows" else 1200, (0.4, 0.3))[0]
    if request.param == "awkward":
        series[1:, 3] += 0.3 * series[:-1, 5] ** 2
        series += 3 * np.sin(np.arange(1200) * 2 * np.pi / 24)[:, None]
        series[rng.random(series.shape) < 0.03] = np.nan
        series[77, 2] = 1e5
    runs = np.split(series, np.array([1, 2, 3, 5, 7]) * len(series) // 10)
    return runs, infer(runs).scores


@given(seed=seeds)
def test_units_and_offsets_change_nothing(case, seed):
    runs, expected = case
    rng = np.random.default_rng(seed)
    unit = 10 ** rng.uniform(-9, 9, NODES) * rng.choice([-1, 1], NODES)
    # Beyond this, float64 itself could no longer hold the variation.
    offset = unit * 10 ** rng.uniform(-9, 9, NODES)
    np.testing.assert_allclose(infer([run * unit + offset for run in runs]).scores, expected, atol=1e-3)


@given(seed=seeds)
def test_the_order_of_columns_and_runs_changes_nothing(case, seed):
    runs, expected = case
    rng = np.random.default_rng(seed)
    order = rng.permutation(NODES)
    scores = infer([runs[place][:, order] for place in rng.permutation(len(runs))]).scores
    np.testing.assert_allclose(scores, expected[np.ix_(order, order)], atol=1e-5)


def test_a_bounded_sample_does_not_depend_on_order_or_units(rng, monkeypatch):
    monkeypatch.setattr(sample, "SAMPLE_CELLS", 600)
    runs, unit = rng.normal(size=(50, 20, 3, 1)), np.array([[1e-9], [5], [1e9]])
    drawn = sample.sample_runs(list(runs))
    assert len(drawn) == 10
    np.testing.assert_allclose(sample.sample_runs(list(runs[::-1] * unit)) / unit, drawn)
