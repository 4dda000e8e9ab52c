"""Wide and long tables, from text, Parquet or a DataFrame, as trajectories."""

from pathlib import Path

import numpy as np
import pandas as pd

from sidec_jax.data import header, text
from sidec_jax.data.columns import RUN, Roles, assign_roles, label_text, may_be_label, words
from sidec_jax.data.grid import LONGEST_GAP, grid_positions, runs_from_restarts, usual_step
from sidec_jax.data.layout import Layout
from sidec_jax.data.trajectories import Trajectories
from sidec_jax.host.errors import InputError, some
from sidec_jax.host.limits import check_file

# Measurements with a unit or a bound are not remarks, and must not be dropped as text.
DECORATED_NUMBER = (
    r"[<>$€£]? ?[-+]?(?:\d+|\d*[.,]\d+|\d+[.,]\d{3}[.,]\d\d?)(?:d[-+]\d+| ?[^\d.,:/-]\D{0,11})?"
)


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


def read_parquet(path: Path, layout: Layout) -> Trajectories:
    import pyarrow.parquet

    metadata = pyarrow.parquet.read_metadata(path)
    check_file(8 * metadata.num_rows * metadata.num_columns)
    return from_frame(pd.read_parquet(path), layout)


def from_frame(frame: pd.DataFrame, layout: Layout) -> Trajectories:
    """Rows are numbered from 0 in messages. An index that is not the default one counts as columns."""
    if frame.columns.nlevels > 1:
        raise InputError("The columns have several levels. Stack them into a long table with a node column.")
    index = frame.index
    if index.nlevels == 2 and not any(index.names):  # as pd.concat(runs, keys=...) leaves it
        frame = frame.rename_axis(["trajectory", "index"])
    elif index.nlevels == 1 and index.name is None and index.dtype.kind == "f" and "time" not in frame:
        frame = frame.rename_axis("time")
    default = isinstance(index, pd.RangeIndex) and index.step > 0 and index.name is None
    frame = frame.reset_index(drop=default or set(index.names) <= set(frame.columns), allow_duplicates=True)
    return _arrange(assign_roles(_typed(frame, layout, ","), layout))


def _typed(table: pd.DataFrame, layout: Layout, delimiter: str) -> pd.DataFrame:
    """Name every column once, and turn text columns that hold numbers into numbers."""
    if layout.axes:
        raise InputError("--axes is for arrays. In a table, rows are times.")
    if table.empty:
        raise InputError("The table has no rows.")
    names = [label_text(name) for name in table.columns]
    table = table.set_axis([name or f"Unnamed: {place}" for place, name in enumerate(names)], axis=1)
    if table.columns.has_duplicates:
        raise InputError(f"More than one column is named {some(table.columns[table.columns.duplicated()])}.")
    textual = table[
        [name for name, dtype in table.dtypes.items() if dtype.kind == "O" and name not in layout.ignore]
    ]
    parsed, filled = text.parse_numbers(textual, layout.decimal, delimiter)
    columns = dict(table.items())
    for place, name in enumerate(textual):
        numbers = pd.Series(parsed[:, place], table.index)
        wrong = filled[:, place] & np.isnan(parsed[:, place])
        if name.startswith("Unnamed: ") and not filled[:, place].any():
            del columns[name]
        elif may_be_label(name, layout) and not (numbers % 1).any():
            continue
        elif not wrong.any():
            columns[name] = numbers
        elif (cells := text.normalised(table[name])).isin(["true", "false", ""]).all():
            columns[name] = (cells == "true").astype(float).mask(cells == "")
        elif RUN.fullmatch(words(name)):
            continue
        elif numbers.count() or cells.str.fullmatch(DECORATED_NUMBER).mean() > 0.5:
            complaint = text.not_a_number(textual, wrong.argmax(), place)
            raise InputError(f"{complaint} Correct it, or leave the column out with --ignore.")
    for place, name in enumerate(table):
        if place and name.startswith("Unnamed: ") and name in columns and columns[name].dtype.kind == "f":
            raise InputError(f"Column {place + 1} holds numbers but has no name.")
    return pd.DataFrame(columns)


def _arrange(roles: Roles) -> Trajectories:
    """Put every row in its run, frame and node."""
    values, notes = roles.values, list(roles.notes)
    problems = list(roles.problems)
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
        keys["time"], clock = roles.time, roles.time.name
        if roles.run is None and (roles.node is None or keys.duplicated().any()):
            keys["run"] = roles.time.groupby(node).transform(
                lambda time: runs_from_restarts(time.rename(clock))
            )
    if keys["run"].nunique() > 1 and roles.node is None:
        fixed = ((values.groupby(keys["run"]).nunique() <= 1).all() & (values.nunique() > 1)).to_numpy()
        if fixed.any() and not fixed.all():
            problems.append(f"Left out as constant within each trajectory: {some(names[fixed])}.")
            values, names = values.loc[:, ~fixed], names[~fixed]
    if (repeated := keys.duplicated()).any():
        raise InputError(
            f"Row {repeated.idxmax()} repeats the time of an earlier row. Remove it, or name the column that "
            "tells them apart with --trajectory or --node."
        )
    step = usual_step(keys.sort_values("time").groupby(["run", "node"])["time"].diff().dropna().to_numpy())

    spans = keys.groupby("run")["time"].agg(
        lambda time: np.minimum(np.diff(np.unique(time)) / step, LONGEST_GAP).sum()
    )
    check_file(8 * spans.sum() * (node.max() + 1) * values.shape[1])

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
        problems.append(f"{gaps} frames have no data; no lag is taken across them.")
    if merged:
        problems.append(
            f"Steps are irregular: {merged} rows were averaged with others, on a grid of {step:.4g}."
        )
    features = () if roles.node is None else tuple(values.columns)
    timed = roles.time is not None and max(map(len, runs)) > 1
    return Trajectories(runs, tuple(names), tuple(notes), tuple(problems), features, step if timed else None)
