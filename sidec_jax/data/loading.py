"""``load``: from whatever a user has to ``Trajectories``."""

import codecs
import os
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sidec_jax.data import archives, beeline, dosi, folders, labelled, pooling, tables
from sidec_jax.data.arrange import arrange
from sidec_jax.data.arrays import Run, from_array, read_npy
from sidec_jax.data.columns import Roles
from sidec_jax.data.layout import Layout
from sidec_jax.data.names import label_text
from sidec_jax.data.trajectories import Trajectories
from sidec_jax.host.errors import InputError, check_count, reading, some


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
    encoding: str | None = None,
    missing: float | Sequence[float] | None = None,
    samples: Any = None,
) -> Trajectories:
    """Read a file, a folder, a DataFrame, an array, an AnnData or xarray object, or a list of those.

    The options are needed only where the input is ambiguous; the error then names the one to set.

    Args:
        data: The input.
        time: The column that holds time.
        trajectory: The column that tells runs apart.
        node: The column that names the nodes of a long table, or "file" if each file is a node.
        ignore: Columns to leave out.
        header_row: The header's line, counted from 1, or 0 if there is none.
        decimal: The decimal mark, "." or ",".
        date_format: A ``strptime`` format such as "%d/%m/%Y".
        axes: An array's or a table's axes in order, such as "node,time".
        key: Which array of a .npz or .mat file, sheet of a workbook, variable of a NetCDF file, layer of an
            AnnData, or system of a DoSI or NRI folder.
        encoding: Of a text file that is not UTF-8, UTF-16 or Windows-1252, such as "shift_jis".
        missing: The numbers that stand for a missing value. By default the usual ones, such as -9999, if
            they stand apart from a column's other values. ``[]`` takes every number as it is.
        samples: For a table with a row per node: a file or DataFrame with each column's time and replicate.

    Raises:
        InputError: If the input is missing, malformed or ambiguous.
    """
    if decimal not in (None, ".", ","):
        raise InputError(f"The decimal mark must be '.' or ',', not {decimal!r}.")
    check_count("header_row", header_row or 0)
    ignored = tuple(map(label_text, _listed(ignore)))
    time, trajectory, node = (None if name is None else label_text(name) for name in (time, trajectory, node))
    try:
        codes = None if missing is None else tuple(float(code) for code in _listed(missing) if code != "none")
        encoding = encoding and codecs.lookup(encoding).name
    except (LookupError, ValueError) as error:
        raise InputError(f"An option cannot be used: {error}.") from None
    if isinstance(data, Trajectories):
        return data
    layout = Layout(
        time, trajectory, node, ignored, header_row, decimal, date_format, axes, key, encoding, codes, samples
    )
    try:
        loaded = _load(data, layout)
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"The data cannot be read: {error}") from error
    if loaded.features == 1 or not isinstance(loaded.runs, list):
        return loaded
    runs = [run.view(Run) for run in loaded.runs]
    return replace(loaded, runs=runs, _checked=runs)


def _listed(given: Any) -> list[Any]:
    return [given] if isinstance(given, str | int | float) else list(given)


def _load(data: Any, layout: Layout) -> Trajectories:
    if not (isinstance(data, list | tuple) and data and _is_whole_run(data[0])):
        return _arranged(data, _read(data, layout), layout)

    items = dosi.without_partners(data) if not layout.axes else data
    per_file = layout.node == "file"
    parts = [
        _read(_with_run_axis(item, layout), replace(layout, node=None) if per_file else layout)
        for item in items
    ]
    roles = [part for part in parts if isinstance(part, Roles)]
    if len(roles) == len(parts) and (per_file or pooling.are_series(roles)):
        stems = [
            folders.stem(Path(item)) if _is_path(item) else str(place) for place, item in enumerate(items)
        ]
        return arrange(pooling.side_by_side(roles, stems, per_file), layout)
    labels = [str(item) if _is_path(item) else f"item {place}" for place, item in enumerate(items)]
    return pooling.pooled(
        [_arranged(item, part, layout) for item, part in zip(items, parts, strict=True)], labels
    )


def _read(data: Any, layout: Layout) -> Trajectories | Roles:
    """A table is not arranged yet, since it may have to be joined with others first."""
    if isinstance(data, Trajectories):
        return data
    if isinstance(data, pd.DataFrame):
        return tables.read(data, layout)
    if labelled.is_labelled(data):
        return labelled.read(data, layout)
    if not _is_path(data):
        return from_array(data, layout.array_axes(), missing=layout.missing)
    path = Path(data).expanduser()
    if path.is_dir() and not folders.is_partitioned(path):
        return _read_folder(path, layout)
    if beeline.is_expression(path):
        return beeline.read_series(path, layout)
    with reading(path):
        if dosi.FILE_NAME.fullmatch(path.name) and not layout.axes:
            return dosi.read_series(path)
        suffix = path.suffix.lower()
        if suffix == ".npy":
            return from_array(read_npy(path), layout.array_axes(), missing=layout.missing)
        if suffix in archives.SUFFIXES:
            return archives.read_series(path, layout)
        return labelled.read_file(path, layout) if suffix in labelled.LIBRARIES else tables.read(path, layout)


def _read_folder(path: Path, layout: Layout) -> Trajectories:
    with reading(path):
        files, skipped = folders.data_files(path, layout.key)
    found = _load(files, layout)
    notes = [f"Read {some(file.name for file in files)}."] + [f"Skipped {some(skipped)}."] * bool(skipped)
    return replace(found, notes=(*notes, *found.notes))


def _arranged(source: Any, part: Trajectories | Roles, layout: Layout) -> Trajectories:
    with reading(Path(source).expanduser()) if _is_path(source) else nullcontext():
        return part if isinstance(part, Trajectories) else arrange(part, layout)


def _is_path(item: Any) -> bool:
    return isinstance(item, str | os.PathLike)


def _is_whole_run(item: Any) -> bool:
    return (
        _is_path(item) or isinstance(item, Trajectories) or labelled.is_labelled(item) or np.ndim(item) >= 2
    )


def _with_run_axis(item: Any, layout: Layout) -> Any:
    """An array in a list is one run, so three axes are (time, node, feature)."""
    is_run = getattr(item, "ndim", 0) == 3 and not labelled.is_labelled(item)
    return np.expand_dims(item, 0) if is_run and not layout.axes else item
