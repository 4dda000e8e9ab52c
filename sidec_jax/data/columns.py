"""What each column of a table means: time, run, node name, row index, measurement or remark."""

import re
import unicodedata
from typing import NamedTuple

import numpy as np
import pandas as pd

from sidec_jax.data.layout import Layout
from sidec_jax.data.text import normalised
from sidec_jax.data.times import DATE_LIKE, to_seconds
from sidec_jax.errors import InputError, some

TIME_WORDS = "time|times|timestamp|time stamp|datetime|date time|date|timepoint|time point|timestep|time step"
TIME_UNITS = "s|sec|secs|seconds|ms|us|ns|min|minutes|h|hr|hours|d|days|utc|index|idx|id"
TIME = re.compile(f"({TIME_WORDS}|pseudotime|zeit|datum|fecha|temps|tiempo)( ({TIME_UNITS}))?")
# These also name measurements (T for temperature, or the gene), so they count only if they advance.
MAYBE_TIME = re.compile(
    f"(t|ts|step|frame|tick|epoch|elapsed|year|month|week|day|hour|{TIME_UNITS})s?( \\w+)?"
)
RUN = re.compile(r"(trajectory|traj|run|trial|subject|replicate|rep|episode|experiment|session)( ?(id|no))?")
NODE = re.compile(r"(node|gene|sensor|station|gauge|variable|region|particle|channel)( ?(id|name))?|name")
INDEX = re.compile(r"|unnamed \d+|index|idx|level 0|id|(row|sample|record|obs)( ?(id|no|number))?|nr")
CALENDAR = ("year", "month", "day", "hour", "minute", "second")


class Roles(NamedTuple):
    """A table's columns by meaning. ``time`` is in seconds if it was a date."""

    time: pd.Series | None
    run: pd.Series | None
    node: pd.Series | None
    values: pd.DataFrame
    notes: list[str]
    remarks: list[str]


def assign_roles(table: pd.DataFrame, layout: Layout) -> Roles:
    """Columns of numbers must already have a numeric type. The index is the row number for messages."""
    for name in filter(None, [layout.time, layout.trajectory, layout.node, *layout.ignore]):
        if name not in table:
            raise InputError(f"There is no column {name!r}. The columns are {some(table.columns)}.")
    table = table.drop(columns=list(layout.ignore))
    stated = {layout.time, layout.trajectory, layout.node}
    free = [name for name in table if name not in stated]

    def labels(pattern: re.Pattern[str]) -> list[str]:
        return [name for name in free if pattern.fullmatch(_words(name)) and _is_label(table[name])]

    runs = [layout.trajectory] if layout.trajectory else labels(RUN) or labels(re.compile("id"))
    nodes = [layout.node] if layout.node else [name for name in labels(NODE) if table[name].nunique() > 1]
    if len(nodes) > 1:
        raise InputError(f"Columns {some(nodes)} could each name the nodes. Choose one with --node.")
    free = [name for name in free if name not in runs + nodes]
    calendar = CALENDAR if {"year", "month"} <= set(map(_words, free)) else ()
    clocks = [name for name in free if _words(name) in calendar or _tells_time(table[name])]
    indices = [name for name in free if name not in clocks and _is_index(table[name])]
    time = _time(table, [layout.time] if layout.time else clocks, layout)
    if time is None:
        # A counter that skips or runs backwards says the same as time would.
        time = next((table[name] for name in indices if _advances(table[name], everywhere=True)), None)

    rest = table[[name for name in free if name not in clocks + indices]]
    values = rest.select_dtypes(["number", "bool"], exclude="complex")
    if values.empty:
        raise InputError("No column holds measurements.")
    unused = [name for name in clocks + indices if time is None or name not in str(time.name).split(" + ")]
    roles = {
        "Time is": [] if time is None else [time.name],
        "Trajectories are told apart by": runs,
        "Nodes are named by": nodes,
        "Left out as a time or an index:": unused,
    }
    return Roles(
        time,
        _filled(table[runs]).groupby(runs, observed=True).ngroup() if runs else None,
        _filled(table[nodes])[nodes[0]].map(label_text) if nodes else None,
        values.astype(float),
        [f"{role} {some(names)}." for role, names in roles.items() if names],
        list(rest.columns.difference(values.columns)),
    )


def label_text(label: object) -> str:
    """One spelling for a name, however its accents, spaces or whole number were stored."""
    whole = isinstance(label, float) and label.is_integer()
    return unicodedata.normalize("NFC", " ".join((f"{label:.0f}" if whole else str(label)).split()))


