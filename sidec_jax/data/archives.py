"""Files that hold several named arrays: NumPy's .npz and MATLAB's .mat."""

import math
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from zipfile import ZipFile

import numpy as np

from sidec_jax.data.arrays import from_array, graph_problems
from sidec_jax.data.layout import Layout
from sidec_jax.data.trajectories import Trajectories
from sidec_jax.host.errors import InputError, some
from sidec_jax.host.limits import check_file

NEWEST_FORMAT = 1  # of the files that `sidec simulate` writes
SUFFIXES = (".npz", ".mat")
SERIES_KEYS = ("trajectories", "data", "ts", "series", "timeseries", "x")
TRUTH_KEYS = ("graph", "truth", "net", "adjacency")


def read_npz(path: Path) -> dict[str, np.ndarray]:
    with ZipFile(path) as packed:
        check_file(sum(member.file_size for member in packed.infolist()))
    with np.load(path, allow_pickle=False) as archive:
        return dict(archive)


def read_archive(path: Path) -> dict[str, np.ndarray]:
    """The arrays that hold numbers or text. Python objects are refused, never unpickled."""
    if path.suffix.lower() == ".npz":
        return read_npz(path)
    from scipy.io import matlab

    try:
        check_file(sum(8 * math.prod(shape) for _, shape, _ in matlab.whosmat(path)))
        return {key: value for key, value in matlab.loadmat(path).items() if isinstance(value, np.ndarray)}
    except NotImplementedError:
        raise InputError(
            "MATLAB's v7.3 format is not supported. Save the file with the option -v7."
        ) from None
    except (matlab.MatReadError, IndexError, TypeError) as error:
        raise ValueError(error) from error


def read_series(path: Path, layout: Layout) -> Trajectories:
    arrays = read_archive(path)
    if np.max(arrays.get("format_version", 0)) > NEWEST_FORMAT:
        raise InputError("This has a newer format. Upgrade sidec_jax to read it.")
    key = layout.key or _choose(arrays, SERIES_KEYS, lambda array: min(array.shape[:3], default=0) > 1)
    if key not in arrays:
        raise InputError(f"There is no array {key!r}. The file holds {some(arrays)}.")
    values, axes = arrays[key], layout.array_axes()
    if not axes and {"Nsubjects", "Ntimepoints"} <= arrays.keys():  # NetSim stacks its subjects
        values = values.reshape(int(arrays["Nsubjects"].item()), int(arrays["Ntimepoints"].item()), -1)
    elif not axes and key == "data" and values.ndim == 3:
        if "pems" in f"{path.parent.name} {path.name}".lower():
            axes = "time,node,feature"
        elif values.shape[2] <= 3 and values.shape[0] > values.shape[1]:
            raise InputError(
                f"The shape {values.shape} could be time,node,feature (PEMS) or trajectory,time,node. "
                "Say which with --axes."
            )
    data = from_array(values, axes, stored_names(arrays))
    problems = graph_problems(arrays["graph"]) if "graph" in arrays else ()
    return replace(data, notes=(f"Read the array {key!r}.", *data.notes), problems=problems)


def read_truth(path: Path) -> tuple[np.ndarray, list[str] | None]:
    """A ``[source, target]`` matrix, and its nodes' names if the file has them."""
    arrays = read_archive(path)
    key = _choose(arrays, TRUTH_KEYS, lambda array: array.shape[-1] == array.shape[-2] > 1)
    return arrays[key], stored_names(arrays)


def stored_names(arrays: dict[str, np.ndarray]) -> list[str] | None:
    if "names" not in arrays:
        return None
    return [str(np.squeeze(name)).strip() for name in arrays["names"].ravel()]


def _choose(arrays: dict[str, np.ndarray], usual: tuple[str, ...], fits: Callable[[np.ndarray], bool]) -> str:
    numeric = [key for key, array in arrays.items() if array.ndim >= 2 and array.dtype.kind in "biuf"]
    found = [key for key in numeric if key.lower() in usual] or [key for key in numeric if fits(arrays[key])]
    if len(found) != 1:
        raise InputError(
            f"Cannot tell which of the arrays {some(arrays)} to read. Name it {usual[0]!r}, or use --key."
        )
    return found[0]
