import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sidec_jax import Graph, InputError, score
from sidec_jax.results.ranking import standing_out

SCORES = np.array([[9, 5, 1], [4, 9, 3], [0, 2, 9.0]])
GRAPH = Graph(("a", "b", "c"), SCORES, (SCORES >= 4) & (SCORES < 9), np.ones((3, 3), bool))


def test_scores_match_a_count_by_hand():
    result = score(GRAPH, [("a", "b"), ("b", "c"), ("c", "c")])
    assert (result.auroc, result.aupr) == pytest.approx((7 / 8, (1 + 2 / 3) / 2))
    assert (result.f1, result.shd) == (0.5, 2)


def test_a_truth_without_edges_is_refused():
    with pytest.raises(InputError, match="links no pair"):
        score(GRAPH, np.eye(3))


def test_a_plain_matrix_is_scored_and_a_frame_by_its_names():
    truth = np.eye(3, k=1)
    assert score(SCORES, truth).auroc == score(GRAPH, truth).auroc
    frame = pd.DataFrame(SCORES, list("abc"), list("abc")).iloc[::-1]
    assert score(frame, [("a", "b"), ("b", "c")]) == score(SCORES, truth)
    for matrix, message in [
        (np.ones(3), "a row per node"),
        (np.full((3, 3), np.nan), "finite"),
        ("x", "numbers"),
    ]:
        with pytest.raises(InputError, match=message):
            score(matrix, truth)


@given(st.lists(st.integers(-20, 20), min_size=2, max_size=12))
def test_the_shared_calling_rule_leaves_the_least_variance(values):
    values = np.array(values, float)

    def within(upper):
        return sum(part.var() * len(part) for part in (values[upper], values[~upper]) if len(part))

    called = standing_out(values)
    assert within(called) == pytest.approx(min(within(values > cut) for cut in values))
    assert not called.all() and values[called].min(initial=99) > values[~called].max()
