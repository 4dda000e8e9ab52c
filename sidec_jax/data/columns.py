"""What each column of a table means: time, run, node name, row index, measurement or remark.

A name alone seldom decides. A column called ``step`` or ``run`` may be a measurement, so its values
must behave as that role's do.
"""

import re
from types import MappingProxyType
from typing import NamedTuple

import numpy as np
import pandas as pd

from sidec_jax.data import dates, times
from sidec_jax.data.dates import Time
from sidec_jax.data.layout import Layout
from sidec_jax.data.levels import Pairs
from sidec_jax.data.names import INDEX, NODE, RUN, TIME, TIME_WORD, label_text, names_time, words
from sidec_jax.host.errors import InputError, some


class Roles(NamedTuple):
    """A table's columns by meaning. ``unused`` holds the indices and remarks."""

    time: Time | None
    run: pd.Series | None
    node: pd.Series | None
    values: pd.DataFrame
    notes: list[str]
    problems: list[str]
    unused: pd.DataFrame | None = None
    pairs: Pairs = MappingProxyType({})


def free_columns(table: pd.DataFrame, layout: Layout) -> list[str]:
    """Those that no option names."""
    stated = [
        name for name in (layout.time, layout.trajectory, layout.node, *layout.ignore) if name is not None
    ]
    if unknown := [name for name in stated if name not in table]:
        raise InputError(f"There is no column {unknown[0]!r}. The columns are {some(table.columns)}.")
    return [name for name in table if name not in stated]


def find_time(table: pd.DataFrame, layout: Layout) -> tuple[Time | None, list[str]]:
    """The time, and the columns that tell it or merely repeat it."""
    clocks = _clocks(table, free_columns(table, layout))
    time = times.combine(table[[layout.time] if layout.time else clocks], layout.date_format)
    return time, [name for name in clocks if time is None or not _is_measured(table[name], time)]


def assign_roles(table: pd.DataFrame, layout: Layout) -> Roles:
    """Columns of numbers must already have a numeric type. The index is the row number for messages."""
    time, clocks = find_time(table, layout)
    free = [name for name in free_columns(table, layout) if name not in clocks]

    def labels(pattern: re.Pattern[str]) -> list[str]:
        return [name for name in free if pattern.fullmatch(words(name)) and _is_label(table[name], time)]

    nodes = [layout.node] if layout.node else [name for name in labels(NODE) if table[name].nunique() > 1]
    if len(nodes) > 1:
        raise InputError(f"Columns {some(nodes)} could each name the nodes. Choose one with --node.")
    runs = [layout.trajectory] if layout.trajectory else labels(RUN) or labels(re.compile("id"))
    if len(runs) > 1:  # trials that count the rows of each subject are its time
        runs = [name for name in runs if not times.counts_rows(table[name])] or runs
    free = [name for name in free if name not in runs + nodes]
    indices = [name for name in free if _is_index(table[name])]
    values = table[[name for name in free if name not in indices and times.is_numeric(table[name])]]
    if values.empty:
        raise InputError("No column holds measurements.")
    remarks = [name for name in free if name not in indices and name not in values]
    if time is None:
        _refuse_doubtful_text(table[[name for name in free if name not in values]], layout)
        time = None if nodes else _counter(table[indices], layout)

    used = [] if time is None else time.columns
    roles = {
        "Time is": [" + ".join(used)] * bool(used),
        "Trajectories are told apart by": runs,
        "Nodes are named by": nodes,
        "Left out as a time or an index:": [name for name in clocks + indices if name not in used],
    }
    return Roles(
        time,
        _filled(table[runs]).groupby(runs, observed=True).ngroup() if runs else None,
        _filled(table[nodes])[nodes[0]].astype("category").map(label_text).astype(object) if nodes else None,
        values.astype(float),
        [f"{role} {some(names)}." for role, names in roles.items() if names],
        [f"Left out as text: {some(remarks)}."] if remarks else [],
        table[indices + remarks],
    )


def may_be_time(column: pd.Series) -> bool:
    """Whether text that varies has the name of a time, or mostly mentions years, months or weekdays."""
    if times.is_numeric(column) or column.nunique() < 2:
        return False
    return bool(TIME_WORD.fullmatch(words(column.name))) or dates.mentions_dates(column)


