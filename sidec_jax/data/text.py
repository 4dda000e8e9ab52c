"""Delimited text as rows of cells, and cells as numbers."""

import csv
import io
import re
from collections import Counter
from pathlib import Path

import charset_normalizer
import numpy as np
import pandas as pd

from sidec_jax.host.errors import InputError
from sidec_jax.host.limits import LARGEST_TEXT, check_file

# The comma comes late because it is also a decimal mark.
DELIMITERS = "\t;|, "
LINES_TO_SNIFF = 200
MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "#n/a", "#na", "#nv", "<na>", "nan", "-nan", "null", "none", "nil", "missing"}
    | {"-", "--", "---", "\N{EN DASH}", "\N{EM DASH}", ".", "?"}
)
_NUMBER = r"[+-]?(?:(?:[1-9]\d{{0,2}}(?:[{group} ']\d{{3}})+|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:e[+-]?\d+)?"
NUMBER = {".": _NUMBER.format(mark=".", group=","), ",": _NUMBER.format(mark=",", group=".")}
INFINITE = r"[+-]?inf(?:inity)?"
ANY_NUMBER = re.compile("|".join([*NUMBER.values(), INFINITE]))
PLAIN_SIGNS = str.maketrans("\N{MINUS SIGN}\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}", "-  ")

Lines = dict[int, list[str]]


def read_rows(
    path: Path, delimiters: str = DELIMITERS, largest: int | None = LARGEST_TEXT
) -> tuple[Lines, str]:
    """The stripped cells of each line that is not blank, by line number from 1, and the delimiter."""
    check_file(path.stat().st_size, largest)
    text = charset_normalizer.from_path(path, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if text is None or "\0" in str(text):
        raise InputError("This is not a text table. Save it as CSV (UTF-8) or Parquet.")
    lines = io.StringIO(str(text), newline=None).readlines()
    delimiter = next(
        (mark for mark in delimiters if usual_width(_split(lines[:LINES_TO_SNIFF], mark)) > 1), ";"
    )
    rows = _split(lines, delimiter)
    if not any(map(any, rows.values())):
        raise InputError("The file is empty.")
    return rows, delimiter


def _split(lines: list[str], delimiter: str) -> Lines:
    if delimiter == " ":
        lines = [line.strip() for line in lines]
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows = ((reader.line_num, [cell.strip() for cell in row]) for row in reader)
    return {line: row for line, row in rows if len(row) > 1 or any(row)}


def usual_width(rows: Lines) -> int:
    """The most common number of cells in the later rows, which no title or header can outvote."""
    widths = [len(row) for row in rows.values()]
    return Counter(widths[len(widths) // 2 :]).most_common(1)[0][0] if widths else 0


def is_number(cell: str) -> bool:
    return bool(ANY_NUMBER.fullmatch(cell.lower().translate(PLAIN_SIGNS)))


def normalised(column: pd.Series) -> pd.Series:
    """Cells as lower-case text, with every spelling of a missing value as the empty string."""
    cells = column.astype("string[pyarrow]").fillna("").str.strip().str.lower()
    for fancy, plain in PLAIN_SIGNS.items():
        cells = cells.str.replace(chr(fancy), chr(plain), regex=False)
    return cells.mask(cells.isin(MISSING), "")


def parse_numbers(table: pd.DataFrame, decimal: str | None, delimiter: str) -> tuple[np.ndarray, np.ndarray]:
    """Text cells as floats, with NaN for what is not a number, and which cells are not missing."""
    cells = normalised(pd.Series(table.to_numpy(object).ravel()))
    mark = decimal or _decimal_mark(cells, table, delimiter)
    plain = cells.where(cells.str.fullmatch(f"{NUMBER[mark]}|{INFINITE}"))
    plain = plain.str.replace("[, ']" if mark == "." else "[. ']", "", regex=True).str.replace(",", ".")
    numbers = plain.astype("float64[pyarrow]").to_numpy(float, na_value=np.nan)
    return numbers.reshape(table.shape), (cells != "").to_numpy(bool).reshape(table.shape)


def _decimal_mark(cells: pd.Series, table: pd.DataFrame, delimiter: str) -> str:
    """The mark that most cells need. Cells like 1,234 fit either."""
    if delimiter != ";" and not cells.str.contains(",", regex=False).any():
        return "."
    marked = cells[cells.str.contains("[.,]") & cells.str.fullmatch(ANY_NUMBER.pattern)]
    fits = {mark: int(marked.str.fullmatch(pattern).sum()) for mark, pattern in NUMBER.items()}
    if fits["."] == fits[","] == len(marked) > 0:
        row, column = divmod(marked.index[0], table.shape[1])
        raise InputError(
            f"{_cell(table, row, column)} may hold a decimal mark or a thousands separator. "
            "Name the decimal mark with --decimal."
        )
    return "," if fits[","] > fits["."] else "."


def not_a_number(table: pd.DataFrame, row: int, column: int) -> str:
    return f"{_cell(table, row, column)} is not a number."


def _cell(table: pd.DataFrame, row: int, column: int) -> str:
    return f"Row {table.index[row]}, column {table.columns[column]!r}: {table.iat[row, column]!r}"
