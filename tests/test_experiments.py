"""Every script runs to its end, at a tiny size."""

import runpy
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from benchmarks.public_data import read_traffic

FOLDER = Path(__file__).parents[1] / "experiments"
ONE = "--graphs 1 --seeds 1 --trajectories 20"
# Each script's options, and something that it then prints.
TINY = {
    "ablations": (f"{ONE} --datasets VN_SP", "sidec-full"),
    "after_the_graph": ("--studies changes --seeds 1", "the edge is named"),
    "balls": (f"{ONE} --nodes 6 --frames 49", "auto, one latent"),
    "benchmark": ("--races kernel --features", "n inversions"),
    "calibration": ("--worlds 2 --nodes 3 --only 2", "sensors clip"),
    "classical_speed": ("--methods clr --nodes 4 --rows 50", "ratio"),
    "design_starts": ("--steps 2 --graphs 3", "optimised"),
    "dream4": ("DATA --methods auto --networks 1", "standardised"),
    "dynamic_dags": ("--seeds 1 --nodes 4 --frames 3 --density 0.8 --constraint log-det", "kernel"),
    "genes": ("--seeds 1 --trajectories 20 --datasets CY", "82.4"),
    "gpu_check": ("--works", "agree"),
    "ipsi": ("--systems springs --nodes 3 --methods nri --steps 2 --trajectories 32", "published mse"),
    "landscape": (f"{ONE} --nodes 6", "semi-partial"),
    "noise": (f"{ONE} --nodes 6 --levels 0 5", "noise"),
    "pair_law": ("--systems one-way --nodes 3 --seeds 0 --trajectories 8 2", "best published"),
    "read_speed": ("--share 0.001", "pandas GiB"),
    "real_data": ("DATA --families irma --methods auto granger", "granger"),
    "scale": ("--preset tiny", "peak GiB"),
    "sensors": (f"{ONE} --nodes 3 --latents 1", "auto, 1 latents"),
    "shared_graph": ("--nodes 3 --trajectories 32 --seeds 0 --steps 2", "AUROC"),
    "sidec_tables": ("--tables 6 --methods clr --nodes 15 --trajectories 20", "(97.3)"),
    "syntren": ("DATA --sets ecoli_100 --methods clr", "published"),
    "social": (f"{ONE} --nodes 6", "lagged-pcor"),
    "synthetic": ("--seeds 1 --nodes 6 --trajectories 20", "Lorenz-96"),
    "tau": (f"{ONE} --nodes 6 --taus 2", "sidec, tau and shift 2"),
    "traffic": ("roads --seeds 1", "ROADS"),
    "traps": ("--seeds 1 --series growth", "growth"),
    "train_judge": ("--worlds 6 --steps 3 --sources 1", "Wrote"),
    "train_encoder": ("--steps 2 --graphs 2 --trajectories 8 --latents 1", "through the kernel"),
    "vn_sweep": (
        "--nodes 15 --graphs 1 --seeds 2 --trajectories 200 --datasets VN_SP --methods sidec auto pcor",
        "97.6",
    ),
}


@pytest.fixture(autouse=True)
def roads(tmp_path, monkeypatch, chain):
    """A PEMS folder, in a scratch working directory."""
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "roads").mkdir()
    np.savez(folder / "d.npz", data=chain[..., None])
    (folder / "d.csv").write_text("from,to,cost\n70,50,0.0\n50,60,1.5\n")
    (folder / "d.txt").write_text("70\n50\n60\n")
    return folder


@pytest.mark.parametrize("script", sorted(FOLDER.glob("*.py")), ids=lambda script: script.stem)
def test_a_script_runs(script, monkeypatch, capsys, request):
    options, printed = TINY[script.stem]
    words = [
        str(request.getfixturevalue("public_data")) if word == "DATA" else word for word in options.split()
    ]
    monkeypatch.setattr(sys, "argv", [script.name, *words])
    runpy.run_path(str(script), run_name="__main__")
    assert printed in capsys.readouterr().out
    if script.stem == "vn_sweep":
        auroc = pd.read_csv("results/vn_sweep/quick/results.csv").groupby("method")["auroc"].mean()
        assert auroc["sidec"] > 88 and auroc["auto"] > 99.5 and len(auroc) == 3
        assert Path("results/vn_sweep/quick/auroc.png").read_bytes().startswith(b"\x89PNG")


def test_a_pems_folder_is_cut_into_trajectories(roads, chain):
    series, graph = read_traffic(roads)
    np.testing.assert_array_equal(series[1, :, :, 0], chain[49:98])
    assert np.argwhere(graph).tolist() == [[0, 1], [1, 0], [1, 2], [2, 1]]
