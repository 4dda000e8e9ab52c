"""Users' own functions, systems, methods and networks, with the mistakes that they make."""

import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest

import simulators
from sidec_jax import DataWarning, InputError, VdeModel, VdeSettings, compare, infer
from sidec_jax.methods import Evidence, Method, Prepared, register
from simulators.catalogue import Size, System

SMALL = {"systems": ["VN_NS"], "nodes": 8, "trajectories": 40, "frames": 20}
TINY = {"width": 4, "segments": 1, "segment_steps": 2, "pairs": 256}


def lagged(values):
    series = values[..., 0] / values.std(axis=(0, 1, 3))
    return jnp.abs(jnp.einsum("rtj,rti->ji", series[:, :-1], series[:, 1:]))


def saved(folder):
    return pd.read_csv(folder / "results.csv")


def chain_system(coupling):
    def simulate(key, graph, size):
        return simulators.add_noise(key, simulators.netsims(key, coupling[0] * graph, 50, 10), 1)

    return System(lambda _, size: jnp.eye(size.nodes, k=1), simulate, Size(8, 50, 10))


@pytest.mark.parametrize(
    "start", [lambda x: np.zeros((8, 8)), lambda x: -lagged(x)], ids=["constant", "partly"]
)
def test_a_function_that_swallows_errors_is_not_mistaken_for_pure_jax(start, tmp_path):
    sign = 1

    def guarded(values):
        scores = start(values)
        with suppress(Exception):
            scores = sign * np.asarray(lagged(values))
        return scores

    runs = compare({"guarded": guarded, "plain": lagged}, seeds=3, out=tmp_path, **SMALL).runs
    assert runs["auroc"][:3].tolist() == pytest.approx(runs["auroc"][3:].tolist())
    sign = -1
    assert compare({"guarded": guarded}, seeds=3, out=tmp_path, **SMALL).runs["auroc"].max() < 40


def test_a_jax_function_gets_a_jax_array_from_infer(chain):
    assert infer(chain, lambda values: lagged(values.at[0, 0].set(0))).scores[0, 1] > 0


def test_an_edited_system_object_is_simulated_afresh_and_outdates_the_other_methods_rows(tmp_path):
    system = {"mine": chain_system(coupling := [1.0])}
    assert compare(["lagged-pcor", "pcor"], system, seeds=2, out=tmp_path).runs["auroc"][:2].min() > 90
    coupling[0] = 0.0
    with pytest.warns(DataWarning, match="2 earlier rows"):
        assert compare(["lagged-pcor"], system, seeds=2, out=tmp_path).runs["auroc"].max() < 80
    assert saved(tmp_path)["method"].tolist() == ["lagged-pcor"] * 2
    assert pd.read_csv(tmp_path / "outdated.csv")["method"].tolist() == ["pcor"] * 2


def test_fewer_seeds_keep_the_others_unless_the_method_has_changed(tmp_path):
    for seeds in 3, 2:
        compare({"mine": lagged}, seeds=seeds, out=tmp_path, **SMALL)
    assert len(saved(tmp_path)) == 3
    with pytest.warns(DataWarning, match="outdated.csv"):
        compare({"mine": lambda values: -lagged(values)}, seeds=2, out=tmp_path, **SMALL)
    assert len(saved(tmp_path)) == 2 and saved(tmp_path)["auroc"].max() < 40


def test_a_row_without_settings_does_not_make_other_rows_replace_each_other(tmp_path):
    (tmp_path / "results.csv").write_text(
        "dataset,nodes,method,graph,seed,auroc,aupr,seconds\nVN_SP,15,sidec,0,0,95,70,1\n"
    )
    for noise in 0, 2:
        compare(["pcor"], seeds=1, noise=noise, out=tmp_path, **SMALL)
    assert saved(tmp_path)["noise"].fillna(-1).tolist() == [-1, 0, 2]


def test_a_late_failure_keeps_the_finished_rows(tmp_path):
    with pytest.raises(InputError, match="bad"):
        compare({"good": "pcor", "bad": lambda values: np.ones(3)}, seeds=2, out=tmp_path, **SMALL)
    assert saved(tmp_path)["method"].tolist() == ["good"] * 2


@dataclass(frozen=True, kw_only=True)
class Given(Method):
    prepared: object = None

    def prepare(self, data, context):
        return self.prepared


@pytest.mark.parametrize("kind", [int, float])
def test_numbers_serve_as_calls_and_the_diagonal_is_ignored(chain, kind, tmp_path):
    calls = np.eye(3, k=1, dtype=kind)
    evidence = Evidence(calls + np.diag([np.nan] * 3), calls, np.ones_like(calls))
    graph = infer(chain, Given(prepared=Prepared(lambda _: evidence, settings={"lags": np.arange(2)})))
    graph.save(tmp_path)
    assert graph.selected.dtype == bool and list(graph.to_networkx().edges) == [("0", "1"), ("1", "2")]


class Undecorated(Given):
    depth: int = 1


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda _: register(Given), "an instance"),
        (lambda _: register(lagged), "takes a Method"),
        (lambda data: infer(data, Given(prepared=lagged)), "must return Prepared"),
        (lambda data: infer(data, Undecorated(), depth=2), "@dataclass"),
        (lambda _: compare(["pcor"], {"mine": lambda *_: 0}, 4, noise=1), "named systems"),
        (lambda _: compare({"pcor"}, {"mine": lambda *_: 0}, 4), "mine, 4 nodes: A system must return"),
        (lambda _: compare(["pcor"], ["VN_NS"], 4.0), "nodes must be"),
    ],
)
def test_mistakes_are_named(chain, mistake, message):
    with pytest.raises(InputError, match=message):
        mistake(chain)


class Network(nn.Module):
    activation: object = nn.tanh
    outputs: int = 1
    normalised: bool = False

    @nn.compact
    def __call__(self, values, training):
        values = nn.BatchNorm(not training)(values) if self.normalised else values
        return (mean := self.activation(nn.Dense(self.outputs)(values))), jnp.zeros_like(mean)


@pytest.mark.parametrize(
    "network", [Network, nn.tanh, nn.Dense(2), Network(outputs=3), Network(normalised=True), Network([1])]
)
def test_a_network_that_does_not_fit_is_explained(chain, network):
    with pytest.raises(InputError, match="network must be"):
        infer(chain, "sidec", vde=VdeSettings(network=network, **TINY))


def test_a_model_refuses_a_network_that_computes_something_else(chain, tmp_path):
    infer(chain, "sidec", vde=VdeSettings(network=Network(), **TINY)).model.save(tmp_path / "model.npz")
    assert jax.tree.leaves(VdeModel.load(tmp_path / "model.npz", Network()).encoder)
    with pytest.raises(InputError, match="other latents"):
        VdeModel.load(tmp_path / "model.npz", Network(nn.relu))


def test_documented_submodules_need_no_import_of_their_own():
    paths = "sidec_jax.devices.join_hosts, sidec_jax.methods.configure, simulators.catalogue.system"
    subprocess.run([sys.executable, "-c", f"import sidec_jax, simulators; {paths}"], check=True)
