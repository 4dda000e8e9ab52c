from itertools import combinations

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.dist_dependence_measures import distance_correlation

from sidec_jax import infer

FRAMES = np.random.default_rng(0).normal(size=(80, 5)) @ np.random.default_rng(1).normal(size=(5, 5))


def left_by(node, others):
    given = np.c_[FRAMES[:, list(others)], np.ones(len(FRAMES))]
    return FRAMES[:, node] - given @ np.linalg.lstsq(given, FRAMES[:, node])[0]


def correlation(first, second):
    return stats.pearsonr(first, second).statistic


def low_order(i, j, rest):
    subsets = [subset for order in range(3) for subset in combinations(rest, order)]
    return min(abs(correlation(left_by(i, subset), left_by(j, subset))) for subset in subsets)


EXPECTED = {
    "pearson": lambda i, j, rest: abs(correlation(FRAMES[:, i], FRAMES[:, j])),
    "distance": lambda i, j, rest: distance_correlation(FRAMES[:, i], FRAMES[:, j]),
    "low-order": low_order,
    "semi-partial": lambda i, j, rest: max(
        abs(correlation(FRAMES[:, a], left_by(b, rest))) for a, b in [(i, j), (j, i)]
    ),
}


@pytest.mark.parametrize("method", EXPECTED)
def test_each_baseline_matches_an_independent_implementation(method):
    graph = infer(FRAMES, method)
    for i, j in combinations(range(5), 2):
        expected = EXPECTED[method](i, j, set(range(5)) - {i, j})
        assert (graph.scores[i, j], graph.scores[j, i]) == pytest.approx((expected, expected), abs=1e-6)
        assert not graph.directed[i, j]


def test_pearson_p_values_match_scipy():
    assert infer(FRAMES, "pearson").p[0, 1] == pytest.approx(
        stats.pearsonr(FRAMES[:, 0], FRAMES[:, 1]).pvalue
    )


def test_distance_correlation_selects_a_dependence_that_is_not_linear(rng):
    frames = rng.normal(size=(400, 3))
    frames[:, 1] = frames[:, 0] ** 2
    assert np.argwhere(infer(frames, "distance").selected).tolist() == [[0, 1], [1, 0]]
