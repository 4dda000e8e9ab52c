"""``load``: from whatever a user has to ``Trajectories``."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sidec_jax.data import archives, beeline, dosi, folders
from sidec_jax.data.arrays import from_array, read_npy
from sidec_jax.data.columns import label_text
from sidec_jax.data.layout import Layout
from sidec_jax.data.tables import from_frame, read_parquet, read_text_table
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
) -> Trajectories:
    """Read a file, a folder, a DataFrame, an array, or a list of those as several trajectories.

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
        key: Which array of a .npz or .mat file, or which system of a DoSI or NRI folder.

    Raises:
        InputError: If the input is missing, malformed or ambiguous.
    """
    if decimal not in (None, ".", ","):
        raise InputError(f"The decimal mark must be '.' or ',', not {decimal!r}.")
    check_count("header_row", header_row or 0)
    ignored = tuple(map(label_text, [ignore] if isinstance(ignore, str | int) else ignore))
    time, trajectory, node = (None if name is None else label_text(name) for name in (time, trajectory, node))
    try:
        return _load(
            data, Layout(time, trajectory, node, ignored, header_row, decimal, date_format, axes, key)
        )
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"The data cannot be read: {error}") from error


def _load(data: Any, layout: Layout) -> Trajectories:
    if isinstance(data, Trajectories):
        return data
    if isinstance(data, str | os.PathLike):
        return _read_path(Path(data).expanduser(), layout)
    if isinstance(data, pd.DataFrame):
        return from_frame(data, layout)
    if isinstance(data, list | tuple) and data and _is_whole_run(data[0]):
        items = dosi.without_partners(data) if not layout.axes else data
        labels = [str(item) if _is_path(item) else f"item {place}" for place, item in enumerate(items)]
        return _join([_load(_with_run_axis(item, layout), layout) for item in items], labels)
    return from_array(data, layout.array_axes())


def _is_path(item: Any) -> bool:
    return isinstance(item, str | os.PathLike)


def _is_whole_run(item: Any) -> bool:
    return _is_path(item) or isinstance(item, Trajectories) or np.ndim(item) >= 2


def _with_run_axis(item: Any, layout: Layout) -> Any:
    """An array in a list is one run, so three axes are (time, node, feature)."""
    return np.expand_dims(item, 0) if getattr(item, "ndim", 0) == 3 and not layout.axes else item


def _read_path(path: Path, layout: Layout) -> Trajectories:
    if path.is_dir():
        with reading(path):
            files, skipped = folders.data_files(path, layout.key)
        data = _load(files, layout)
        notes = [f"Read {some(file.name for file in files)}."] + [f"Skipped {some(skipped)}."] * bool(skipped)
        return replace(data, notes=(*notes, *data.notes))
    if beeline.is_expression(path):
        return beeline.read_series(path, layout)
    with reading(path):
        if dosi.FILE_NAME.fullmatch(path.name) and not layout.axes:
            return dosi.read_series(path)
        suffix = path.suffix.lower()
        if suffix == ".npy":
            return from_array(read_npy(path), layout.array_axes())
        if suffix in archives.SUFFIXES:
            return archives.read_series(path, layout)
        return read_parquet(path, layout) if suffix in (".parquet", ".pq") else read_text_table(path, layout)


def _join(parts: list[Trajectories], labels: list[str]) -> Trajectories:
    """Pool runs, matching nodes and features by name."""
    first = parts[0]
    runs: list[np.ndarray] = []
    for part, label in zip(parts, labels, strict=True):
        for what, ours, theirs in [
            ("node", first.names, part.names),
            ("feature", first.feature_names, part.feature_names),
        ]:
            if odd := sorted(set(ours) ^ set(theirs)):
                raise InputError(f"Only one of {labels[0]} and {label} has the {what} {some(odd)}.")
        if first.step and part.step and not np.isclose(first.step, part.step, rtol=0.2, atol=0):
            raise InputError(
                f"{labels[0]} has time steps of {first.step:.4g}, but {label} of {part.step:.4g}."
            )
        if (part.names, part.feature_names) == (first.names, first.feature_names):
            runs += part.runs
        else:
            nodes = pd.Index(part.names).get_indexer(first.names)
            features = (
                pd.Index(part.feature_names).get_indexer(first.feature_names)
                if first.feature_names
                else slice(None)
            )
            runs += [run[:, nodes][..., features] for run in part.runs]
    notes = dict.fromkeys(note for part in parts for note in part.notes)
    problems = dict.fromkeys(problem for part in parts for problem in part.problems)
    return (
        first if len(parts) == 1 else replace(first, runs=runs, notes=tuple(notes), problems=tuple(problems))
    )
