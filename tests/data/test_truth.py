"""Every form of true graph must give the chain a -> b -> c, in the data's own order."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from sidec_jax import InputError
from sidec_jax.data.truth import load_truth

NAMES = ("c", "a", "b")
CHAIN = np.array([[0, 0, 0], [0, 0, 1], [1, 0, 0]], bool)
TEXTS = {
    "edge list": "source,target\na,b\nb,c\n",
    "no header": "a b\rb c",
    "target first": "to;from\nb;a\nc;b\n",
    "other header": "Gene1,Gene2,Type\na,b,+\nb,c,-\na,b,+\n",
    "gold standard": "a\tb\t1\nb\tc\t1\nb\ta\t0\nc\ta\t0\n",
    "weights first": ",weight,target,source\n0,0.5,b,a\n1,-2,c,b\n2,0,a,c\n",
    "compound names": "TargetGene,TF\nb,a\nc,b\n",
    "true and false": "a,b,True\nb,c,True\nc,a,False\n",
    "signs": "source,target,sign\na,b,0\nb,c,1\n",
    "lags": "cause,effect,lag\na,b,0\nb,c,1\n",
    "lags without a header": "a,b,0\nb,c,1\n",
    "title": "The truth\n\nsource,target\na,b\nb,c\n",
    "positions": "1,2\n2,0\n",
    "matrix": "0,0,0\n0,0,0.5\n-1,0,0\n",
    "named matrix": ",a,b,c\nb,0,0,1\na,0,1,0\nc,0,0,0\n",
    "named columns": "a,b,c\n0,1,0\n0,0,1\n0,0,0\n",
}


@pytest.mark.parametrize("form", TEXTS)
def test_text_files(tmp_path, form):
    (tmp_path / "truth.txt").write_text(TEXTS[form], newline="")
    np.testing.assert_array_equal(load_truth(tmp_path / "truth.txt", NAMES), CHAIN)


def test_other_files_and_objects(tmp_path):
    network, ordered = nx.DiGraph([("a", "b"), ("b", "c")]), np.eye(3, k=1)
    nx.write_graphml(network, tmp_path / "a.graphml")
    nx.write_graphml(
        nx.convert_node_labels_to_integers(network, label_attribute="name"), tmp_path / "b.graphml"
    )
    np.save(tmp_path / "a.npy", CHAIN)
    np.save(tmp_path / "edges_train_netsims3r1.npy", CHAIN.T)
    np.savez(tmp_path / "a.npz", graph=ordered, names=list("abc"))
    savemat(tmp_path / "a.mat", {"net": np.stack([0.3 * CHAIN, 0.4 * CHAIN])})
    frames = pd.DataFrame(ordered, list("abc"), list("abc")), nx.to_pandas_edgelist(network)
    for truth in *tmp_path.iterdir(), network, *frames, list(network.edges), CHAIN, CHAIN.tolist():
        np.testing.assert_array_equal(load_truth(truth, NAMES), CHAIN, err_msg=str(truth))


def test_graphml_labels_that_are_numbers_outrank_the_ids(tmp_path):
    network = nx.DiGraph([(0, 1)])
    nx.set_node_attributes(network, {0: 2, 1: 0}, "label")
    nx.write_graphml(network, tmp_path / "a.graphml")
    assert np.argwhere(load_truth(tmp_path / "a.graphml", list("012"))).tolist() == [[2, 0]]


def test_numbers_match_the_ends_of_names():
    assert np.argwhere(load_truth([(1, 2)], ["S2", "S0", "S1"])).tolist() == [[2, 0]]


@pytest.mark.parametrize(
    ("truth", "message"),
    [
        ([("a", "z")], "no node named 'z'"),
        ([(1, 2)], "no node named"),
        (np.eye(4), "has 3 nodes"),
        (np.stack([CHAIN, CHAIN.T]), "of its own"),
    ],
)
def test_a_truth_that_does_not_fit_is_named(truth, message):
    with pytest.raises(InputError, match=message):
        load_truth(truth, NAMES)
