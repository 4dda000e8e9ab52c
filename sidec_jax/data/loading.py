"""``load``: from whatever a user has to ``Trajectories``."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sidec_jax.data import archives, dosi
from sidec_jax.data.arrays import from_array, read_npy
from sidec_jax.data.layout import Layout
from sidec_jax.data.tables import from_frame, read_text_table
from sidec_jax.data.trajectories import Trajectories
from sidec_jax.errors import InputError, reading, some


def load(
    data: Any,
    *,
    time: str | None = None,
    trajectory: str | None = None,
    node: str | None = None,
    ignore: Sequence[str] = (),
    header_row: int | None = None,
    decimal: str | None = None,
    date_format: str | None = None,
    axes: str | None = None,
    key: str | None = None,
) -> Trajectories:
    """Read a path, a DataFrame, an array, or a list of those as several trajectories.

    The options are needed only where the input is ambiguous; the error then names the one to set.

    Args:
        data: The input.
        time: The column that holds time.
        trajectory: The column that tells runs apart.
        node: The column that names the nodes of a long table.
        ignore: Columns to leave out.
        header_row: The header's line, counted from 1, or 0 if there is none.
        decimal: The decimal mark, "." or ",".
        date_format: A ``strptime`` format such as "%d/%m/%Y".
        axes: An array's axes in order, such as "node,time".
        key: Which array of a .npz or .mat file to read.

    Raises:
        InputError: If the input is missing, malformed or ambiguous.
    """
    if decimal not in (None, ".", ","):
        raise InputError(f"The decimal mark must be '.' or ',', not {decimal!r}.")
    ignored = (ignore,) if isinstance(ignore, str) else tuple(ignore)
    return _load(data, Layout(time, trajectory, node, ignored, header_row, decimal, date_format, axes, key))


def _load(data: Any, layout: Layout) -> Trajectories:
    if isinstance(data, Trajectories):
        return data
    if isinstance(data, str | os.PathLike):
        with reading(path := Path(data).expanduser()):
            return _read_file(path, layout)
    if isinstance(data, pd.DataFrame):
        return from_frame(data, layout)
    if isinstance(data, list | tuple) and data and _is_whole_run(data[0]):
        return _join([_load(_with_run_axis(part, layout), layout) for part in data])
    return from_array(data, layout.axes)


def _is_whole_run(item: Any) -> bool:
    return isinstance(item, str | os.PathLike | Trajectories) or np.ndim(item) >= 2


def _with_run_axis(item: Any, layout: Layout) -> Any:
    """An array in a list is one run, so three axes are (time, node, feature)."""
    return np.expand_dims(item, 0) if np.ndim(item) == 3 and not layout.axes else item


def _read_file(path: Path, layout: Layout) -> Trajectories:
    if dosi.FILE_NAME.fullmatch(path.name) and not layout.axes:
        return dosi.read_series(path)
    if path.suffix.lower() == ".npy":
        return from_array(read_npy(path), layout.axes)
    if path.suffix.lower() in archives.SUFFIXES:
        return archives.read_series(path, layout)
    return read_text_table(path, layout)


def _join(parts: list[Trajectories]) -> Trajectories:
    """Pool runs, matching nodes by name."""
    names = parts[0].names
    runs: list[np.ndarray] = []
    for index, part in enumerate(parts):
        if odd := sorted(set(names) ^ set(part.names)):
            raise InputError(f"Inputs 1 and {index + 1} have different nodes: only one has {some(odd)}.")
        order = pd.Index(part.names).get_indexer(names)
        runs += part.runs if part.names == names else [run[:, order] for run in part.runs]
    return Trajectories(runs, names, tuple(dict.fromkeys(note for part in parts for note in part.notes)))
