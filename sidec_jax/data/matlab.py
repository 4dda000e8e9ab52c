"""The arrays of a .mat file of any version, with those in structs and cells."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from sidec_jax.host.limits import check_file


def read_mat(path: Path) -> dict[str, np.ndarray]:
    """A struct's fields go by their paths, as ``data.trial``. A cell of matrices is an array of objects."""
    from scipy.io import matlab

    try:
        if matlab.matfile_version(path)[0] == 2:
            from pymatreader import read_mat as read_hdf5

            check_file(path.stat().st_size)
            variables = read_hdf5(path)
        else:
            check_file(sum(8 * math.prod(shape) for _, shape, _ in matlab.whosmat(path)))
            variables = matlab.loadmat(path)
    except (matlab.MatReadError, IndexError, TypeError) as error:
        raise ValueError(error) from error
    return dict(each for name, value in variables.items() if name[0] != "_" for each in _leaves(name, value))


def _leaves(name: str, value: Any) -> Iterator[tuple[str, np.ndarray]]:
    if isinstance(value, np.ndarray) and value.dtype.names:
        value = {
            field: value[field].item() if value.size == 1 else value[field] for field in value.dtype.names
        }
    if isinstance(value, dict):
        for field, part in value.items():
            yield from _leaves(f"{name}.{field}", part)
    elif isinstance(value, list) or (isinstance(value, np.ndarray) and value.dtype == object):
        items = [np.asarray(item) for item in (value if isinstance(value, list) else value.ravel())]
        if all(item.dtype.kind == "U" and item.size == 1 for item in items):
            yield name, np.array([item.item() for item in items])
        elif all(item.dtype.kind in "biuf" for item in items):
            yield name, np.fromiter(items, object)
    elif isinstance(value, np.ndarray | float | int):
        yield name, np.asarray(value)
