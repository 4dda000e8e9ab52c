import numpy as np
import pytest
from scipy import integrate, stats

from benchmarks import report_methods
from benchmarks.dream4_score import areas, significance
from sidec_jax.results.evidence import off_diagonal


def test_areas_match_their_definitions():
    # Hits at ranks 2 and 5 of 6: precision while the first and then the second is being reached.
    aupr = sum(integrate.quad(lambda x, misses=m: x / (x + misses), k, k + 1)[0] for k, m in [(0, 1), (1, 3)])
    assert areas(np.array([2, 5]), 6) == pytest.approx([0.5, aupr / 2])
    assert areas(np.array([1, 2]), 6) == pytest.approx([1, 1])


@pytest.mark.parametrize(("signal", "tolerance"), [(0.1, 0.05), (0.6, 0.25)], ids=["drawn", "extrapolated"])
def test_the_p_value_of_auroc_is_mann_and_whitney_s(rng, signal, tolerance):
    truth = rng.random((40, 40)) < 0.1
    scores = rng.normal(size=truth.shape) + signal * truth
    labels, values = off_diagonal(truth), off_diagonal(scores)
    expected = -np.log10(stats.mannwhitneyu(values[labels], values[~labels], alternative="greater").pvalue)
    found = significance(scores, truth)
    assert found.extrapolated[0] == pytest.approx(expected, rel=tolerance)
    assert found.drawn[0] == pytest.approx(min(expected, 4), rel=0.05)


def test_the_report_s_methods_find_a_same_step_edge(rng):
    series = rng.normal(size=(40, 3, 4))
    series[..., 1] += 2 * series[..., 0]
    found = (
        report_methods.per_time(series) | report_methods.side_by_side(series) | report_methods.stacked(series)
    )
    assert len(found) == 4 and all(scores.argmax() == 1 for scores in found.values())
