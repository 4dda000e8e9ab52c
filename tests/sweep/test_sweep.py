import signal
import subprocess
import sys
import threading
import time
from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest

import simulators
from sidec_jax import InputError, VdeSettings, compare, infer, score
from sidec_jax.data import runs
from sidec_jax.methods import configure
from sidec_jax.sweep.systems import Draw, simulate
from sidec_jax.sweep.workers import run_jobs
from simulators import catalogue

VDE = VdeSettings(width=8, segments=3, segment_steps=20, pairs=1024)
SMALL = {"systems": ["VN_NS"], "nodes": 8, "seeds": 2, "trajectories": 40, "frames": 20}

# Kills itself in the middle of a save: the arrays are written, the manifest and the rename are not.
KILLED_RUN = """
import os, signal, sys
from pathlib import Path
from sidec_jax import VdeSettings, checkpoints, compare
from sidec_jax.methods import configure
from sidec_jax.terminal import use_compilation_cache
use_compilation_cache()
fingerprint = checkpoints.fingerprint
def fingerprint_or_die(array):
    if list(Path(sys.argv[1]).glob("*/train-*/step-1")):
        os.kill(os.getpid(), signal.SIGKILL)
    return fingerprint(array)
checkpoints.fingerprint = fingerprint_or_die
compare({{"sidec": configure("sidec", vde={vde!r})}}, out=sys.argv[1], **{small!r})
"""


def stages(out):
    return {path.parent.name: path.stat().st_mtime_ns for path in out.glob("checkpoints/*/result")}


def awkward(key, nodes):
    """A chain under a strong shared cycle, with a wild value and missing ones."""
    rng, truth = np.random.default_rng(jax.random.key_data(key).tolist()), np.eye(nodes, k=1)
    series = rng.normal(size=(400, nodes))
    series[1:] += 0.15 * series[:-1] @ truth
    series += 5 * np.sin(np.arange(400)[:, None] / 4 + rng.normal(size=nodes))
    series[rng.random(series.shape) < 0.02], series[99, 1] = np.nan, 1e6
    return series, truth


def lagged_correlation(values):
    series = values[..., 0] / values.std(axis=(0, 1, 3))
    return jnp.abs(jnp.einsum("rtj,rti->ji", series[:, :-1], series[:, 1:]))


@pytest.mark.parametrize(
    "method",
    ["auto", "distance", "dynotears", configure("sidec", vde=VDE)],
    ids=lambda method: getattr(method, "name", method),
)
def test_a_sweep_gives_what_infer_does_with_every_repair(method):
    drawn = []
    table = compare(
        {"it": method}, {"mine": lambda *given: drawn.append(awkward(*given)) or drawn[-1]}, 6, seeds=2
    )
    for row, (series, truth) in zip(table.runs.itertuples(), drawn, strict=True):
        expected = score(infer(series, method, row.seed), truth)
        assert (row.auroc, row.aupr, row.f1) == pytest.approx(
            100 * np.array([expected.auroc, expected.aupr, expected.f1])
        )
    if method == "auto":
        assert score(infer(series, detrend=False, despike=False), truth).aupr != expected.aupr


def test_a_run_killed_mid_save_resumes_to_the_same_numbers(tmp_path):
    killed = subprocess.run([sys.executable, "-c", KILLED_RUN.format(vde=VDE, small=SMALL), tmp_path])
    assert killed.returncode == -signal.SIGKILL and list(tmp_path.glob("*/.unfinished-*"))
    activities, methods = [], {"sidec": configure("sidec", vde=VDE)}
    resumed = compare(methods, out=tmp_path, **SMALL, report=lambda activity, _: activities.append(activity))
    pd.testing.assert_frame_equal(
        *(each.runs.drop(columns="seconds") for each in (resumed, compare(methods, **SMALL)))
    )
    assert sum("training" in activity for activity in activities) == 2
    assert not [*tmp_path.rglob(".unfinished-*"), *tmp_path.rglob("step-*")]


def test_a_changed_setting_recomputes_only_what_depends_on_it(tmp_path):
    def added(**options):
        before = stages(tmp_path)
        compare(
            {"sidec": configure("sidec", **{"vde": VDE} | options), "pcor": "pcor"}, out=tmp_path, **SMALL
        )
        return sorted(name.split("-")[0] for name, _ in stages(tmp_path).items() - before.items())

    assert added() == ["infer", "infer", "train"] and added() == []
    assert added(fdr=0.01) == ["infer"]
    assert added(vde=replace(VDE, segments=2)) == ["infer", "train"]


def test_an_edited_simulator_is_never_served_stale(tmp_path):
    coupling = 1.0

    def mine(key, nodes):
        truth = jnp.eye(nodes, k=1)
        return simulators.add_noise(key, simulators.netsims(key, coupling * truth, 50, 10), 1), truth

    def auroc(out):
        return compare(["lagged-pcor"], {"mine": mine}, 8, 2, out).runs["auroc"].tolist()

    assert min(auroc(tmp_path)) > 90
    coupling = 0.0
    assert auroc(tmp_path) == auroc(None) and max(auroc(tmp_path)) < 80


