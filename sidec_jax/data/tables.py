"""Tables from text, Excel, Parquet, Feather or a DataFrame, with their columns sorted into roles."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from sidec_jax.data import dates, delimited, levels, numbers, text, transposed
from sidec_jax.data.columns import Roles, assign_roles
from sidec_jax.data.layout import Layout
from sidec_jax.data.names import RUN, label_text, may_be_label, names_time, words
from sidec_jax.host.errors import InputError, reading, some
from sidec_jax.host.limits import check_file

EXCEL = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
COLUMNAR = {".parquet": "parquet", ".pq": "parquet", ".feather": "feather", ".arrow": "feather"}
# Measurements with a unit or a bound are not remarks, and must not be dropped as text.
DECORATED_NUMBER = (
    r"[<>$€£]? ?[-+]?(?:\d+|\d*[.,]\d+|\d+[.,]\d{3}[.,]\d\d?)(?:d[-+]\d+| ?[^\d.,:/-]\D{0,11})?"
)
SUMMARY = re.compile(
    r"(grand )?totals?|sum(me)?|gesamt|all|overall|mean|average|avg|median|min(imum)?|max(imum)?|std|sd|count"
)
SUMMARY_ROWS = 8


def read(source: Path | pd.DataFrame, layout: Layout) -> Roles:
    table = _cells(source, layout)
    frame, problems = _without_summaries(table.cells)
    frame = _typed(frame, table, layout)
    if layout.samples is not None or transposed.applies(frame, layout):
        roles = transposed.roles(frame, layout, _sample_sheet(layout))
    else:
        roles = assign_roles(frame, layout)._replace(pairs=table.pairs)
        inner = [line for line in table.blank if frame.index[0] < line < frame.index[-1]]
        if roles.time is None and roles.run is None and inner:
            raise InputError(
                f"Row {inner[0]} has only empty cells, and no time column says whether a step is missing "
                "there. Delete the row, or write NA in it to mark a gap."
            )
    return roles._replace(problems=[*table.problems, *problems, *roles.problems])


def _cells(source: Path | pd.DataFrame, layout: Layout) -> delimited.Table:
    if isinstance(source, pd.DataFrame):
        return _from_frame(source, layout)
    if source.suffix.lower() in EXCEL:
        return delimited.parse(_sheet(source, layout.key), replace(layout, decimal=layout.decimal or "."))
    if source.is_dir() or source.suffix.lower() in COLUMNAR:
        import pyarrow.dataset

        kind = COLUMNAR.get(source.suffix.lower(), "parquet")
        stored = pyarrow.dataset.dataset(source, format=kind, partitioning="hive")
        check_file(8 * stored.count_rows() * len(stored.schema))
        return _from_frame(stored.to_table().to_pandas(), layout)
    return delimited.parse(text.read_text(source, layout.encoding), layout)


def _sheet(path: Path, name: str | None) -> str:
    """A sheet as text, since it has the same titles, headers and footers as a text table."""
    from python_calamine import CalamineError

    try:
        sheets = pd.read_excel(path, None, header=None, dtype=object, na_filter=False, engine="calamine")
    except CalamineError as error:
        raise ValueError(error) from error
    counts = {each: sheet.map(np.isreal).to_numpy().sum() for each, sheet in sheets.items() if sheet.size}
    names = [name] if name else [each for each, count in counts.items() if count > max(counts.values()) / 20]
    if len(names) != 1 or names[0] not in sheets:
        raise InputError(f"The workbook has the sheets {some(sheets)}. Choose one with --key.")
    cells = sheets[names[0]].map(lambda cell: " ".join(cell.split()) if isinstance(cell, str) else cell)
    return cells.loc[:, (cells != "").any()].to_csv(sep="\t", header=False, index=False, lineterminator="\n")


def _from_frame(frame: pd.DataFrame, layout: Layout) -> delimited.Table:
    """Rows are numbered from 0 in messages. An index that is not the default one counts as columns."""
    pairs: levels.Pairs = {}
    if frame.columns.nlevels > 1:
        titled = [
            [label_text(cell) for cell in [title or "", *frame.columns.get_level_values(level)]]
            for level, title in enumerate(frame.columns.names)
        ]
        names, pairs = levels.flatten(titled)
        frame = frame.set_axis(names[1:], axis=1)
    index = frame.index
    if index.nlevels == 2 and not any(index.names):  # as pd.concat(runs, keys=...) leaves it
        frame = frame.rename_axis(["trajectory", "index"])
    elif index.nlevels == 1 and index.name is None and index.dtype.kind == "f" and "time" not in frame:
        frame = frame.rename_axis("time")
    default = isinstance(index, pd.RangeIndex) and index.step > 0 and index.name is None
    frame = frame.reset_index(drop=default or set(index.names) <= set(frame.columns), allow_duplicates=True)
    return delimited.Table(frame, ",", layout.decimal, [], pairs, [])


def _sample_sheet(layout: Layout) -> pd.DataFrame | None:
    if layout.samples is None:
        return None
    plain = Layout(encoding=layout.encoding)
    if isinstance(layout.samples, pd.DataFrame):
        return _typed((table := _from_frame(layout.samples, plain)).cells, table, plain)
    with reading(path := Path(layout.samples).expanduser()):
        if path.suffix.lower() in (*EXCEL, *COLUMNAR):
            return _typed((table := _cells(path, plain)).cells, table, plain)
        rows, delimiter = text.read_rows(path, encoding=layout.encoding)
        names = rows.pop(min(rows))
        cells = delimited.to_frame(rows, [""] * (text.usual_width(rows) - len(names)) + names)
        return _typed(cells, delimited.Table(cells, delimiter, None, [], {}, []), plain, strict=False)


def _without_summaries(frame: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Drop the rows at either end that are labelled as a total or a mean, and a last row of column sums."""
    ends, found = pd.concat([frame.iloc[:1], frame.iloc[1:].iloc[-SUMMARY_ROWS:]]), []
    for place, dtype in enumerate(frame.dtypes.iloc[:3]):
        if dtype.kind == "O":
            labels = ends.iloc[:, place][
                [bool(SUMMARY.fullmatch(words(cell))) for cell in ends.iloc[:, place]]
            ]
            found += [row for row, label in labels.items() if (frame.iloc[:, place] == label).sum() == 1]
    values = frame.select_dtypes("number")
    if not found and len(frame) > SUMMARY_ROWS and (last := values.iloc[-1:].sum()).abs().gt(0).sum() > 1:
        sums = (
            np.isclose(2 * last, values.sum(), rtol=1e-3, atol=0)
            & (last != 0)
            & (values.iloc[:-1].ne(0).sum() > 3)
        )
        found = [frame.index[-1]] if sums.sum() >= max(2, len(sums) - 1) else []
    return (frame.drop(index=found), [f"Left out as a summary: row {some(found)}."]) if found else (frame, [])