def _refuse_doubtful_text(unused: pd.DataFrame, layout: Layout) -> None:
    """Without a time, text could be what orders the rows, or what shows that they are nodes."""
    for name, column in unused.items():
        if may_be_time(column):
            raise InputError(
                f"Column {name!r} may hold times, but {str(column.iloc[0])!r} is in no known form. "
                "Name it with --time and its form with --date-format. "
                "If the rows are oldest first, --ignore it."
            )
    for name, column in unused.iloc[:, :1].items():
        rows_named = re.fullmatch(r"sample|obs|row|cell|barcode", words(name).removesuffix(" id"))
        if not (times.is_numeric(column) or layout.axes or rows_named) and column.is_unique:
            raise InputError(
                f"Column {name!r} gives each row a name, and no column holds time. If each row is a node, "
                "use --axes node,time, or --samples for a sheet of the columns' times. "
                "If not, use --axes time,node."
            )


def _counter(indices: pd.DataFrame, layout: Layout) -> Time | None:
    """An index's skips and restarts say what time's would."""
    counters = [column for _, column in indices.items() if times.counts_steps(column)]
    rising = [column for column in counters if np.median(np.diff(column.to_numpy(float))) > 0]
    if counters and not rising:
        raise InputError(
            f"Column {counters[0].name!r} counts down. If the first row is the newest, name the column with "
            "--time. If it is the oldest, leave the column out with --ignore."
        )
    return dates.read(rising[0], layout.date_format) if rising else None


def _clocks(table: pd.DataFrame, names: list[str]) -> list[str]:
    def tells_time(column: pd.Series) -> bool:
        name = words(column.name)
        if not times.is_numeric(column):
            return bool(TIME.fullmatch(name)) or (
                not (RUN.fullmatch(name) or NODE.fullmatch(name)) and dates.holds_dates(column)
            )
        if not names_time(column.name):
            # A column without a name may still be dates in digits, or seconds since 1970.
            nameless = name.isdecimal() or name.startswith("unnamed") or INDEX.fullmatch(name)
            return bool(nameless) and dates.holds_dates(column) and times.advances(column)
        # In a long table, rows may come in any order.
        shuffled = name in ("t", "step", "frame", "year") or TIME.fullmatch(name)
        return (
            times.advances(column)
            or times.steps_evenly(column)
            or (bool(shuffled) and times.is_repeated_grid(column))
        )

    clocks, parts = [name for name in names if tells_time(table[name])], times.calendar_parts(table[names])
    sure = "year" in parts and not parts.keys().isdisjoint({"month", "quarter"})
    if sure or clocks:
        clocks += [
            str(column.name)
            for part, column in parts.items()
            if column.name not in clocks
            and _is_whole(column)
            and ((sure and part in ("year", "quarter", "month", words(column.name))) or times.ticks(column))
        ]
    return clocks or [name for name in names if TIME.fullmatch(words(name))]


def _is_measured(column: pd.Series, time: Time) -> bool:
    """Whether a column that advances, under a name like ``cpu_time``, does so at a pace of its own."""
    name = words(column.name)
    of_the_time = column.name in time.columns or name in times.CALENDAR or TIME.fullmatch(name)
    if of_the_time or not times.is_numeric(column) or not column.is_unique or dates.holds_dates(column):
        return False
    pace = (column.astype(float).diff() / time.stamps.diff()).replace([np.inf, -np.inf], np.nan).dropna()
    return bool(len(pace) > 8 and (pace - pace.median()).abs().median() > 0.05 * abs(pace.median()))


def _is_whole(column: pd.Series) -> bool:
    return not times.is_numeric(column) or bool((column.dropna() % 1 == 0).all())


def _repeats(column: pd.Series) -> bool:
    return _is_whole(column) and 2 * column.nunique() <= len(column)


def _is_label(column: pd.Series, time: Time | None) -> bool:
    """Numbers label rows if time alone cannot tell the rows apart, or if each fills one stretch."""
    if not _repeats(column):
        return False
    numbers = pd.to_numeric(column, errors="coerce")
    if numbers.isna().any() or time is None or not time.stamps.is_unique:
        return True
    return bool((numbers.diff() != 0).sum() == numbers.nunique())


def _is_index(column: pd.Series) -> bool:
    if str(column.name).startswith("Unnamed: ") or (len(column) >= 5 and times.counts_rows(column)):
        return True
    return (
        bool(INDEX.fullmatch(words(column.name)))
        and _is_whole(column)
        and (column.is_unique or times.advances(column))
    )


def _filled(labels: pd.DataFrame) -> pd.DataFrame:
    if (empty := labels.isna() | (labels.astype(str) == "")).any(axis=None):
        row = empty.any(axis=1).idxmax()
        raise InputError(f"Row {row}, column {empty.loc[row].idxmax()!r} is empty, but every row needs it.")
    return labels
