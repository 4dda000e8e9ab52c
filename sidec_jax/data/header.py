"""Which row of a text table is its header, and which rows are its body."""

import re
from itertools import islice

import pandas as pd

from sidec_jax.data.text import LINES_TO_SNIFF, MISSING, Lines, is_number, usual_width
from sidec_jax.data.trajectories import numbered
from sidec_jax.host.errors import InputError

ASK = "Name the header's row with --header-row, or 0 if there is none."
UNIT = re.compile(r"[(\[].*[)\]]|")
BARE_UNIT = re.compile(r"[kMmµun](s|m|g|l|L|V|A|Hz|Pa|W|M|mol)|s|K|Hz|Pa|%|°\w?|\S{1,4}/\S{1,3}")


def to_frame(rows: Lines, header_row: int | None = None) -> pd.DataFrame:
    """The body as text cells under the header's names, indexed by line number."""
    head = dict(islice(((line, row) for line, row in rows.items() if any(row)), LINES_TO_SNIFF))
    if header_row and header_row not in rows:
        raise InputError(f"Row {header_row} is blank or past the end, so it cannot be the header.")
    width = usual_width(head)
    if header_row is None:
        header_row, first = _find_header(head, width)
    else:
        first = header_row + 1
    names = list(rows[header_row] if header_row else numbered(width))
    names[0] = names[0].removeprefix("#").strip()  # as np.savetxt writes a header
    names = [name for name in names if name] if names[0] == "" and len(names) == width + 1 else names
    body = {line: row for line, row in rows.items() if line >= first and not row[0].startswith("# ")}
    if len(names) == width - 1:  # as R writes row names, or else a delimiter ends every row
        names = ["", *names] if any(row[-1] for row in body.values()) else [*names, ""]
    while len(names) > width and not names[-1]:
        names.pop()
    for line, row in body.items():
        if any(row) and (len(row) < len(names) or any(row[len(names) :])):
            raise InputError(f"Row {line} has {len(row)} cells, but the table has {len(names)} columns.")
    cells = [row[: len(names)] if any(row) else [""] * len(names) for row in body.values()]
    return pd.DataFrame(cells, index=list(body), columns=names, dtype=object)


def _find_header(head: Lines, width: int) -> tuple[int, int]:
    """The lines of the header (0 for none) and of the first row of data."""
    full = {line: row for line, row in head.items() if len(row) == width}
    later = list(full.values())[len(full) // 2 :]
    measured = [
        place for place in range(width) if 2 * sum(_is_value(row[place]) for row in later) > len(later)
    ]

    def is_data(row: list[str]) -> bool:
        cells = [row[place] for place in measured if row[place].lower() not in MISSING]
        return bool(cells) and all(map(_is_value, cells))

    first = next((line for line, row in full.items() if is_data(row)), None)
    if first is None:
        raise InputError("The table has no rows of numbers.")
    above = {line: row for line, row in head.items() if line < first}
    wide = {line: row for line, row in above.items() if _fills(row, width)}
    # A title or a block of metadata ends at a blank or narrow line.
    block = [max(wide)] if wide else []
    while block and block[0] - 1 in wide:
        block.insert(0, block[0] - 1)
    # A row with a stray word or no value at all is still data, to be judged with the rest.
    while len(block) > 1 and _mostly_values(wide[block[-1]]):
        first = block.pop()
    headers = [line for line in block if not _is_units(wide[line])] or block[:1]
    if len(headers) > 1:
        raise InputError(f"Rows {headers[0]} and {headers[1]} could both be the header. {ASK}")
    if headers:
        return headers[0], block[-1] + 1
    if any(sum(map(bool, row)) > max(2, width / 2) for row in above.values()):
        raise InputError(f"No row above row {first} names all {width} columns. {ASK}")
    return (first, first + 1) if _is_numeric_header(first, full[first], later) else (0, first)


def _is_value(cell: str) -> bool:
    """A number, or something like a date or a clock time."""
    return is_number(cell) or bool(re.match(r"\d+[-/.:]\d", cell))


def _mostly_values(row: list[str]) -> bool:
    """Dashes and blanks alone are how a row of units looks, so they do not count."""
    return 2 * sum(_is_value(cell) or (cell.lower() in MISSING and cell.isalpha()) for cell in row) >= len(
        row
    )


def _fills(row: list[str], width: int) -> bool:
    """Wide enough for a header, which may leave a row-name column or a few others unnamed."""
    return len(row) >= width - 1 and sum(map(bool, row)) >= max(min(width, 2), width / 2)


def _is_units(row: list[str]) -> bool:
    cells = [cell for cell in row if cell]
    return (
        len(set(cells)) < len(cells)
        or all(map(UNIT.fullmatch, row[1:]))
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
