import runpy
import signal
import subprocess
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sidec_jax
from sidec_jax.benchmarks.public_data import read_traffic
from sidec_jax.sweep import simulation as simulation_module
from sidec_jax.sweep.pipelines import run_auto, run_correlation, run_distance, run_per_trajectory
from sidec_jax.sweep.runner import run_sweep
from sidec_jax.sweep.simulation import Case, Recording, Simulation
from sidec_jax.terminal import silent

SCRIPT = Path(__file__).parents[2] / "experiments" / "vn_sweep.py"
CASE = Case("VN_NS", 8, seeds=(0, 1), trajectories=40, frames=20, chunk=20)
VDE = sidec_jax.VdeSettings(width=8, segments=3, segment_steps=20, pairs=1024)

# Kills itself in the middle of a save: the arrays are written, the manifest and the rename are not.
KILLED_RUN = """
import os, signal, sys, jax
from pathlib import Path
from sidec_jax import VdeSettings, checkpoints
from sidec_jax.sweep.pipelines import run_correlation
from sidec_jax.sweep.simulation import Case, Simulation
from sidec_jax.terminal import silent, use_compilation_cache
use_compilation_cache()
fingerprint = checkpoints.fingerprint
def fingerprint_or_die(array):
    if list(Path(sys.argv[1]).glob("train-*/step-2")):
        os.kill(os.getpid(), signal.SIGKILL)
    return fingerprint(array)
checkpoints.fingerprint = fingerprint_or_die
with jax.enable_x64(True):
    run_correlation(Simulation({case!r}, Path(sys.argv[1])), silent, vde={vde!r})
"""


def stages(root):
    return {path.parent.name: path.stat().st_mtime_ns for path in root.glob("*/result")}


def test_a_run_killed_mid_save_resumes_to_the_same_numbers(x64, tmp_path):
    killed = subprocess.run([sys.executable, "-c", KILLED_RUN.format(case=CASE, vde=VDE), tmp_path / "a"])
    assert killed.returncode == -signal.SIGKILL and list(tmp_path.glob("a/train-*/.unfinished-*"))
    activities = []
    resumed = run_correlation(
        Simulation(CASE, tmp_path / "a"), lambda activity, _: activities.append(activity), vde=VDE
    )
    whole = run_correlation(Simulation(CASE, tmp_path / "b"), silent, vde=VDE)
    np.testing.assert_array_equal(resumed.scores, whole.scores)
    assert activities.count("Training the encoder") == 1
    assert not [*tmp_path.glob("a/*/.unfinished-*"), *tmp_path.glob("a/*/step-*")]


def test_a_changed_setting_recomputes_only_what_depends_on_it(tmp_path):
    def sweep(vde):
        methods = {"sidec": partial(run_correlation, vde=vde), "auto": run_auto}
        return run_sweep([Simulation(CASE, tmp_path)], methods, silent)

    first, before = sweep(VDE), stages(tmp_path)
    pd.testing.assert_frame_equal(sweep(VDE), first)
    assert stages(tmp_path) == before
    sweep(replace(VDE, segments=2))
    added = dict(stages(tmp_path).items() - before.items())
    assert sorted(name.split("-")[0] for name in added) == ["encode", "infer", "train"]


def test_regenerated_trajectories_equal_stored_ones(x64, tmp_path, monkeypatch):
    case = replace(CASE, noise=2.0)
    stored = np.concatenate(list(Simulation(case, tmp_path / "a").chunks()), axis=1)
    monkeypatch.setattr(simulation_module, "LARGEST_STORED_BYTES", 0)
    np.testing.assert_array_equal(
        np.concatenate(list(Simulation(case, tmp_path / "b").chunks()), axis=1), stored
    )
    assert len(np.unique(stored[:, :, 0, 0, 0])) == 80
    assert (
        sum(file.stat().st_size for file in (tmp_path / "b").rglob("*") if file.is_file()) < stored.nbytes / 4
    )


def test_the_vmapped_auto_equals_infer(x64, tmp_path):
    simulation = Simulation(CASE, tmp_path)
    graph = sidec_jax.infer(np.concatenate(list(simulation.chunks()), axis=1)[1])
    np.testing.assert_allclose(run_auto(simulation, silent).scores[1], graph.scores, atol=1e-5)


def test_the_script_writes_accurate_results(tmp_path):
    options = "--nodes 15 --graphs 1 --seeds 2 --trajectories 200 --datasets VN_SP --out"
    run = subprocess.run([sys.executable, SCRIPT, *options.split(), tmp_path], capture_output=True, text=True)
    assert run.returncode == 0 and "97.6" in run.stdout, run.stderr
    results = pd.read_csv(tmp_path / "results.csv")
    assert ",".join(results) == "dataset,nodes,method,graph,seed,auroc,aupr,seconds" and len(results) == 4
    auroc = results.groupby("method")["auroc"].mean()
    assert auroc["sidec"] > 88 and auroc["auto"] > 99.5
    assert (tmp_path / "auroc.png").read_bytes().startswith(b"\x89PNG")


def test_an_unknown_data_set_is_refused(tmp_path):
    with pytest.raises(sidec_jax.InputError, match="no data set 'VN_XX'"):
        Simulation(Case("VN_XX", 15), tmp_path)


@pytest.mark.parametrize("method", ["distance", "pearson"])
def test_swept_baselines_equal_infer(x64, tmp_path, method):
    simulation = Simulation(replace(CASE, trajectories=20), tmp_path)
    outcome = (
        run_distance(simulation, silent)
        if method == "distance"
        else run_correlation(simulation, silent, method)
    )
    graph = sidec_jax.infer(np.asarray(next(simulation.chunks()))[1], method)
    np.testing.assert_allclose(outcome.scores[1], graph.scores, atol=1e-8)


def test_per_trajectory_covariances_refuse_too_few_rows(tmp_path):
    with pytest.raises(sidec_jax.InputError, match="19 per trajectory are singular for 30 nodes"):
        run_per_trajectory(Simulation(replace(CASE, nodes=30), tmp_path), silent, VDE)


def test_a_pems_folder_is_cut_into_trajectories(x64, tmp_path, chain):
    np.savez(tmp_path / "d.npz", data=chain[..., None])
    (tmp_path / "d.csv").write_text("from,to,cost\n70,50,0.0\n50,60,1.5\n")
    (tmp_path / "d.txt").write_text("70\n50\n60\n")
    series, roads = read_traffic(tmp_path)
    np.testing.assert_array_equal(series[1, :, :, 0], chain[49:98])
    assert np.argwhere(roads).tolist() == [[0, 1], [1, 0], [1, 2], [2, 1]]
    scores = run_correlation(Recording("roads", series, roads, 2, tmp_path), silent).scores
    np.testing.assert_allclose(scores[1], sidec_jax.infer(series, "lagged-pcor").scores, atol=1e-10)


@pytest.mark.parametrize("script", sorted(SCRIPT.parent.glob("*.py")), ids=lambda script: script.stem)
def test_every_script_loads_and_explains_itself(script, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [script.name, "--help"])
    with pytest.raises(SystemExit, match="0"):
        runpy.run_path(script, run_name="__main__")
    assert "usage:" in capsys.readouterr().out
