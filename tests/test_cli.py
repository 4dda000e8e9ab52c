import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from sidec_jax import Graph, load
from sidec_jax.cli import app
from sidec_jax.data.truth import load_truth
from simulators.catalogue import SYSTEMS

COMMAND = [sys.executable, "-m", "sidec_jax"]


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch, chain):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame(chain, columns=list("abc")).assign(flat=1).to_csv("chain.csv", index=False)
    Path("truth.csv").write_text("a,b\nb,c\n")


def sidec(line, *more):
    return CliRunner().invoke(app, [*line.split(), *map(str, more)], catch_exceptions=False)


@pytest.mark.parametrize("line", ["--help", "--version", "infer --help", "simulate --help"])
def test_help_needs_no_jax(line):
    run = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], *line.split()], capture_output=True, text=True
    )
    imported = {line.split("|")[-1].strip() for line in run.stderr.splitlines()}
    assert run.returncode == 0 and "sidec" in run.stdout
    assert "typer" in imported and not imported & {"jax", "numpy", "pandas"}


def test_infer_score_and_inspect():
    inferred = sidec("infer chain.csv --out out --truth truth.csv --lags 1 --no-nonlinear")
    assert inferred.exit_code == 0 and not inferred.stderr
    assert inferred.stdout.startswith("This data shows most of its graph")
    assert "AUROC 100.0%" in inferred.stdout and "Left out as constant: 'flat'" in inferred.stdout
    assert Graph.load("out").settings["choices"]["nonlinear"]["value"] is False
    assert sidec("score out/edges.csv truth.csv").stdout.strip() == inferred.stdout.splitlines()[-1]
    inspected = sidec("inspect chain.csv --ignore c").stdout
    assert "Nodes: 3" in inspected and "Frames in each: 600" in inspected and "constant: 'flat'" in inspected


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_a_terminal_sees_progress():
    reader, writer = os.openpty()
    with subprocess.Popen(
        [*COMMAND, "inspect", "chain.csv"],
        stdout=subprocess.DEVNULL,
        stderr=writer,
        env=os.environ | {"TERM": "xterm"},
    ):
        os.close(writer)
        seen = b""
        with suppress(OSError):  # the terminal closes when the command ends
            while shown := os.read(reader, 4096):
                seen += shown
    os.close(reader)
    assert b"Reading" in seen


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("infer nothing.csv --out out", "nothing.csv does not exist"),
        ("infer flat.npy --out out", "has shape (30,)"),
        ("infer infinite.npy --out out", "infinite value"),
        ("infer short.npy --out out", "Too few rows"),
        ("infer chain.csv --out out --method magic", "no method 'magic'"),
        ("infer chain.csv --out out --truth chain.csv", "no node named"),
        ("infer chain.csv --out truth.csv/out", "is a file"),
        ("score chain.csv truth.csv", "needs the columns source, target and score"),
        ("simulate waves --out out", "no system 'waves'"),
        ("simulate springs --nodes 5000 --trajectories 1000000 --out out", "GiB"),
        ("simulate genes --graph chain.csv --out out", "chain.csv"),
    ],
)
def test_bad_input_exits_with_status_2_and_a_short_message(line, message):
    for name, array in {
        "flat": np.zeros(30),
        "infinite": np.full((30, 3), np.inf),
        "short": np.eye(3),
    }.items():
        np.save(name, array)
    result = sidec(line)
    assert result.exit_code == 2 and message in result.stderr and result.stderr.count("\n") == 1
    assert not Path("out").exists()


def test_a_graph_per_step_is_written_only_as_an_archive():
    assert sidec("simulate fast-dag --nodes 4 --trajectories 6 --frames 5 --out data.npz").exit_code == 0
    assert np.load("data.npz")["graph"].shape == (5, 4, 4) and load("data.npz").frames == 30
    assert "end in .npz" in sidec("simulate fast-dag --nodes 4 --trajectories 6 --frames 5 --out a").output


@pytest.mark.parametrize(
    "system",
    [system for system in SYSTEMS if system.islower() and "-dag" not in system and "world-" not in system],
)
def test_every_simulator_writes_both_layouts(system):
    for out in "data.npz", "folder":
        assert sidec(f"simulate {system} --trajectories 6 --frames 5 --noise 1 --out {out}").exit_code == 0
    single, (train,) = load("data.npz"), Path("folder").glob("[lb]*_train*")
    np.testing.assert_array_equal(load(train).values, single.values[:4])
    graph, edges = np.load("data.npz")["graph"], np.load(next(Path("folder").glob("edges_train*")))
    np.testing.assert_array_equal(
        np.triu(edges.swapaxes(-1, -2), 1), np.triu(graph[:4] if graph.ndim == 3 else graph, 1)
    )


