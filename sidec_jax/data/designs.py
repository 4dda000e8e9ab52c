"""Small tables that describe an experiment: which nodes each run perturbed, and each subject's label."""

import os
from collections.abc import Mapping, Sequence
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sidec_jax.data import numbers, text
from sidec_jax.data.priors import marked
from sidec_jax.host.errors import InputError, reading, some


def perturbed_nodes(perturbed: Any, names: Sequence[str], runs: int) -> np.ndarray:
    """``(run, node)``, from a list with each run's names, a dictionary by run, or a file of run and node."""
    if isinstance(perturbed, str | os.PathLike):
        perturbed = _read_perturbed(Path(perturbed))
    if not isinstance(perturbed, Mapping):
        if len(perturbed) != runs:
            raise InputError(f"perturbed has {len(perturbed)} entries, for {runs} runs.")
        perturbed = dict(enumerate(perturbed))
    matrix = np.zeros((runs, len(names)), bool)
    for run, nodes in perturbed.items():
        if not isinstance(run, Integral) or not 0 <= int(run) < runs:
            raise InputError(f"perturbed names the run {run!r}, but the runs count from 0 to {runs - 1}.")
        matrix[int(run)] = marked([] if nodes is None else nodes, names)
    return matrix


def _rows(path: Path) -> tuple[list[list[str]], str]:
    """Without blank lines, or titles above the table."""
    lines, delimiter = text.read_rows(path)
    rows = [row for row in lines.values() if any(row)]
    width = max((sum(map(bool, row)) for row in rows), default=0)
    if not width:
        raise InputError("It has no rows.")
    return rows[next(place for place, row in enumerate(rows) if any(row[min(2, width) - 1 :])) :], delimiter


def _read_perturbed(path: Path) -> dict[int, list[str]]:
    found: dict[int, list[str]] = {}
    with reading(path):
        for place, (run, *nodes) in enumerate(_rows(path)[0]):
            if (number := run.removesuffix(".0")).isdecimal():
                found.setdefault(int(number), []).extend(filter(None, nodes))
            elif place:
                raise InputError(f"Each row needs a run's number, from 0, and then nodes; not {run!r}.")
        if not any(found.values()):
            raise InputError("It names no perturbed node. Each row needs a run's number, and then nodes.")
    return found


def read_labels(path: Path, column: str | None, files: Sequence[Path]) -> list[Any]:
    """From a table with a header. It must name each of several files; one file's runs go in order."""
    with reading(path):
        (header, *rows), delimiter = _rows(path)
        table = pd.DataFrame(rows).reindex(columns=range(len(header))).fillna("").set_axis(header, axis=1)
        table = table.loc[:, (table != "").any()]
        if len(files) > 1:
            table = _by_file(table, files)
        if column is None and table.shape[1] > (1 if len(files) > 1 else 2):
            raise InputError(f"Say with --by which column to compare by: {some(table.columns)}.")
        if (column := column or table.columns[-1]) not in table:
            raise InputError(f"There is no column {column!r}. There are {some(table.columns)}.")
        if (table[column] == "").any():
            raise InputError(f"A subject has no {column!r}.")
        values = numbers.parse_numbers(table[[column]], None, delimiter)[0][:, 0]
    return list(values if np.isfinite(values).all() else table[column])


def _by_file(table: pd.DataFrame, files: Sequence[Path]) -> pd.DataFrame:
    for key in table:
        for names in (
            [str(file) for file in files],
            [file.name for file in files],
            [file.stem for file in files],
        ):
            if table[key].is_unique and len(set(names) & set(table[key])) == len(names):
                return table.set_index(key).loc[names]
    raise InputError(f"No column names each of the files once, such as {files[0].name}.")
