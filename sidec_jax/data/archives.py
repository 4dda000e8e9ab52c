"""Files that hold several named arrays: NumPy's .npz and MATLAB's .mat."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from zipfile import ZipFile

import numpy as np

from sidec_jax.data.arrays import from_array, graph_problems
from sidec_jax.data.layout import Layout
from sidec_jax.data.matlab import read_mat
from sidec_jax.data.pooling import pooled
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
    return read_npz(path) if path.suffix.lower() == ".npz" else read_mat(path)


def read_series(path: Path, layout: Layout) -> Trajectories:
    arrays = read_archive(path)
    if np.max(arrays.get("format_version", 0)) > NEWEST_FORMAT:
        raise InputError("This has a newer format. Upgrade sidec_jax to read it.")
    key = layout.key or _choose(
        arrays, SERIES_KEYS, lambda array: min(array.shape[:3], default=0) > 1, "--key"
    )
    if key not in arrays:
        raise InputError(f"There is no array {key!r}. The file holds {some(arrays)}.")
    values, axes = arrays[key], layout.array_axes()
    if values.dtype == object:
        return _from_cell(list(values), key, arrays, layout)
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
    names = stored_names(arrays, values.shape)
    axes = axes or _axes_by_names([values], names)
    data = from_array(values, axes, names, layout.missing)
    problems = graph_problems(arrays["graph"]) if "graph" in arrays else ()
    return replace(data, notes=(f"Read the array {key!r}.", *data.notes), problems=problems)


def read_truth(path: Path) -> tuple[np.ndarray, list[str] | None]:
    """A ``[source, target]`` matrix, and its nodes' names if the file has them."""
    arrays = read_archive(path)
    key = _choose(arrays, TRUTH_KEYS, lambda array: array.shape[-1] == array.shape[-2] > 1, "")
    return arrays[key], stored_names(arrays, arrays[key].shape[-1:])


def stored_names(arrays: dict[str, np.ndarray], sizes: tuple[int, ...]) -> list[str] | None:
    """The array ``names``, or else a list of names or labels that is as long as one of the axes."""
    lists = [key for key, array in arrays.items() if array.dtype.kind == "U" and array.size in sizes]
    key = "names" if "names" in arrays else next(filter(re.compile("name|label", re.I).search, lists), None)
    return None if key is None else [str(np.squeeze(name)).strip() for name in arrays[key].ravel()]


def _from_cell(
    runs: list[np.ndarray], key: str, arrays: dict[str, np.ndarray], layout: Layout
) -> Trajectories:
    names = stored_names(arrays, runs[0].shape)
    axes = layout.axes or _axes_by_names(runs, names) or ("time,node,feature" if runs[0].ndim == 3 else None)
    parts = [from_array(run, axes, names, layout.missing) for run in runs]
    data = pooled(parts, [f"cell {place + 1}" for place in range(len(runs))])
    return replace(data, notes=(f"Read the cells of {key!r} as trajectories.", *data.notes))


def _axes_by_names(runs: list[np.ndarray], names: list[str] | None) -> str | None:
    """Rows are nodes if only they match the names, or if only they agree between runs."""
    if any(run.ndim != 2 for run in runs):
        return None
    rows, columns = ({run.shape[axis] for run in runs} for axis in (0, 1))
    return "node,time" if (rows == {len(names)} != columns if names else len(rows) < len(columns)) else None


def _choose(
    arrays: dict[str, np.ndarray], usual: tuple[str, ...], fits: Callable[[np.ndarray], bool], option: str
) -> str:
    cells = {
        key: array[0] for key, array in arrays.items() if option and array.dtype == object and array.size
    }
    numeric = {
        key: array
        for key, array in (arrays | cells).items()
        if array.ndim >= 2 and array.dtype.kind in "biuf"
    }
    found = [key for key in numeric if key.lower() in usual] or [key for key in numeric if fits(numeric[key])]
    if len(found) != 1:
        advice = f"Name it {usual[0]!r}" + f", or choose it with {option}" * bool(option)
        raise InputError(f"Cannot tell which of the arrays {some(found or arrays)} to read. {advice}.")
    return found[0]
