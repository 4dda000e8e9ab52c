"""Error rates by simulation. experiments/calibration.py runs the same checks at a larger size."""

import numpy as np
import pytest
from statsmodels.api import OLS, add_constant

from benchmarks.series import independent_series, sparse_autoregression
from sidec_jax import infer


@pytest.mark.parametrize("memory", [0.95, 1.0])
def test_independent_persistent_series_select_nothing(memory):
    empty = [not infer(independent_series(seed, 10, 500, memory)).selected.any() for seed in range(60)]
    assert np.mean(empty) >= 0.9


@pytest.mark.parametrize(
    ("strengths", "steps", "settings"),
    [((0.3, 0.3), 1000, {}), ((0.3, 0.3), 1000, {"conditioning": "sparse"}), ((0.5, 0.1), 3000, {})],
    ids=["plain", "selected sets", "weak beside strong"],
)
def test_false_discoveries_are_controlled_with_power(strengths, steps, settings):
    false, found = [], []
    for seed in range(40):
        series, truth = sparse_autoregression(seed, 20, steps, strengths)
        selected = infer(series, **settings).selected
        false.append((selected & ~truth).sum() / max(selected.sum(), 1))
        found.append(selected[truth].mean())
    assert np.mean(false) <= 0.07 and np.mean(found) >= 0.9


def test_p_values_are_those_of_the_f_test_but_for_the_floor(autoregression):
    series = autoregression([[0.2, 0.1, 0], [0, 0.2, 0], [0, 0, 0.2]], 800)
    graph = infer(series, lags=2, conditioning="dense", weight_rows=False)
    fit = OLS(series[2:, 1], add_constant(np.c_[series[1:-1], series[:-2]])).fit()
    assert np.log(graph.p[0, 1]) == pytest.approx(np.log(fit.f_test("x1 = 0, x4 = 0").pvalue), rel=0.03)
