"""Which rows of a text table are its header, and what they call the columns."""

import re
from typing import NamedTuple

import pandas as pd

from sidec_jax.data.levels import Pairs, flatten
from sidec_jax.data.names import INDEX, TIME_WORD, words
from sidec_jax.data.numbers import MISSING, is_number
from sidec_jax.data.text import Lines, usual_width
from sidec_jax.data.times import advances
from sidec_jax.data.trajectories import numbered
from sidec_jax.host.errors import InputError

ASK = "Name the header's row with --header-row, or 0 if there is none."
UNIT = re.compile(r"[(\[].*[)\]]|-*")
BARE_UNIT = re.compile(r"[kMmµun](s|m|g|l|L|V|A|Hz|Pa|W|M|mol)|s|K|Hz|Pa|%|°\w?|\S{1,4}/\S{1,3}")
WIDTH = re.compile(r"\d+[sdn]")


class Header(NamedTuple):
    """The columns' names, the lines of the header (0 for none) and of the body, and where values are."""

    names: list[str]
    pairs: Pairs
    line: int
    first: int
    measured: list[int]

    def is_body(self, row: list[str]) -> bool:
        """Whether a row holds any value, or nothing but missing ones."""
        cells = [row[place] for place in self.measured if place < len(row)]
        absent = len(row) >= len(self.names) and all(cell.lower() in MISSING for cell in cells)
        return any(map(is_value, cells)) or (absent and (any(cells) or not any(row)))


