import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import jax
import numpy as np
import pytest

from sidec_jax import CheckpointError, VdeSettings
from sidec_jax.checkpoints import read_checkpoint
from sidec_jax.host.files import staged
from sidec_jax.training import keys
from sidec_jax.training.stages import Stage


def never():
    raise AssertionError("a finished stage was computed again")


def test_float64_survives_and_a_rerun_is_skipped(tmp_path):
    value = np.array([1 + 1e-15, np.pi])
    Stage(tmp_path, "a", {"x": 1}).result(lambda: {"value": value, "count": np.int64(2**40)})
    again = Stage(tmp_path, "a", {"x": 1}).result(never)
    assert again["value"].tobytes() == value.tobytes() and again["count"] == 2**40


def test_any_change_of_setting_or_input_changes_the_key(tmp_path):
    def folder(array=(1.0, 2.0), **vde):
        return Stage(tmp_path, "b", {"data": np.array(array), "vde": VdeSettings(**vde)}).folder

    assert folder() == folder()
    assert len({folder(), folder(tau=2), folder(array=(1.0, 2.5)), folder(array=[[1.0, 2.0]])}) == 4


def largest_file(folder):
    return max(
        (file for file in (folder / "arrays").rglob("*") if file.is_file()), key=lambda f: f.stat().st_size
    )


def flip_a_byte(folder):
    for file in (folder / "arrays").rglob("*"):
        if file.is_file() and file.stat().st_size > 4000:
            content = bytearray(file.read_bytes())
            content[len(content) // 2] ^= 1
            file.write_bytes(content)


@pytest.mark.parametrize(
    "damage",
    [
        flip_a_byte,
        lambda folder: largest_file(folder).write_bytes(b""),
        lambda folder: shutil.rmtree(folder / "arrays"),
        lambda folder: (folder / "manifest.json").write_text("{"),
    ],
    ids=["flipped byte", "truncated", "arrays gone", "manifest cut"],
)
def test_a_damaged_checkpoint_is_named(tmp_path, rng, damage):
    stage = Stage(tmp_path, "a", {})
    stage.result(lambda: {"value": rng.normal(size=1000)})
    damage(stage.folder / "result")
    with pytest.raises(CheckpointError, match=f"{stage.folder.name}.result is damaged"):
        stage.result(never)


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "manifest.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(CheckpointError, match="newer format"):
        read_checkpoint(tmp_path)


def test_a_stored_checkpoint_of_format_1_opens():
    arrays = read_checkpoint(Path(__file__).parent / "stored" / "checkpoint-1")
    assert arrays["value"].tolist() == [1 + 1e-15, np.pi] and arrays["count"] == 2**40


def test_the_key_holds_the_device_and_jax_s_version(tmp_path, monkeypatch):
    folders = [Stage(tmp_path, "a", {}).folder]
    monkeypatch.setattr(keys, "_version", lambda name: "99" if name == "jax" else keys.version(name))
    folders.append(Stage(tmp_path, "a", {}).folder)
    monkeypatch.setattr(jax, "local_devices", lambda: [type("Device", (), {"device_kind": "another"})])
    assert len({*folders, Stage(tmp_path, "a", {}).folder}) == 3


def test_code_counts_towards_a_key_and_comments_do_not(tmp_path):
    def digest(name, source):
        (tmp_path / name / "inner").mkdir(parents=True)
        (tmp_path / name / "inner" / "new.py").write_text(source)
        return keys.source_digest(tmp_path / name)

    plain = digest("a", "def f():\n    return 1\n")
    assert (
        plain
        == digest("b", "# Why.\ndef f():\n    'One.'\n    return (1)\n")
        != digest("c", "def f():\n    return 2\n")
    )


def test_a_program_is_keyed_by_the_values_that_it_closes_over():
    weights, values = np.ones(5000), np.ones(5000, np.float32)

    def program(values):
        return values @ weights.copy()

    before = keys.program_digest(program, values)
    assert keys.program_digest(program, values) == before
    weights[2500] = 2
    assert keys.program_digest(program, values) != before
    assert keys.program_digest(lambda x: jax.pure_callback(np.sin, x, x), values) is None


KILLED_WRITE = """
import os, pathlib, signal, sys
from sidec_jax.host.files import staged
with staged(pathlib.Path(sys.argv[1])) as scratch:
    (scratch / "half").write_text("half")
    os.kill(os.getpid(), signal.SIGKILL)
"""


def test_the_next_write_clears_a_killed_one_and_spares_a_live_one(tmp_path):
    assert subprocess.run([sys.executable, "-c", KILLED_WRITE, tmp_path]).returncode == -signal.SIGKILL
    assert list(tmp_path.glob(".unfinished-*/half"))
    with staged(tmp_path) as slow:
        (slow / "slow").write_text("slow")
        with staged(tmp_path) as quick:
            (quick / "quick").write_text("quick")
    assert sorted(file.name for file in tmp_path.iterdir()) == ["quick", "slow"]
