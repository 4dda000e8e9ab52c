import jax
import networkx as nx
import numpy as np
import pytest

from simulators import landscape_graph, social_graph, vascular_graph


def draw(family, count, nodes, *parameters):
    keys = jax.random.split(jax.random.key(0), count)
    return np.asarray(jax.jit(jax.vmap(lambda key: family(key, nodes, *parameters)))(keys))


@pytest.mark.parametrize("nodes", [2, 3, 15, 250])
def test_vascular_graphs_are_trees_that_drain_to_one_outlet(nodes):
    for graph in draw(vascular_graph, 20, nodes):
        assert nx.is_arborescence(nx.DiGraph(graph.T))


def test_vascular_degrees_follow_the_power_law():
    graphs = draw(vascular_graph, 100, 250, 3.0)
    degree = graphs.sum(axis=1) + graphs.sum(axis=2)
    assert np.mean(degree[degree > 1] >= 4) == pytest.approx((3.5 / 1.5) ** -2, abs=0.02)


def test_vascular_labels_say_nothing_about_direction():
    graphs = draw(vascular_graph, 200, 15)
    assert np.triu(graphs).sum() / graphs.sum() == pytest.approx(0.5, abs=0.04)


def test_social_density_spans_the_benchmark_range():
    graphs = draw(social_graph, 50, 200)
    density = graphs.sum(axis=(1, 2)) / (200 * 199)
    assert 0.09 < density.min() < 0.105 and 0.14 < density.max() < 0.155
    assert not np.einsum("gii->gi", graphs).any()


def test_landscape_graphs_match_networkx_in_density():
    graphs = draw(landscape_graph, 200, 40, 40.0)
    expected = np.mean([nx.geographical_threshold_graph(40, 40, seed=s).size() for s in range(200)])
    assert np.array_equal(graphs, graphs.transpose(0, 2, 1))
    assert graphs.sum(axis=(1, 2)).mean() / 2 == pytest.approx(expected, rel=0.05)