def test_genes_follow_a_file_of_rules():
    Path("rules.txt").write_text("Gene\tRule\nb\ta\nc\tnot b\n")
    assert sidec("simulate genes --graph rules.txt --trajectories 6 --frames 5 --out data.npz").exit_code == 0
    assert load_truth("data.npz", list("abc")).tolist() == [[1, 1, 0], [0, 0, 1], [0, 0, 0]]


def test_a_stored_data_set_of_format_1_opens_whole():
    path = Path(__file__).parent / "stored" / "data-1.npz"
    data = load(path)
    np.testing.assert_array_equal(data.values, np.load(path)["trajectories"])
    assert data.names == ("0", "1", "2") and load_truth(path, data.names).sum() == 2


@pytest.mark.parametrize(
    ("data", "truth", "auroc"),
    [
        ("rivers/rivers_ts_flood.csv", "rivers/truth.csv", 70),
        ("dream4/insilico_size100_1_timeseries.tsv", "dream4/DREAM4_GoldStandard_InSilico_Size100_1.tsv", 74),
        ("dosi/loc_train_springs15r1.npy", "dosi/edges_train_springs15r1.npy", 99),
        ("fmri/sim3.mat", "fmri/sim3.mat", 98),
        ("finance/random-rels_20_1_3_returns30007000_header.csv", "finance/random-rels_20_1_3.csv", 99),
    ],
)
def test_public_data(public_data, data, truth, auroc):
    result = sidec("infer --out out", public_data / data, "--truth", public_data / truth)
    assert float(result.stdout.split("AUROC ")[1].split("%")[0]) >= auroc


def test_an_unnamed_truth_is_scored_only_in_a_known_order():
    truth = np.eye(12, k=1)
    np.save("truth.npy", truth)
    pairs = pd.DataFrame(truth).rename_axis(index="source", columns="target").stack().rename("score")
    pairs.to_csv("numbered.csv")
    pairs.rename("g{}x".format).to_csv("named.csv")
    assert "AUROC 100.0%" in sidec("score numbered.csv truth.npy").stdout
    assert "does not name its nodes" in sidec("score named.csv truth.npy").stderr


def test_simulate_replaces_only_its_own_output():
    small = "simulate netsims --nodes 3 --frames 5 --trajectories"
    sidec(f"{small} 6 --out ours.npz")
    np.savez("mine.npz", **dict(np.load("ours.npz")) | {"graph": np.eye(3, k=1)})
    Path("notes.npz").write_text("mine")
    Path("theirs").mkdir()
    np.save("theirs/bold_valid_netsims3r1.npy", np.arange(3))
    before = {file: file.read_bytes() for file in Path().rglob("*") if file.is_file()}
    for out in "mine.npz", "notes.npz", "theirs":
        result = sidec(f"{small} 6 --out {out}")
        assert result.exit_code == 2 and "did not write it" in result.stderr
    assert {file: file.read_bytes() for file in Path().rglob("*") if file.is_file()} == before

    for out in "ours.npz", "ours":
        assert sidec(f"{small} 6 --out {out}").exit_code == sidec(f"{small} 12 --out {out}").exit_code == 0
        assert len(load(out).runs) == 12
    np.save("ours/bold_valid_netsims3r1.npy", np.arange(3))
    assert sidec(f"{small} 6 --out ours").exit_code == 2


def test_set_reaches_any_option_of_the_method():
    assert (
        sidec("infer chain.csv --out out --method lagged-pcor --set kernel=literal --set fdr=0.01").exit_code
        == 0
    )
    assert Graph.load("out").settings | {"kernel": "literal", "fdr": 0.01} == Graph.load("out").settings
    assert "kernel is a setting of sidec" in sidec("infer chain.csv --out out --set kernel=literal").stderr
    assert "no option 'speed'" in sidec("infer chain.csv --out out --set speed=1").stderr
    assert "not 'fast'" in sidec("infer chain.csv --out out --method sidec --set width=fast").stderr
    assert "relational.encoder=cnn" in sidec("methods").stdout
