"""Cells of text as numbers, in any of the ways in which people write them."""

import re

import numpy as np
import pandas as pd

from sidec_jax.host.errors import InputError

MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "#n/a", "#na", "#nv", "<na>", "nan", "-nan", "null", "none", "nil", "missing"}
    | {"-", "--", "---", "\N{EN DASH}", "\N{EM DASH}", ".", "..", ":", "?"}
)
_NUMBER = r"[+-]?(?:(?:[1-9]\d{{0,2}}(?:[{group} ']\d{{3}})+|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:e[+-]?\d+)?"
NUMBER = {".": _NUMBER.format(mark=".", group=","), ",": _NUMBER.format(mark=",", group=".")}
INFINITE = r"[+-]?inf(?:inity)?"
ANY_NUMBER = re.compile("|".join([*NUMBER.values(), INFINITE]))
PLAIN_SIGNS = str.maketrans("\N{MINUS SIGN}\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}", "-  ")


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