def find_header(rows: Lines, header_row: int | None = None) -> Header:
    """From the first rows of a table."""
    head = {line: row for line, row in rows.items() if any(row)}
    if header_row and header_row not in head:
        raise InputError(f"Row {header_row} is blank or far down, so it cannot be the header.")
    width = usual_width(head)
    full = {line: row for line, row in head.items() if len(row) == width and line > (header_row or 0)}
    later = [row for row in list(full.values())[len(full) // 2 :] if any(map(is_value, row))]

    def holds_values(place: int) -> bool:
        cells = [row[place] for row in later[:30] if row[place].lower() not in MISSING]
        return 2 * sum(map(is_value, cells)) > len(cells)

    measured = list(filter(holds_values, range(width)))

    def is_data(row: list[str]) -> bool:
        cells = [row[place] for place in measured if row[place].lower() not in MISSING]
        return bool(cells) and all(map(is_value, cells))

    first = next((line for line, row in full.items() if is_data(row)), None)
    if first is None:
        raise InputError("The table has no rows of numbers.")
    if header_row is None:
        lines, first = _header_lines(head, first, later, measured)
    else:
        lines = [header_row] if header_row else []
        below = (line for line, row in head.items() if line > header_row and _mostly_values(row))
        first = min(first, next(below, first))
    levels = [_fitted(head[line], width, later) for line in lines] or [list(numbered(width))]
    names, pairs = flatten(levels)
    return Header(names, pairs, min(lines, default=0), first, measured)


def _header_lines(
    head: Lines, first: int, later: list[list[str]], measured: list[int]
) -> tuple[list[int], int]:
    """The lines that name the columns, and the first line of the body."""
    width = len(head[first])
    if _is_a_row_of_times(head[first], later, measured):
        return [first], first + 1
    above = {line: row for line, row in head.items() if line < first}
    wide = {line: row for line, row in above.items() if _fills(row, width)}
    # A title or a block of metadata ends at a blank or narrow line.
    block = [max(wide)] if wide else []
    while block and block[0] - 1 in wide:
        block.insert(0, block[0] - 1)
    # A row with a stray word or no value at all is still data, to be judged with the rest.
    while len(block) > 1 and _mostly_values(wide[block[-1]]):
        block.pop()
    if not block:
        if any(sum(map(bool, row)) > max(2, width / 2) for row in above.values()):
            raise InputError(f"No row above row {first} names all {width} columns. {ASK}")
        return ([first], first + 1) if _is_numeric_header(first, head[first], later) else ([], first)

    first, named = block[-1] + 1, [line for line in block if not _is_units(wide[line])] or block[:1]
    # Below a header of several levels, pandas gives the index's name a row of its own.
    below = above.get(first, [])
    own_row = [first] if len(named) > 1 and below and not any(below[1:]) and not is_value(below[0]) else []
    # Merged cells leave a level above the others mostly blank.
    if len(merged := above.get(block[0] - 1, [])) == width and sum(map(bool, merged[1:])) > 1:
        named.insert(0, block[0] - 1)
    distinct = [
        line for line in named if len(set(filter(None, head[line][1:]))) >= width - 1 - (not head[line][-1])
    ]
    if len(distinct) > 1:
        distinct = [line for line in distinct if any(map(_has_a_role, head[line]))][:1]
        if not distinct:
            raise InputError(f"Rows {named[0]} and {named[1]} could both be the header. {ASK}")
    return (distinct or named) + own_row, first + len(own_row)


def _has_a_role(name: str) -> bool:
    return bool(name and (TIME_WORD.fullmatch(words(name)) or INDEX.fullmatch(words(name))))


def _fitted(row: list[str], width: int, body: list[list[str]]) -> list[str]:
    """A header's cells, one for each column of the body."""
    marked = all(name.startswith("#") for name in row)  # as AFNI writes a header; np.savetxt marks the first
    names = [
        name.removeprefix("#").strip() if marked or not place else name for place, name in enumerate(row)
    ]
    names = [name for name in names if name] if names[0] == "" and len(names) == width + 1 else names
    if len(names) == width - 1:  # as R writes row names, or else a delimiter ends every row
        names = ["", *names] if any(row[-1] for row in body) else [*names, ""]
    while len(names) > width and not names[-1]:
        names.pop()
    return names


def _is_a_row_of_times(row: list[str], later: list[list[str]], measured: list[int]) -> bool:
    """Whether the first row with values holds the times of a table that has a row per series."""
    places = [place for place in measured if is_value(row[place])]
    if len(places) < 4 or 0 in measured:
        return False
    numbers = pd.DataFrame([row, *later[:30]])[places].apply(pd.to_numeric, errors="coerce", axis=1)
    if numbers.iloc[0].isna().mean() > 0.5:
        return bool(numbers.iloc[1:].notna().any().mean() > 0.5)
    return advances(numbers.iloc[0]) and not all(advances(each) for _, each in numbers.iloc[1:].iterrows())


def is_value(cell: str) -> bool:
    """A number, or something like a date or a clock time."""
    return is_number(cell) or bool(re.match(r"\d+[-/.:]\d", cell))


def _mostly_values(row: list[str]) -> bool:
    """Dashes and blanks alone are how a row of units looks, so they do not count."""
    return 2 * sum(is_value(cell) or (cell.lower() in MISSING and cell.isalpha()) for cell in row) >= len(row)


def _fills(row: list[str], width: int) -> bool:
    """Wide enough for a header, which may leave a row-name column or a few others unnamed."""
    return len(row) >= width - 1 and sum(map(bool, row)) >= max(min(width, 2), width / 2)


def _is_units(row: list[str]) -> bool:
    return (
        all(map(UNIT.fullmatch, row[1:]))
        or all(map(WIDTH.fullmatch, row))
        or sum(map(bool, map(BARE_UNIT.fullmatch, row))) > 0.7 * len(row)
    )


def _is_numeric_header(line: int, row: list[str], later: list[list[str]]) -> bool:
    """Whether a first row of numbers holds names, such as sensor ids, or is data."""
    places = [place for place, cell in enumerate(row) if cell]
    if not all(re.fullmatch(r"\d+(\.\d+)?", row[place]) for place in places) or len(set(row)) < len(places):
        return False
    ids, whole = [float(row[place]) for place in places], "." not in "".join(row)
    if whole and ids in (list(range(len(ids))), list(range(1, len(ids) + 1))):
        return True
    body = pd.DataFrame(later)[places].map(lambda cell: pd.to_numeric(cell.replace(",", "."), "coerce"))
    if (body.abs().max() * 10 < ids).all() == whole:  # whole and far beyond the data, or neither
        return whole
    raise InputError(f"Row {line} holds numbers that could be names or data. {ASK}")
