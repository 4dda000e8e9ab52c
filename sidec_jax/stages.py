"""Stages of a computation, cached on disk under a key made of their settings and inputs."""

import dataclasses
import hashlib
import json
import shutil
import time
from collections.abc import Callable, Mapping
from functools import cache, cached_property, reduce
from pathlib import Path
from typing import Any, TypeVar

import jax
import numpy as np
from filelock import FileLock

from sidec_jax.checkpoints import (
    UNFINISHED,
    fingerprint,
    read_checkpoint,
    remove_checkpoint,
    write_checkpoint,
)
from sidec_jax.files import writing

Tree = TypeVar("Tree")


@dataclasses.dataclass(frozen=True)
class Stage:
    """One cached step.

    Attributes:
        root: The folder that holds all stages.
        name: What the stage does.
        settings: Everything its result depends on: JSON values, dataclasses, arrays and earlier stages.
    """

    root: Path
    name: str
    settings: Mapping[str, Any]

    @cached_property
    def _description(self) -> str:
        return json.dumps(self.settings, sort_keys=True, default=_describe)

    @property
    def folder(self) -> Path:
        return self.root / f"{self.name}-{hashlib.sha256(self._description.encode()).hexdigest()[:20]}"

    def result(self, compute: Callable[[], Mapping[str, Any]]) -> dict[str, np.ndarray]:
        """The stage's named arrays, computed only if no run has finished them.

        The entry ``seconds`` is added: how long ``compute`` took when it ran.
        """
        with writing(self.folder), FileLock(self.folder / "lock"):
            for leftover in self.folder.glob(UNFINISHED + "*"):
                shutil.rmtree(leftover)
            if (self.folder / "result").exists():
                arrays = read_checkpoint(self.folder / "result")
            else:
                start = time.perf_counter()
                arrays = {name: np.asarray(value) for name, value in compute().items()}
                arrays["seconds"] = np.asarray(time.perf_counter() - start)
                write_checkpoint(self.folder / "result", arrays, json.loads(self._description))
            self._remove_steps()
        return arrays

    def latest_step(self) -> int:
        """The last step that an interrupted ``compute`` saved, or zero."""
        return max(self._steps(), default=0)

    def save_step(self, step: int, tree: Any) -> None:
        write_checkpoint(self.folder / f"step-{step}", flatten(tree), json.loads(self._description))
        self._remove_steps(keep=step)

    def load_step(self, step: int, like: Tree) -> Tree:
        arrays = read_checkpoint(self.folder / f"step-{step}")
        return jax.tree.map_with_path(lambda path, _: arrays[_name(path)], like)

    def _steps(self) -> list[int]:
        return [int(folder.name.removeprefix("step-")) for folder in self.folder.glob("step-*")]

    def _remove_steps(self, keep: int | None = None) -> None:
        for step in set(self._steps()) - {keep}:
            remove_checkpoint(self.folder / f"step-{step}")


@cache
def source_digest(*parts: str) -> str:
    """A hash of this package's files or folders. In a stage's settings, it makes edited code recompute."""
    paths = [Path(__file__).parent / part for part in parts]
    files = [file for path in paths for file in (sorted(path.rglob("*.py")) if path.is_dir() else [path])]
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


def flatten(tree: Any) -> dict[str, np.ndarray]:
    """A pytree's leaves under dotted names."""
    return {_name(path): np.asarray(leaf) for path, leaf in jax.tree.leaves_with_path(tree)}


def unflatten(arrays: Mapping[str, np.ndarray]) -> dict[str, Any]:
    """Nested dictionaries from dotted names."""
    tree: dict[str, Any] = {}
    for name, array in arrays.items():
        *branches, leaf = name.split(".")
        reduce(lambda node, branch: node.setdefault(branch, {}), branches, tree)[leaf] = array
    return tree


def _name(path: Any) -> str:
    return jax.tree_util.keystr(path, simple=True, separator=".")


def _describe(value: Any) -> Any:
    if isinstance(value, Stage):
        return value.folder.name
    if isinstance(value, np.ndarray):
        return fingerprint(value)
    return dataclasses.asdict(value)
