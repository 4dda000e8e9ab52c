"""Tables with a row per series and a column per time, as the World Bank and gene matrices have."""

from dataclasses import replace

import pandas as pd

from sidec_jax.data import dates, times
from sidec_jax.data.columns import Roles, find_time, free_columns, may_be_time
from sidec_jax.data.dates import Time
from sidec_jax.data.layout import Layout
from sidec_jax.data.names import NODE, RUN, TIME, label_text, words
from sidec_jax.data.trajectories import numbered
from sidec_jax.host.errors import InputError, some

FEWEST_TIMES = 3
ROW_PER_NODE, ROW_PER_TIME = ["node", "time"], ["time", "node"]


def applies(table: pd.DataFrame, layout: Layout) -> bool:
    """Whether the columns' names are times, some text tells the rows apart, and no column holds time."""
    if layout.axes:
        if (axes := layout.axes.replace(",", " ").split()) not in (ROW_PER_NODE, ROW_PER_TIME):
            raise InputError(f"The axes of a table are time,node or node,time, not {layout.axes!r}.")
        return axes == ROW_PER_NODE
    labels = _text_columns(table, layout)
    if layout.time or not labels or any(words(name).split()[:1] == ["sample"] for name in labels):
        return False
    for name in labels:
        column = table[name]
        if TIME.fullmatch(words(name)) or RUN.fullmatch(words(name)) or may_be_time(column):
            return False
        if column.nunique() > 1 and dates.holds_dates(column):
            return False
    measured = [name for name in free_columns(table, layout) if name not in labels]
    if (found := _named_times(measured, layout)) is None or table.duplicated(labels).any():
        return False
    return find_time(table[[name for name in measured if name not in found[1].index]], Layout())[0] is None


def roles(table: pd.DataFrame, layout: Layout, sheet: pd.DataFrame | None) -> Roles:
    """A replicate is told by the rest of its columns' names, or by the sample sheet."""
    own = replace(layout, time=None, trajectory=None) if sheet is not None else layout
    labels = _text_columns(table, own)
    measured = [name for name in free_columns(table, own) if name not in labels]
    time: Time | None
    if sheet is not None:
        time, run = _from_sheet(sheet, measured, layout)
    else:
        time, run = _named_times(measured, layout) or (None, pd.Series(0, measured))
    values = table[list(run.index)].set_axis(_row_names(table[labels]), axis=0).T.astype(float)
    notes = ["Each row is a node, and each column a time."]
    left_out = [name for name in measured if name not in run.index]
    problems = [f"Left out as no time: the columns {some(left_out)}."] if left_out else []
    if time is not None:  # columns that still share a time are further replicates
        keys = pd.DataFrame({"run": run, "time": time.stamps})
        run = keys.assign(copy=keys.groupby(["run", "time"]).cumcount()).groupby(["run", "copy"]).ngroup()
        if run.value_counts().max() == 1:
            raise InputError(
                f"No two of the columns {some(run.index)} seem to belong to one replicate. "
                "List each column's time and replicate in a sheet, and name that with --samples."
            )
    return Roles(time, run, None, values, notes, problems)


def numbered_replicates(names: list[str]) -> list[str]:
    """Replicates may share a time as their name."""
    given = pd.Series(names)
    if given.is_unique or given.duplicated().mean() < 0.3 or _named_times(names[1:], Layout()) is None:
        return names
    return [
        f"{name} #{copy}" if copy else name
        for name, copy in zip(names, given.groupby(given).cumcount(), strict=True)
    ]


def _text_columns(table: pd.DataFrame, layout: Layout) -> list[str]:
    if layout.node:
        return [
            layout.node,
            *(name for name in free_columns(table, layout) if not times.is_numeric(table[name])),
        ]
    first = table.columns[0]
    numbers_name_rows = layout.axes and (first.startswith("Unnamed: ") or NODE.fullmatch(words(first)))
    return [
        name
        for name in free_columns(table, layout)
        if not times.is_numeric(table[name]) or (name == first and numbers_name_rows)
    ]


def _row_names(labels: pd.DataFrame) -> list[str]:
    if labels.columns.empty:
        return list(numbered(len(labels)))
    unique = [name for name, column in labels.items() if column.is_unique]
    chosen = unique[:1] or [name for name, column in labels.items() if column.nunique() > 1]
    return [label_text(" ".join(map(label_text, row))) for row in labels[chosen].fillna("").to_numpy(object)]


def _named_times(names: list[str], layout: Layout) -> tuple[Time, pd.Series] | None:
    """The times in most of these names, and the rest of each."""
    labels = pd.Series(names, names, name="the header")
    written = labels[labels.str.lower().str.fullmatch(dates.DATE_LIKE)]
    if layout.date_format or 2 * len(written) > len(labels):
        written = written if len(written) else labels
        found = dates.read(written, layout.date_format), pd.Series("", written.index)
    else:
        parts = dates.in_labels(labels).dropna(subset="time")
        if len(parts) < FEWEST_TIMES:
            return None
        found = dates.read(parts["time"].rename(labels.name)), parts["rest"]
    return found if 2 * len(found[1]) > len(names) and found[0].stamps.nunique() >= FEWEST_TIMES else None


def _from_sheet(sheet: pd.DataFrame, names: list[str], layout: Layout) -> tuple[Time, pd.Series]:
    """Unless one is named, all of the sheet's repeating labels that are not time tell replicates apart."""
    key = max(sheet, key=lambda name: sheet[name].map(label_text).isin(names).sum())
    sheet = sheet.set_index(sheet[key].map(label_text).rename(None)).drop(columns=key)
    sheet = sheet[sheet.index.isin(names)]
    if sheet.empty or sheet.index.has_duplicates:
        raise InputError(f"The sample sheet must list each of the columns once, such as {some(names, 3)}.")
    time, clocks = find_time(
        sheet, Layout(time=layout.time, trajectory=layout.trajectory, date_format=layout.date_format)
    )
    if time is None:
        raise InputError(f"Which of the sample sheet's columns {some(sheet)} is time? Name it with --time.")
    return time, replicates(sheet.drop(columns=[*clocks, *filter(None, [layout.time])]), time, layout)


def replicates(labels: pd.DataFrame, time: Time, layout: Layout) -> pd.Series:
    """A label tells replicates apart if each of its values lasts for several times."""
    lasting = [
        name
        for name, column in labels.items()
        if time.stamps.groupby(column, observed=True).nunique().min() > 1
    ]
    chosen = [layout.trajectory] if layout.trajectory else lasting
    return (
        labels.groupby(chosen, observed=True, dropna=False).ngroup() if chosen else pd.Series(0, labels.index)
    )
