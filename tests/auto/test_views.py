"""Each kind of view against plain least squares, or against how it was planted."""

import jax
import numpy as np
import pytest

from sidec_jax.auto import Choices, accumulate, make_plan
from sidec_jax.auto.sums import accumulate_continued
from sidec_jax.auto.views import take_views
from sidec_jax.auto.views.names import DIRECTIONS
from sidec_jax.auto.whitening import fit_whitening
from sidec_jax.data.loading import load
from sidec_jax.devices import stream_moments
from sidec_jax.stats import stepwise

pytestmark = pytest.mark.usefixtures("x64")


def partial_correlation(first, second, given):
    basis = np.c_[given, np.ones(len(first))]
    return np.corrcoef([each - basis @ np.linalg.lstsq(basis, each)[0] for each in (first, second)])[0, 1]


def views_of(series, **choices):
    plan = make_plan([series[..., None]], Choices(weight_rows=False, floor=False, **choices)).plan
    return jax.device_get(take_views(plan, accumulate(plan.design, series[None, ..., None])).views)


def test_the_linear_views_are_partial_correlations(autoregression):
    series = autoregression([[0.5, 0.4, 0], [0, 0.4, -0.3], [0, 0, 0.3]], 20_000)
    views, now, last, before = views_of(series, lags=2), series[2:], series[1:-1], series[:-2]
    past = np.c_[last, before]
    expected = {
        "level": partial_correlation(now[:, 0], now[:, 1], past[:, :0]),
        "level, partial": partial_correlation(now[:, 0], now[:, 1], now[:, 2]),
        "one lag": partial_correlation(last[:, 0], now[:, 1], last[:, 1]),
        "pairwise first lag": partial_correlation(last[:, 0], now[:, 1], past[:, [1, 4]]),
        "pairwise, reversed": partial_correlation(now[:, 0], last[:, 1], now[:, 1]),
        "dense one lag": partial_correlation(last[:, 0], now[:, 1], last[:, 1:]),
        "dense one lag, reversed": partial_correlation(now[:, 0], last[:, 1], now[:, 1:]),
        "dense first lag": partial_correlation(last[:, 0], now[:, 1], past[:, 1:]),
        "full residual, partial": partial_correlation(now[:, 0], now[:, 1], np.c_[past, now[:, 2]]),
    }
    # This one is a slope, in deviations of the residual per deviation of what is new in the source's lag.
    slopes, (error,), *_ = np.linalg.lstsq(np.c_[past, now[:, [0, 2]], np.ones(len(now))], now[:, 1])
    size = slopes[0] / np.sqrt(error / len(now) * np.linalg.inv(np.cov(past.T))[0, 0])
    expected["given the present, first lag"] = size / np.hypot(1, size)
    assert {name: views[name][0, 1] for name in expected} == pytest.approx(expected, abs=2e-3)


def test_compiled_forward_selection_matches_brute_force(rng):
    columns = rng.normal(size=(500, 8)) @ (np.eye(8) + 0.3 * rng.normal(size=(8, 8)))
    target = columns[:, [0, 3, 6]] @ [1, 0.5, -0.7] + rng.normal(size=500)
    correlation, floor = jax.numpy.asarray(np.corrcoef(np.c_[columns, target].T)), np.float64(0)
    row_of, with_target = (lambda pivot: correlation[pivot, :8]), correlation[8, :8]
    start = stepwise.given(row_of, with_target, floor, jax.numpy.array([1]), 6)
    sweep = stepwise.forward(row_of, start, floor, np.ones(8, bool), 500, 6)
    chosen = [pivot for pivot in sweep.pivots.tolist() if pivot >= 0]
    assert {0, 3, 6} <= set(chosen) and len(chosen) < 7

    def left(column, given):
        return partial_correlation(
            columns[:, column], target, columns[:, [each for each in given if each != column]]
        )

    for step in range(1, len(chosen)):
        assert chosen[step] == max(
            set(range(8)) - set(chosen[:step]), key=lambda column: abs(left(column, chosen[:step]))
        )
    np.testing.assert_allclose(
        stepwise.given_the_others(sweep, with_target), [left(each, chosen) for each in range(8)], atol=1e-7
    )


def test_the_directions_point_from_cause_to_effect_whatever_the_signs(rng):
    series = rng.exponential(size=(20_000, 3))
    series[:, 1] += 0.6 * series[:, 0]
    views = views_of(series * [1, -1, 1], lags=2)
    assert all(views[name][0, 1] > 0.02 for name in DIRECTIONS), {
        name: views[name][0, 1] for name in DIRECTIONS
    }


def test_shared_volatility_does_not_inflate_the_robust_view(rng):
    series = rng.normal(size=(2000, 20)) * np.where(np.arange(2000) < 100, 8, 1)[:, None]
    views, pairs = views_of(series), np.triu_indices(20, 1)
    plain, robust = (np.std(views[name][pairs]) * 2000**0.5 for name in ("surprise", "surprise, robust"))
    assert plain > 2.5 and robust == pytest.approx(1, abs=0.2)


def test_all_sums_add_across_chunks(rng):
    data = load(rng.exponential(size=(3, 200, 3)))
    design = make_plan(data.runs).plan.design
    whole = accumulate(design, data.values)
    streamed = stream_moments(accumulate_continued, data.chunks(design.reach, 64), design)
    assert design.delays and whole.surprises.counts[10] == 3 * (200 - 4 - 10)
    jax.tree.map(
        lambda one, other: np.testing.assert_allclose(one, other, rtol=1e-4, atol=1e-3), whole, streamed
    )


def test_a_column_that_dies_out_in_its_first_frames_can_be_whitened(rng):
    series = rng.normal(size=(1, 300, 2, 1))
    series[0, :, 1, 0] *= 1e-14
    series[0, :2, 1, 0] = 1
    assert np.isfinite(fit_whitening(series, 4).taps).all()
