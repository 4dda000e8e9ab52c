"""What each column of a table means: time, run, node name, row index, measurement or remark.

A name alone seldom decides. A column called ``step`` or ``run`` may be a measurement, so its values
must behave as that role's do.
"""

import re
import unicodedata
from typing import NamedTuple

import numpy as np
import pandas as pd

from sidec_jax.data import times
from sidec_jax.data.layout import Layout
from sidec_jax.host.errors import InputError, some

TIME = re.compile(
    r"time|time ?stamp|date|date ?time|time ?point|time ?step|pseudotime|zeit|datum|fecha|tiempo"
)
MAYBE_TIME = re.compile(
    r".*(time|date|elapsed).*|(t|ts|temps|ms|sec|second|min|minute|hr|hour|day|doy|week|month|quarter|year"
    r"|step|frame|tick|epoch|iteration)s?( \w+)?"
)
NUMBERED = r"( ?(id|no|nr|num|number|name))?"
RUN = re.compile(
    r"(trajectory|traj|run|trial|subject|participant|patient|replicate|rep|episode|experiment|session)"
    + NUMBERED
)
NODE = re.compile(
    r"(node|gene|sensor|station|gauge|site|variable|region|roi|neuron|particle|channel)" + NUMBERED + "|name"
)
INDEX = re.compile(r"|index|idx|level \d|id|nr|(row|sample|record|obs)" + NUMBERED)


class Roles(NamedTuple):
    """A table's columns by meaning. ``time`` is in seconds if it was a date."""

    time: pd.Series | None
    run: pd.Series | None
    node: pd.Series | None
    values: pd.DataFrame
    notes: list[str]
    problems: list[str]


def assign_roles(table: pd.DataFrame, layout: Layout) -> Roles:
    """Columns of numbers must already have a numeric type. The index is the row number for messages."""
    stated = [name for name in (layout.time, layout.trajectory, layout.node) if name is not None]
    for name in [*stated, *layout.ignore]:
        if name not in table:
            raise InputError(f"There is no column {name!r}. The columns are {some(table.columns)}.")
    free = [name for name in table if name not in [*stated, *layout.ignore]]

    clocks = _clocks(table, free)
    time = times.combine(
        {words(name): table[name] for name in ([layout.time] if layout.time else clocks)}, layout.date_format
    )
    free = [name for name in free if name not in clocks]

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
    rest = table[[name for name in free if name not in indices]]
    values = rest.select_dtypes(["number", "bool"], exclude="complex")
    if values.empty:
        raise InputError("No column holds measurements.")
    remarks = list(rest.columns.difference(values.columns))
    if any(NODE.fullmatch(words(name)) and table[name].is_unique for name in remarks) and time is None:
        raise InputError(
            f"Each row seems to be a node, named in {some(remarks)}. Transpose it: rows are times."
        )

    problems = [f"Left out as text: {some(remarks)}."] if remarks else []
    counters = (
        [table[name] for name in indices if times.counts_rows(table[name])]
        if time is None and not nodes
        else []
    )
    # A counter's skips and restarts say what time's would. Running backwards, it may be left from a sort.
    time = next((counter.astype(float) for counter in counters if np.median(np.diff(counter)) > 0), time)
    if counters and time is None:
        problems.append(
            f"{counters[0].name!r} counts down, but rows were taken as oldest first. "
            "If it is time, say so with --time."
        )
    roles = {
        "Time is": [] if time is None else [time.name],
        "Trajectories are told apart by": runs,
        "Nodes are named by": nodes,
        "Left out as a time or an index:": [
            name for name in clocks + indices if time is None or name not in str(time.name).split(" + ")
        ],
    }
    return Roles(
        time,
        _filled(table[runs]).groupby(runs, observed=True).ngroup() if runs else None,
        _filled(table[nodes])[nodes[0]].map(label_text) if nodes else None,
        values.astype(float),
        [f"{role} {some(names)}." for role, names in roles.items() if names],
        problems,
    )


def label_text(label: object) -> str:
    """One spelling for a name, however its accents, spaces or whole number were stored."""
    whole = isinstance(label, float) and label.is_integer()
    return unicodedata.normalize("NFC", " ".join((f"{label:.0f}" if whole else str(label)).split()))


def may_be_label(name: str, layout: Layout) -> bool:
    """Whether a column's cells may be names, whose spelling (007, NA) has to survive."""
    return name in (layout.node, layout.trajectory) or bool(NODE.fullmatch(words(name)))


def words(name: object) -> str:
    """A name in lower-case words, without units in brackets."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"(?<=.)[(\[].*", "", str(name)))
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))


def _clocks(table: pd.DataFrame, names: list[str]) -> list[str]:
    def tells_time(column: pd.Series) -> bool:
        if not times.is_numeric(column):
            return bool(TIME.fullmatch(words(column.name))) or times.holds_dates(column)
        named = TIME.fullmatch(words(column.name)) or MAYBE_TIME.fullmatch(words(column.name))
        # In a long table, rows may come in any order.
        shuffled = words(column.name) in ("t", "step", "frame", "year") or TIME.fullmatch(words(column.name))
        return bool(named) and (times.advances(column) or (bool(shuffled) and times.is_repeated_grid(column)))

    clocks = [name for name in names if tells_time(table[name])]
    if {"year", "month"} <= set(map(words, names)):
        clocks += [name for name in names if name not in clocks and words(name) in times.CALENDAR]
    elif clocks:
        calendar = [name for name in names if name not in clocks and words(name) in times.CALENDAR]
        clocks += [name for name in calendar if _is_whole(table[name]) and times.ticks(table[name])]
    return clocks or [name for name in names if TIME.fullmatch(words(name))]


def _is_whole(column: pd.Series) -> bool:
    return not times.is_numeric(column) or bool((column.dropna() % 1 == 0).all())


def _repeats(column: pd.Series) -> bool:
    return _is_whole(column) and 2 * column.nunique() <= len(column)


def _is_label(column: pd.Series, time: pd.Series | None) -> bool:
    """Numbers label rows if time alone cannot tell the rows apart, or if each fills one stretch."""
    if not _repeats(column):
        return False
    numbers = pd.to_numeric(column, errors="coerce")
    if numbers.isna().any() or time is None or not time.is_unique:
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
