"""Delimited text as a DataFrame. A sample shows the layout, and Arrow parses the body."""

import re
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from sidec_jax.data import text
from sidec_jax.data.header import Header, find_header, is_value
from sidec_jax.data.layout import Layout
from sidec_jax.data.levels import Pairs
from sidec_jax.data.names import may_be_label
from sidec_jax.data.numbers import MISSING
from sidec_jax.host.errors import InputError

FOOTER_CHARACTERS = 2**15
SPELLINGS = sorted({spell(word) for word in MISSING for spell in (str.lower, str.upper, str.title)} | {"NaN"})
PLAIN_NUMBER = r"[+-]?(\d+[{mark}]?\d*|[{mark}]\d+)([eE][+-]?\d+)?"


class Table(NamedTuple):
    """Cells by line number, as text or already as numbers, without the ``blank`` rows of empty cells."""

    cells: pd.DataFrame
    delimiter: str
    decimal: str | None
    blank: list[int]
    pairs: Pairs
    problems: list[str]


def parse(content: str, layout: Layout) -> Table:
    delimiter = text.find_delimiter(content)
    head = text.split(text.sample(content), delimiter)
    header = find_header(head, layout.header_row)
    start = text.after_lines(content, header.first - 1)
    end = _end_of_table(content, start, header, delimiter)
    problems = []
    if content[end:].strip(text.DELIMITERS + "\n"):
        last = content.count("\n", 0, end)
        problems.append(
            f"The table ends at row {last}. What follows, a footer or another table, was left out."
        )
    if any(
        sum(map(is_value, row)) > max(1, len(row) / 2) for line, row in head.items() if line < header.line
    ):
        problems.append(f"The table starts at row {header.line}. The numbers above it were left out.")
    title = content[text.after_lines(content, header.line - 1) : text.after_lines(content, header.line)]
    body = content[start:end]
    del content
    if "#" in body:
        body = re.sub(r"(?m)^# .*$", "", body)
    if title and not all(map(is_value, header.names[1:])):  # files that were joined repeat their header
        body = body.replace("\n" + title, "\n\n")
    if delimiter == " ":
        body = "\n".join(" ".join(line.split()) for line in body.split("\n"))

    seen = [*text.split(text.sample(body), delimiter).values(), *_last_rows(body, delimiter).values()]
    decimal, plain = _plain_columns(
        [row for row in seen if len(row) == len(header.names)], header, delimiter, layout
    )
    encoded = body.encode()
    del body
    try:
        cells, blank = _by_arrow(encoded, header, delimiter, decimal or ".", plain)
    except pa.ArrowInvalid:  # ragged rows or stray cells, which are either put right or named
        cells = to_frame(text.split(encoded.decode(), delimiter, header.first), header.names)
        blank, decimal = cells.index[(cells == "").all(axis=1)].tolist(), layout.decimal
    return Table(
        cells.drop(index=blank) if blank else cells, delimiter, decimal, blank, header.pairs, problems
    )


def to_frame(rows: text.Lines, names: list[str]) -> pd.DataFrame:
    for line, row in rows.items():
        if any(row) and (len(row) < len(names) or any(row[len(names) :])):
            raise InputError(f"Row {line} has {len(row)} cells, but the table has {len(names)} columns.")
    cells = [row[: len(names)] if any(row) else [""] * len(names) for row in rows.values()]
    return pd.DataFrame(cells, index=list(rows), columns=names, dtype=object)


def _end_of_table(content: str, start: int, header: Header, delimiter: str) -> int:
    """Before a second table, which has a header of its own after a blank line, and before any footer."""
    end = len(content)
    for gap in re.compile(r"\n[ \t,;]*\n(?=[^\n#]*[^\W\d])").finditer(content, start):
        line = content[gap.end() : content.find("\n", gap.end()) + 1 or end]
        if not all(map(header.is_body, text.split(line, delimiter).values())):
            rest = text.split(text.sample(content[gap.end() :]), delimiter).values()
            full = next(
                (row for row in rest if len(row) == len(header.names) and sum(map(bool, row)) > 1), []
            )
            if not header.is_body(full):
                end = gap.start() + 1
                break
    while (line_start := content.rfind("\n", start, end - 1) + 1) > start:
        if any(
            header.is_body(row) and any(row)
            for row in text.split(content[line_start:end], delimiter).values()
        ):
            break
        end = line_start
    return end


def _last_rows(body: str, delimiter: str) -> text.Lines:
    return text.split(body[body.rfind("\n", 0, max(0, len(body) - FOOTER_CHARACTERS)) + 1 :], delimiter)


def _plain_columns(
    rows: list[list[str]], header: Header, delimiter: str, layout: Layout
) -> tuple[str | None, list[int]]:
    """The decimal mark, if some number shows it beyond doubt, and the columns of plain numbers."""
    columns = [set(cells) - set(SPELLINGS) for cells in zip(*rows, strict=True)]

    @cache
    def plain(mark: str) -> list[int]:
        number = re.compile(PLAIN_NUMBER.format(mark=mark))
        return [place for place, cells in enumerate(columns) if cells and all(map(number.fullmatch, cells))]

    def shown(mark: str) -> bool:
        marked = (cell for place in plain(mark) for cell in columns[place] if mark in cell)
        return any(not re.fullmatch(r"[+-]?[1-9]\d{0,2}[.,]\d{3}", cell) for cell in marked)

    marks = [layout.decimal] if layout.decimal else [mark for mark in ".," if shown(mark)]
    if len(marks) > 1 or (not marks and (delimiter == ";" or plain(".") != plain(","))):
        return None, []
    usable = [
        place for place in plain(marks[0] if marks else ".") if not may_be_label(header.names[place], layout)
    ]
    return marks[0] if marks else None, usable


def _by_arrow(
    body: bytes, header: Header, delimiter: str, decimal: str, plain: list[int]
) -> tuple[pd.DataFrame, list[int]]:
    ends = np.r_[np.flatnonzero(np.frombuffer(body, np.uint8) == ord("\n")), len(body)]
    types = dict.fromkeys(map(str, range(len(header.names))), pa.string())
    types |= dict.fromkeys(map(str, plain), pa.float64())
    table = csv.read_csv(
        pa.BufferReader(body),
        csv.ReadOptions(column_names=list(types), block_size=max(2**22, 400 * len(types))),
        csv.ParseOptions(delimiter=delimiter),
        csv.ConvertOptions(column_types=types, null_values=SPELLINGS, decimal_point=decimal),
        memory_pool=pa.system_memory_pool(),
    )
    starts = np.r_[0, ends[:-1] + 1]
    lines = np.flatnonzero(ends > starts)
    if len(lines) != len(table) or (delimiter + ' "').encode() in body[: 2**16]:
        raise pa.ArrowInvalid("Arrow misreads a quoted cell that spans lines, or that follows a space.")
    cells = table.to_pandas(split_blocks=True, self_destruct=True).set_axis(header.first + lines)
    for place in set(range(len(types))) - set(plain):
        cells[str(place)] = cells[str(place)].str.strip()
    absent = lines[cells.iloc[:, plain].isna().all(axis=1)] if plain else lines
    blank = [
        header.first + int(line) for line in absent if not body[starts[line] : ends[line]].strip(b'\t;|, "')
    ]
    return cells.set_axis(header.names, axis=1), blank
