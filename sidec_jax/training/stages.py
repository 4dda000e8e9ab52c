"""Stages of a computation, cached on disk under a key made of their settings and inputs."""

import dataclasses
import hashlib
import json
import time
from collections.abc import Callable, Mapping
from functools import cached_property, reduce
from pathlib import Path
from typing import Any, TypeVar

import jax
import numpy as np
from filelock import FileLock

from sidec_jax.checkpoints import (
    fingerprint,
    read_checkpoint,
    write_checkpoint,
)
from sidec_jax.host.files import scratch_folder, writing
from sidec_jax.training.keys import environment

Tree = TypeVar("Tree")


@dataclasses.dataclass(frozen=True)
class Stage:
    """One cached step.

    Attributes:
        root: The folder that holds all stages.
        name: What the stage does.
        settings: Everything its result depends on: JSON values, dataclasses and arrays. The device
            and the libraries' versions are added.
    """

    root: Path
    name: str
    settings: Mapping[str, Any]

    @cached_property
    def _description(self) -> str:
        return json.dumps({**self.settings, **environment()}, sort_keys=True, default=_describe)

    @property
    def folder(self) -> Path:
        return self.root / f"{self.name}-{hashlib.sha256(self._description.encode()).hexdigest()[:20]}"

    def result(self, compute: Callable[[], Mapping[str, Any]]) -> dict[str, np.ndarray]:
        """The stage's named arrays, computed only if no run has finished them.

        The entry ``seconds`` is added: how long ``compute`` took when it ran.
        """
        with writing(self.folder), FileLock(self.folder / "lock"):
            if (self.folder / "result").exists():
                arrays = read_checkpoint(self.folder / "result")
            else:
                arrays = timed(compute)
                write_checkpoint(self.folder / "result", arrays, json.loads(self._description), self.root)
            self._remove_steps()
        return arrays

    def latest_step(self) -> int:
        """The last step that an interrupted ``compute`` saved, or zero."""
        return max(self._steps(), default=0)

    def save_step(self, step: int, tree: Any) -> None:
        write_checkpoint(
            self.folder / f"step-{step}", flatten(tree), json.loads(self._description), self.root
        )
        self._remove_steps(keep=step)

    def load_step(self, step: int, like: Tree) -> Tree:
        return shaped_like(like, read_checkpoint(self.folder / f"step-{step}"))

    def _steps(self) -> list[int]:
        return [int(folder.name.removeprefix("step-")) for folder in self.folder.glob("step-*")]

    def _remove_steps(self, keep: int | None = None) -> None:
        for step in set(self._steps()) - {keep}:
            # Moved before it is deleted, so that a kill cannot leave half a checkpoint under a valid name.
            with scratch_folder(self.root) as scratch:
                (self.folder / f"step-{step}").rename(scratch / "old")


def timed(compute: Callable[[], Mapping[str, Any]]) -> dict[str, np.ndarray]:
    """The computed arrays, and under ``seconds`` how long they took."""
    start = time.perf_counter()
    arrays = {name: np.asarray(value) for name, value in compute().items()}
    return arrays | {"seconds": np.asarray(time.perf_counter() - start)}


def flatten(tree: Any) -> dict[str, np.ndarray]:
    """A pytree's leaves under dotted names."""
    return {_name(path): np.asarray(leaf) for path, leaf in jax.tree.leaves_with_path(tree)}


def shaped_like(tree: Tree, arrays: Mapping[str, np.ndarray]) -> Tree:
    """The inverse of ``flatten``, given a pytree of the same structure."""
    return jax.tree.map_with_path(lambda path, _: arrays[_name(path)], tree)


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
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, np.ndarray | jax.Array):
        return fingerprint(np.asarray(value))
    return dataclasses.asdict(value)
