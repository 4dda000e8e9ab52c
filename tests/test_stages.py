import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from sidec_jax import CheckpointError, VdeSettings
from sidec_jax.checkpoints import read_checkpoint
from sidec_jax.stages import Stage


def never():
    raise AssertionError("a finished stage was computed again")


def test_float64_survives_and_a_rerun_is_skipped(tmp_path):
    value = np.array([1 + 1e-15, np.pi])
    Stage(tmp_path, "a", {"x": 1}).result(lambda: {"value": value, "count": np.int64(2**40)})
    again = Stage(tmp_path, "a", {"x": 1}).result(never)
    assert again["value"].tobytes() == value.tobytes() and again["count"] == 2**40


def test_any_change_of_setting_or_input_changes_the_key(tmp_path):
    def folder(array=(1.0, 2.0), **vde):
        parent = Stage(tmp_path, "a", {"data": np.array(array)})
        return Stage(tmp_path, "b", {"input": parent, "vde": VdeSettings(**vde)}).folder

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