def _typed(frame: pd.DataFrame, table: delimited.Table, layout: Layout, strict: bool = True) -> pd.DataFrame:
    """Name every column once, and turn text columns that hold numbers into numbers."""
    if frame.empty:
        raise InputError("The table has no rows.")
    names = [label_text(name) or f"Unnamed: {place}" for place, name in enumerate(frame.columns)]
    frame = frame.set_axis(transposed.numbered_replicates(names), axis=1)
    if frame.columns.has_duplicates:
        raise InputError(f"More than one column is named {some(frame.columns[frame.columns.duplicated()])}.")
    kept = [name for name, dtype in frame.dtypes.items() if dtype.kind == "O" and name not in layout.ignore]
    # A time column's first cells show whether it is worth parsing as numbers.
    dated = [
        name
        for name in kept
        if (name == layout.time or names_time(name)) and not _mostly_numbers(frame[name].iloc[:50])
    ]
    textual = frame[[name for name in kept if name not in dated]]
    parsed, filled = numbers.parse_numbers(textual, table.decimal, table.delimiter)
    columns = dict(frame.items())
    for place, name in enumerate(textual):
        values = pd.Series(parsed[:, place], frame.index)
        wrong = filled[:, place] & np.isnan(parsed[:, place])
        if name.startswith("Unnamed: ") and not filled[:, place].any():
            del columns[name]
        elif may_be_label(name, layout) and not (values % 1).any():
            continue
        elif not wrong.any():
            columns[name] = values
        elif (cells := numbers.normalised(frame[name])).isin(["true", "false", ""]).all():
            columns[name] = (cells == "true").astype(float).mask(cells == "")
        elif RUN.fullmatch(words(name)) or not strict or (not place and dates.holds_dates(frame[name])):
            continue
        elif values.count() or cells.str.fullmatch(DECORATED_NUMBER).mean() > 0.5:
            complaint = numbers.not_a_number(textual, wrong.argmax(), place)
            raise InputError(f"{complaint} Correct it, or leave the column out with --ignore.")
    for place, name in enumerate(frame):
        if place and name.startswith("Unnamed: ") and name in columns and columns[name].dtype.kind == "f":
            raise InputError(f"Column {place + 1} holds numbers but has no name.")
    return pd.DataFrame(columns, copy=False)


def _mostly_numbers(cells: pd.Series) -> bool:
    cells = numbers.normalised(cells)
    return bool((cells == "").all()) or 2 * sum(map(numbers.is_number, cells)) > (cells != "").sum()