@pytest.mark.parametrize("xp", [jnp, np])
def test_an_edited_method_is_never_served_stale(tmp_path, xp):
    sign = 1

    def mine(values):
        return sign * lagged_correlation(xp.asarray(values))

    first = compare({"mine": mine}, out=tmp_path, **SMALL).runs
    sign = -1
    np.testing.assert_allclose(
        compare({"mine": mine}, out=tmp_path, **SMALL).runs["auroc"], 100 - first["auroc"]
    )
    assert len(stages(tmp_path)) == (2 if xp is jnp else 0) and first["auroc"].min() > 60


def test_a_pure_function_runs_once_for_all_seeds_and_a_random_one_for_each(rng):
    concrete = []

    def pure(values):
        concrete.append(not isinstance(values, jax.core.Tracer))
        return lagged_correlation(values)

    methods = {"pure": pure, "looped": lambda x: pure(np.asarray(x)), "random": lambda _: rng.random((8, 8))}
    auroc = compare(methods, **SMALL | {"seeds": 4}, graphs=1).runs.groupby("method")["auroc"].agg(list)
    assert (
        sum(concrete) == 1 + 4
        and auroc["pure"] == pytest.approx(auroc["looped"])
        and len(set(auroc["random"])) > 1
    )


def test_a_rerun_of_a_subset_keeps_the_other_rows(tmp_path):
    whole = compare({"=a": "pcor", "NA": "pearson"}, out=tmp_path, **SMALL).runs
    compare({"=a": "lagged-pcor"}, out=tmp_path, **SMALL)
    compare({"=a": "pcor"}, out=tmp_path, **SMALL | {"trajectories": 20})
    saved = pd.read_csv(tmp_path / "results.csv", keep_default_na=False)
    assert list(saved) == list(whole) and saved["method"].tolist() == ["NA"] * 2 + ["'=a"] * 4
    assert saved["auroc"][:2].tolist() == pytest.approx(whole["auroc"][2:].tolist())
    assert saved["auroc"][2:4].tolist() != pytest.approx(whole["auroc"][:2].tolist())


def test_a_user_s_own_table_is_never_replaced(tmp_path):
    (tmp_path / "results.csv").write_text("a,b\n1,2\n")
    with pytest.raises(InputError, match="not a comparison's table"):
        compare(["pcor"], out=tmp_path, **SMALL)
    assert (tmp_path / "results.csv").read_text() == "a,b\n1,2\n"


def test_trajectories_in_a_file_equal_those_in_memory(x64, monkeypatch):
    arguments = (
        catalogue.system("VN_NS"),
        catalogue.Size(4, 250, 3),
        2.0,
        [Draw(0, 0), Draw(0, 1), Draw(1, 0)],
    )
    held = simulate(*arguments)
    monkeypatch.setattr(runs, "LARGEST_COPY", 0)
    assert [each.data.digest for each in simulate(*arguments)] == [each.data.digest for each in held]
    assert len(np.unique([each.data.values[:, 0, 0, 0] for each in held])) == 750
    assert (held[0].truth == held[1].truth).all() and (held[0].truth != held[2].truth).any()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"systems": ["VN_XX"]}, "no system 'VN_XX'"),
        ({"systems": ["charged"]}, "a graph per trajectory"),
        ({"systems": ["LI"]}, "has 7 nodes, not 8"),
        ({"systems": {"mine": lambda *_: np.ones(3), "named": "VN_NS"}}, "must return"),
        ({"methods": {"mine": lambda values: values[0, 0]}}, r"VN_NS, 8 nodes, mine: .* shape \(8, 1\)"),
        ({"methods": [lagged_correlation]}, "a label"),
        ({"seeds": 0}, "seeds must be"),
    ],
)
def test_bad_requests_are_named(change, message):
    with pytest.raises(InputError, match=message):
        compare(**{"methods": ["pcor"]} | SMALL | change)


def test_two_workers_give_the_table_of_one(tmp_path):
    methods = {"sidec": configure("sidec", vde=VDE), "pcor": "pcor"}
    one, two = (
        compare(methods, **SMALL, graphs=3, workers=workers, out=tmp_path / str(workers)).runs
        for workers in (1, 2)
    )
    pd.testing.assert_frame_equal(one.drop(columns="seconds"), two.drop(columns="seconds"))
    alone = compare(methods, **SMALL, graphs=3, out=tmp_path / "2").runs
    assert not set(alone["seconds"]) & set(two["seconds"])


def test_one_worker_s_error_stops_the_others():
    ended, running = [], threading.Event()

    def endless(report):
        running.set()
        for _ in range(1000):
            report("working", None)
            time.sleep(0.01)
        ended.append("finished")

    def failing(_):
        running.wait()
        raise InputError("bad")

    with pytest.raises(InputError, match="bad"):
        run_jobs([endless, failing, endless], 2, lambda *_: None)
    assert not ended
