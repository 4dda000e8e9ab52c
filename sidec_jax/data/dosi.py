"""The .npy layout of the StructInfer (DoSI) and NRI benchmarks, which is known from the files' names.

Series are ``(trajectory, time, feature, node)``, and ``edges[i, j]`` means that j acts on i.
"""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from sidec_jax.data.arrays import from_array, read_npy
from sidec_jax.data.trajectories import Trajectories
from sidec_jax.errors import InputError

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
    return replace(data, notes=(f"Read {' and '.join(file.name for file in files)} in the DoSI layout.",))
