import json
from dataclasses import replace
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from sidec_jax import Graph, InputError, infer, score
from sidec_jax.results.edge_table import read_edges
from sidec_jax.results.store import FILES

CHAIN = np.eye(3, k=1, dtype=bool)


@pytest.fixture(scope="module")
def graph(chain):
    return infer(pd.DataFrame(chain, columns=["=1+1", '<b>ü & "x", y', "007"]), bootstrap=2)


def assert_same(first, second):
    np.testing.assert_equal(vars(second) | {"model": None}, vars(first) | {"model": None})
    pd.testing.assert_frame_equal(second.response(first.names[0]), first.response(first.names[0]))


def test_every_file_keeps_the_names_and_the_direction(graph, tmp_path):
    graph.save(tmp_path, CHAIN)
    assert sorted(file.name for file in tmp_path.iterdir()) == sorted([*FILES, "linear-model.npz"])
    a, b, c = graph.names
    assert_same(graph, Graph.load(tmp_path))
    network = nx.read_graphml(tmp_path / "graph.graphml")
    assert list(network.edges) == [(a, b), (b, c)] and network.edges[a, b]["weight"] == graph.weights[0, 1]

    edges = pd.read_csv(tmp_path / "edges.csv", dtype={"source": str, "target": str})
    assert ",".join(edges).startswith("source,target,score,weight,lag,p,q,selected,directed")
    assert len(edges) == 6 and edges["score"].is_monotonic_decreasing
    assert set(zip(edges["source"][:2], edges["target"][:2], strict=True)) == {("'=1+1", b), (b, c)}
    assert score(read_edges(tmp_path / "edges.csv"), CHAIN) == score(graph, CHAIN)

    record = json.loads((tmp_path / "run.json").read_text())
    assert (
        record["settings"]["seed"] == 0
        and record["metrics"]["f1"] == 1
        and "jax" in record["provenance"]["versions"]
    )


def test_the_input_hash_follows_the_values(chain):
    changed = chain.copy()
    changed[5, 0] += 1e-12
    first, again, other = (
        infer(data).provenance["input"]["sha256"] for data in (chain, np.asfortranarray(chain), changed)
    )
    assert first == again != other


def assert_holds_its_archive(graph, folder):
    with np.load(Path(__file__).parent / "stored" / folder / "graph.npz") as archive:
        for name, array in archive.items():
            np.testing.assert_array_equal(getattr(graph, name), array, strict=True)


def test_a_stored_graph_of_format_1_opens_whole():
    graph = Graph.load(Path(__file__).parent / "stored" / "graph-1")
    assert graph.names == ("a", "b", "c") and graph.settings["choices"]["lags"]["value"] == 1
    assert_holds_its_archive(graph, "graph-1")
    np.testing.assert_array_equal(graph.selected, CHAIN)


def test_a_stored_graph_of_format_2_keeps_its_time_axis():
    graph = Graph.load(Path(__file__).parent / "stored" / "graph-2-over-time")
    assert_holds_its_archive(graph, "graph-2-over-time")
    assert list(graph.times[graph.selected_over_time[:, 0, 1]]) == [1, 2, 3]


def test_stored_graphs_of_format_3_keep_their_probabilities_verdict_and_encoder():
    graph, learned = (
        Graph.load(Path(__file__).parent / "stored" / name) for name in ("graph-3", "graph-3-vde")
    )
    assert_holds_its_archive(graph, "graph-3")
    np.testing.assert_array_equal(graph.probability > 0.5, CHAIN)
    assert "shows most of its graph" in graph.verdict.summary
    np.testing.assert_allclose(
        learned.model(np.array([[0.0], [1.0]]))[:, 0], [-0.0447187, -0.0516922], rtol=1e-4
    )


@pytest.mark.parametrize("failure", [KeyboardInterrupt, RuntimeError])
def test_an_interrupted_save_leaves_the_earlier_result(graph, tmp_path, monkeypatch, failure):
    graph.save(tmp_path)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}

    def fail(*_):
        raise failure

    monkeypatch.setattr("sidec_jax.results.report.page.render", fail)
    with pytest.raises(failure):
        replace(graph, scores=2 * graph.scores).save(tmp_path)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_a_user_s_own_file_is_never_replaced(graph, tmp_path):
    (tmp_path / "edges.csv").write_text("mine")
    with pytest.raises(InputError, match="not part of a result"):
        graph.save(tmp_path)
    assert (tmp_path / "edges.csv").read_text() == "mine"
