"""The .npy layout of the StructInfer (DoSI) and NRI benchmarks, which is known from the files' names.

Series are ``(trajectory, time, feature, node)``, and ``edges[i, j]`` means that j acts on i.
"""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from sidec_jax.data.arrays import from_array, graph_problems, read_npy
from sidec_jax.data.trajectories import Trajectories
from sidec_jax.host.errors import InputError

FILE_NAME = re.compile(r"(?P<part>loc|vel|bold|edges)_(?P<split>train|valid|test)_?(?P<system>.*)\.npy")
AXES = "trajectory,time,feature,node"


def read_series(path: Path) -> Trajectories:
    """One split. Positions and velocities are read together if both files are there."""
    part, rest = path.name.split("_", 1)
    if part == "edges":
        raise InputError("This file holds a true graph. The series are in the loc_, vel_ or bold_ files.")
    parts = ["bold"] if part == "bold" else ["loc", "vel"]
    files = [file for name in parts if (file := path.with_name(f"{name}_{rest}")).exists()]
    arrays = [read_npy(file) for file in files]
    if arrays[0].ndim != 4 or len({array.shape for array in arrays}) > 1:
        shapes = " and ".join(str(array.shape) for array in arrays)
        raise InputError(f"The name promises the DoSI layout ({AXES}), but the shape is {shapes}.")
    data = from_array(np.concatenate(arrays, axis=2) if len(arrays) > 1 else arrays[0], AXES)
    notes = (
        "The files are in the DoSI layout: "
        + ("activity." if part == "bold" else "positions, then velocities."),
    )
    problems = ["Only one of the loc_ and vel_ files was found."] if len(files) < len(parts) else []
    truth = path.with_name(f"edges_{rest}")
    problems += graph_problems(read_npy(truth)) if truth.exists() else ()
    return replace(data, notes=notes, problems=tuple(problems))


def without_partners(items: Sequence[Any]) -> list[Any]:
    """Leave out each vel_ file whose loc_ file is listed too, since either one reads both."""
    paths = [Path(item) if isinstance(item, str | os.PathLike) else None for item in items]
    listed = set(paths)
    return [
        item
        for item, path in zip(items, paths, strict=True)
        if not (
            path
            and path.name.startswith("vel_")
            and FILE_NAME.fullmatch(path.name)
            and path.with_name("loc" + path.name[3:]) in listed
        )
    ]


def write(folder: Path, trajectories: np.ndarray, graph: np.ndarray, system: str) -> None:
    """Split 8:2:2. ``graph`` is ``[source, target]``, with a leading axis if each trajectory has its own."""
    count, features = len(trajectories), trajectories.shape[-1]
    if count < 6:
        raise InputError("The DoSI layout splits the trajectories 8:2:2, so it needs at least 6.")
    series = trajectories.swapaxes(2, 3)
    parts = {"loc": series[:, :, :2], "vel": series[:, :, 2:]} if features == 4 else {"bold": series}
    edges = graph.swapaxes(-1, -2).astype(float)
    if system.startswith("netsims"):
        np.fill_diagonal(edges, -1)
    splits = np.split(np.arange(count), [count * 4 // 6, count * 5 // 6])
    for split, members in zip(["train", "valid", "test"], splits, strict=True):
        np.save(folder / f"edges_{split}_{system}.npy", edges[members] if edges.ndim == 3 else edges)
        for part, values in parts.items():
            np.save(folder / f"{part}_{split}_{system}.npy", values[members])
