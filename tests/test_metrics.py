import numpy as np
import pytest

from sidec_jax import Graph, InputError, score

SCORES = np.array([[9, 5, 1], [4, 9, 3], [0, 2, 9.0]])
GRAPH = Graph(("a", "b", "c"), SCORES, (SCORES >= 4) & (SCORES < 9), np.ones((3, 3), bool))


def test_scores_match_a_count_by_hand():
    result = score(GRAPH, [("a", "b"), ("b", "c"), ("c", "c")])
    assert (result.auroc, result.aupr) == pytest.approx((7 / 8, (1 + 2 / 3) / 2))
    assert (result.f1, result.shd) == (0.5, 2)


def test_a_truth_without_edges_is_refused():
    with pytest.raises(InputError, match="links no pair"):
        score(GRAPH, np.eye(3))
