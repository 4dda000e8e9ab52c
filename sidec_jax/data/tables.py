"""Wide and long tables, from text, Parquet or a DataFrame, as trajectories."""

import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd

from sidec_jax.data import header, text
from sidec_jax.data.columns import Roles, assign_roles, label_text, may_be_label
from sidec_jax.data.layout import Layout
from sidec_jax.data.times import grid_positions, runs_from_restarts, usual_step
from sidec_jax.data.trajectories import Trajectories
from sidec_jax.errors import InputError, some

# Measurements with a unit or a bound are not remarks, and must not be dropped as text.
DECORATED_NUMBER = r"[<>$€£]? ?[-+]?(?:\d+|\d*[.,]\d+|\d+[.,]\d{3}[.,]\d\d?) ?[^\d.,:/-]{0,5}"


def read_text_table(path: Path, layout: Layout) -> Trajectories:
    rows, delimiter = text.read_rows(path)
    cells = header.to_frame(rows, layout.header_row)
    blank = (cells == "").all(axis=1)
    roles = assign_roles(_typed(cells[~blank], layout, delimiter), layout)
    inner = blank & (~blank).cummax() & (~blank)[::-1].cummax()
    if roles.time is None and roles.run is None and inner.any():
        raise InputError(
            f"Row {inner.idxmax()} has only empty cells, and no time column says whether a step is missing "
            "there. Delete the row, or write NA in it to mark a gap."
        )
    return _arrange(roles)


def from_frame(frame: pd.DataFrame, layout: Layout) -> Trajectories:
    """Rows are numbered from 0 in messages. An index that is not the default one counts as columns."""
    if frame.columns.nlevels > 1:
        raise InputError("The columns have several levels. Stack them into a long table with a node column.")
    if (isinstance(frame.index, pd.RangeIndex) and frame.index.step > 0 and frame.index.name is None) or set(
        frame.index.names
    ) <= set(frame.columns):
        frame = frame.reset_index(drop=True)
    else:
        frame = frame.reset_index(allow_duplicates=True)
    return _arrange(assign_roles(_typed(frame.rename(columns=label_text), layout, ","), layout))


def _typed(table: pd.DataFrame, layout: Layout, delimiter: str) -> pd.DataFrame:
    """Name every column once, and turn text columns that hold numbers into numbers."""
    if table.empty:
        raise InputError("The table has no rows.")
    names = [unicodedata.normalize("NFC", name.strip()) for name in table.columns]
    table = table.set_axis([name or f"Unnamed: {place}" for place, name in enumerate(names)], axis=1)
    if table.columns.has_duplicates:
        raise InputError(f"More than one column is named {some(table.columns[table.columns.duplicated()])}.")
    textual = [name for name in table if table[name].dtype.kind == "O" and name not in layout.ignore]
    cells = pd.DataFrame({name: text.normalised(table[name]) for name in textual})
    mark = layout.decimal or (text.decimal_mark(cells, delimiter) if textual else ".")
    columns = dict(table.items())
    for name in textual:
        numbers, filled = text.to_numbers(cells[name], mark), (cells[name] != "").to_numpy(bool)
        wrong = filled & numbers.isna()
        if name.startswith("Unnamed: ") and not filled.any():
            del columns[name]
        elif name == layout.trajectory or (may_be_label(name, layout) and not (numbers % 1).any()):
            continue
        elif not wrong.any():
            columns[name] = numbers
        elif numbers.count() or cells[name].str.fullmatch(DECORATED_NUMBER).mean() > 0.5:
            row = wrong.idxmax()
            raise InputError(
                f"Row {row}, column {name!r}: {table[name][row]!r} is not a number. "
                "Correct it, or leave the column out with --ignore."
            )
    for place, name in enumerate(table):
        if place and name.startswith("Unnamed: ") and name in columns and columns[name].dtype.kind == "f":
            raise InputError(f"Column {place + 1} holds numbers but has no name.")
    return pd.DataFrame(columns)


def _arrange(roles: Roles) -> Trajectories:
    """Put every row in its run, frame and node."""
    values, notes = roles.values, list(roles.notes)
    if np.isinf(values).any(axis=None):
        row, column = np.argwhere(np.isinf(values))[0]
        raise InputError(
            f"Row {values.index[row]}, column {values.columns[column]!r} is infinite. "
            "Leave the cell empty if the value is missing."
        )
    node, names = (
        (np.zeros(len(values), int), values.columns) if roles.node is None else roles.node.factorize()
    )
    keys = pd.DataFrame({"run": 0 if roles.run is None else roles.run, "node": node}, index=values.index)
    if roles.time is None:
        keys["time"] = keys.groupby(["run", "node"]).cumcount()
        if (keys.groupby(["run", "node"]).size().groupby("run").nunique() > 1).any():
            raise InputError("The nodes have different numbers of rows, and no time column aligns them.")
        notes.append("There is no time column: rows are taken as equal steps, oldest first.")
    else:
        keys["time"] = roles.time
        if roles.run is None and roles.node is None:
            keys["run"] = runs_from_restarts(roles.time)
    if (repeated := keys.duplicated()).any():
        raise InputError(
            f"Row {repeated.idxmax()} repeats the time of an earlier row. Remove it, or name the column that "
            "tells them apart with --trajectory or --node."
        )
    step = usual_step(keys.sort_values("time").groupby(["run", "node"])["time"].diff().dropna().to_numpy())

    runs, merged, numbers, time = [], 0, values.to_numpy(), keys["time"].to_numpy(float)
    for members in keys.groupby("run").indices.values():
        piece, frame = grid_positions(time[members], step)
        for part in range(piece.max() + 1):
            rows, frames = members[piece == part], frame[piece == part]
            cells = pd.DataFrame(numbers[rows]).groupby([frames, node[rows]]).mean()
            grid = np.full((frames.max() + 1, node.max() + 1, numbers.shape[1]), np.nan)
            grid[cells.index.get_level_values(0), cells.index.get_level_values(1)] = cells
            runs.append(grid.swapaxes(1, 2) if roles.node is None else grid)
            merged += len(rows) - len(cells)
    if gaps := sum(int(np.isnan(run).all(axis=(1, 2)).sum()) for run in runs):
        notes.append(f"{gaps} frames have no data; no lag is taken across them.")
    if merged:
        notes.append(
            f"Steps are irregular: {merged} rows were averaged with others, on a grid of {step:.4g}."
        )
    return Trajectories(runs, tuple(names), tuple(notes))