def may_be_label(name: str, layout: Layout) -> bool:
    """Whether a column's cells may be names, whose spelling (007, NA) has to survive."""
    return name in (layout.node, layout.trajectory) or bool(NODE.fullmatch(_words(name)))


def _words(name: str) -> str:
    """A name in lower-case words, without units in brackets."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"[(\[].*", "", name.lower()))) or name


def _is_label(column: pd.Series) -> bool:
    whole = column.dtype.kind not in "fiu" or bool((column.dropna() % 1 == 0).all())
    return whole and 2 * column.nunique() <= len(column)


def _advances(column: pd.Series, everywhere: bool = False) -> bool:
    """Whether a numeric column moves one way, everywhere or except where runs start over."""
    if column.dtype.kind not in "fiu" or len(column) < 2:
        return False
    moves = np.sign(np.diff(column.to_numpy(float)))
    if everywhere:
        return bool(abs(moves.sum()) == moves.size)
    moves = moves[moves != 0]
    steps = np.abs(np.diff(np.unique(column.dropna())))
    even = steps.size > 0 and np.mean(np.abs(steps / np.median(steps) - 1) < 0.01) > 0.7
    return bool(even and abs(moves.mean()) > 0.7)


def _tells_time(column: pd.Series) -> bool:
    words = _words(str(column.name))
    if TIME.fullmatch(words) or column.dtype.kind in "mM" or isinstance(column.dtype, pd.PeriodDtype):
        return True
    if column.dtype.kind in "fiub":
        return bool(MAYBE_TIME.fullmatch(words)) and (_advances(column) or _is_calendar_part(column))
    head = column.iloc[:50]
    return bool(normalised(head).str.fullmatch(DATE_LIKE).mean() > 0.5 and to_seconds(column).count())


def _is_calendar_part(column: pd.Series) -> bool:
    """A column of whole numbers that is plainly time by its name, in whatever order its rows are."""
    return column.name in ("t", "step", "frame", "year", "Year") and _is_label(column)


def _is_index(column: pd.Series) -> bool:
    if INDEX.fullmatch(_words(str(column.name))):
        return True
    if not _advances(column, everywhere=True) or len(column) < 5:
        return False
    steps = np.diff(column.to_numpy(float))
    return bool(np.mean(np.isclose(steps, np.median(steps), rtol=1e-4, atol=0)) > 0.9)


def _time(table: pd.DataFrame, names: list[str], layout: Layout) -> pd.Series | None:
    if not names:
        return None
    if len(names) > 1 and {"year", "month"} <= (parts := {_words(name): name for name in names}).keys():
        units = [unit for unit in CALENDAR if unit in parts]
        dates = pd.to_datetime(
            table[[parts[unit] for unit in units]]
            .set_axis(units, axis=1)
            .assign(**{} if "day" in units else {"day": 1}),
            errors="coerce",
        )
        return _as_time(dates.rename(" + ".join(parts[unit] for unit in units)), layout)
    times = {name: _as_time(table[name], layout) for name in names}
    finest = max(names, key=lambda name: times[name].nunique())
    dated = [name for name in names if table[name].dtype.kind not in "fiu"]
    if len(dated) == 2 and min(times[name].max() for name in dated) <= 86_400:  # a date beside a clock time
        return (times[dated[0]] + times[dated[1]]).rename(" + ".join(dated))
    return times[finest]


def _as_time(column: pd.Series, layout: Layout) -> pd.Series:
    if column.dtype.kind not in "fiu":
        time = to_seconds(column, layout.date_format)
    elif layout.date_format:
        time = to_seconds(column.map(label_text), layout.date_format)
    else:
        time = column.astype(float)
        if time.between(1800_01_01, 2200_12_31).all():  # dates written as 20240131
            dates = to_seconds(column.map(label_text), "%Y%m%d")
            time = dates if dates.notna().all() else time
    if not np.isfinite(time).all():
        row = time.index[~np.isfinite(time)][0]
        raise InputError(f"Row {row}, column {column.name!r}: {str(column[row])!r} is not a time.")
    return time.rename(column.name)


def _filled(labels: pd.DataFrame) -> pd.DataFrame:
    if (empty := labels.isna() | (labels.astype(str) == "")).any(axis=None):
        row = empty.any(axis=1).idxmax()
        raise InputError(f"Row {row}, column {empty.loc[row].idxmax()!r} is empty, but every row needs it.")
    return labels
