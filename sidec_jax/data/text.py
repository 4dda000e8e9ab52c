"""Files as text, and delimited text as rows of cells."""

import csv
import io
from collections import Counter
from pathlib import Path

from bs4 import UnicodeDammit
from pandas.io.common import get_handle

from sidec_jax.data.numbers import is_number
from sidec_jax.host.errors import InputError
from sidec_jax.host.limits import LARGEST_TEXT, check_file

# The comma comes late because it is also a decimal mark.
DELIMITERS = "\t;|, "
# The layout is worked out from this many lines; of long ones, from the fewest that fill the characters.
SAMPLE_LINES, FEWEST_LINES, SAMPLE_CHARACTERS = 400, 20, 2**18

Lines = dict[int, list[str]]


def read_text(path: Path, encoding: str | None = None, largest: int | None = LARGEST_TEXT) -> str:
    """Unpacked if its name says so, and with plain line ends."""
    check_file(path.stat().st_size, largest)
    with get_handle(path, "rb", compression="infer", is_text=False) as file:
        raw = file.handle.read(largest + 1) if largest else file.handle.read()
    check_file(len(raw), largest)
    if not raw:
        raise InputError("The file is empty.")
    known = [encoding] if encoding else []
    content = UnicodeDammit(raw, known, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    if "\0" in content:
        raise InputError("This is not a text table. Save it as CSV (UTF-8), Excel or Parquet.")
    return content.replace("\r\n", "\n").replace("\r", "\n") if "\r" in content else content


def read_rows(
    path: Path, delimiters: str = DELIMITERS, largest: int | None = LARGEST_TEXT, encoding: str | None = None
) -> tuple[Lines, str]:
    """All rows of a file, and its delimiter."""
    content = read_text(path, encoding, largest)
    delimiter = find_delimiter(content, delimiters)
    return split(content, delimiter), delimiter


def find_delimiter(content: str, delimiters: str = DELIMITERS) -> str:
    head = sample(content)
    if not head.strip(DELIMITERS + "\n"):
        raise InputError("The file is empty.")
    return next((mark for mark in delimiters if usual_width(split(head, mark)) > 1), ";")


def sample(content: str) -> str:
    filled = content.find("\n", SAMPLE_CHARACTERS) + 1 or len(content)
    return content[: min(max(filled, after_lines(content, FEWEST_LINES)), after_lines(content, SAMPLE_LINES))]


def after_lines(content: str, count: int) -> int:
    """Where the text goes on after so many lines."""
    end = 0
    for _ in range(count):
        end = content.find("\n", end) + 1 or len(content)
    return end


def split(content: str, delimiter: str, first: int = 1) -> Lines:
    """The stripped cells of each line that is not blank, by line number."""
    lines = io.StringIO(content)
    reader = csv.reader(
        map(str.strip, lines) if delimiter == " " else lines, delimiter=delimiter, skipinitialspace=True
    )
    rows = ((first - 1 + reader.line_num, [cell.strip() for cell in row]) for row in reader)
    return {line: row for line, row in rows if len(row) > 1 or any(row)}


def usual_width(rows: Lines) -> int:
    """The most common number of cells in the later rows, which no title or header can outvote."""
    # Nor can a footer, which has no number in it.
    numeric = [len(row) for row in rows.values() if any(map(is_number, row))]
    widths = numeric if len(numeric) > 2 else [len(row) for row in rows.values()]
    return Counter(widths[len(widths) // 2 :]).most_common(1)[0][0] if widths else 0
