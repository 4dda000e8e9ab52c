"""BEELINE's single-cell layout: genes as rows in one file, and each cell's pseudotime in another."""

from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from sidec_jax.data import numbers, text
from sidec_jax.data.delimited import to_frame
from sidec_jax.data.header import find_header
from sidec_jax.data.layout import Layout
from sidec_jax.data.names import label_text
from sidec_jax.data.trajectories import Trajectories
from sidec_jax.host.errors import InputError, reading, some


def is_expression(path: Path) -> bool:
    return path.name.lower() == "expressiondata.csv"


def read_series(path: Path, layout: Layout) -> Trajectories:
    """Each branch is a trajectory, whose frames are its cells in order of pseudotime."""
    expression = _labelled_table(path, layout)
    partner = next(path.parent.glob("[Pp]seudo[Tt]ime.csv"), path.with_name("PseudoTime.csv"))
    pseudotime = _labelled_table(partner, layout).sort_index()
    with reading(path):
        if unknown := list(pseudotime.index.difference(expression.columns)):
            raise InputError(f"There is no column for the cells {some(unknown)} of {partner.name}.")
        branches = [times.dropna().sort_values(kind="stable").index for _, times in pseudotime.items()]
        runs = [expression[cells].to_numpy().T[..., None] for cells in branches if len(cells)]
        unplaced = len(expression.columns.difference(pseudotime.dropna(how="all").index))
        notes = (
            f"Read as BEELINE data: {len(runs)} branches, with cells in order of pseudotime as equal steps.",
        )
        problems = (f"{unplaced} cells have no pseudotime, and were left out.",) if unplaced else ()
        return Trajectories(runs, tuple(expression.index), notes, problems)


def _labelled_table(path: Path, layout: Layout) -> pd.DataFrame:
    with reading(path):
        rows, delimiter = text.read_rows(path, encoding=layout.encoding)
        found = find_header(dict(islice(rows.items(), text.SAMPLE_LINES)), layout.header_row)
        cells = to_frame(
            {line: row for line, row in rows.items() if line >= found.first and any(row)}, found.names
        )
        values = cells.iloc[:, 1:].loc[:, cells.columns[1:] != ""]
        parsed, filled = numbers.parse_numbers(values, layout.decimal, delimiter)
        if (wrong := np.argwhere(filled & np.isnan(parsed))).size:
            raise InputError(numbers.not_a_number(values, *wrong[0]))
        table = pd.DataFrame(
            parsed, cells.iloc[:, 0].map(label_text).to_numpy(), values.columns.map(label_text)
        )
        for labels in table.index, table.columns:
            if labels.has_duplicates:
                raise InputError(f"{some(labels[labels.duplicated()])} is listed more than once.")
        return table
