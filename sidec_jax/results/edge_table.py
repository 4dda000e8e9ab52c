"""edges.csv: writing it, and reading and scoring ours or another tool's."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from sidec_jax.data import delimited, numbers, text
from sidec_jax.data.saved import read_record
from sidec_jax.data.trajectories import numbered
from sidec_jax.data.truth import load_truth
from sidec_jax.host.errors import InputError, reading
from sidec_jax.results.findings import Findings
from sidec_jax.results.metrics import Scores, score

# A spreadsheet would run a name with one of these starts as a formula; a leading apostrophe stops it.
FORMULA = re.compile(r"^(?='*[=+\-@])")
ESCAPED = re.compile(r"^'(?='*[=+\-@])")


def write_csv(table: pd.DataFrame, names: list[str], path: Path) -> None:
    """Write a table so that a spreadsheet shows the text in the columns ``names`` as it is."""
    texts = set(table[names].to_numpy().ravel())
    shown = {name: FORMULA.sub("'", name) for name in texts}
    # Without a byte-order mark, a spreadsheet would garble accents.
    encoding = "utf-8" if "".join(texts).isascii() else "utf-8-sig"
    table.assign(**{name: table[name].map(shown) for name in names}).to_csv(
        path, index=False, encoding=encoding
    )


def read_edges(path: Path) -> Findings:
    """The ranking and calls of an edges.csv, ours or another tool's. Unlisted pairs rank last."""
    with reading(path):
        rows, delimiter = text.read_rows(path, largest=None)
        first = next(
            (line for line, row in rows.items() if {"source", "target", "score"} <= set(map(str.lower, row))),
            None,
        )
        if first is None:
            raise InputError("An edge table needs the columns source, target and score.")
        table = delimited.to_frame({line: row for line, row in rows.items() if line > first}, rows[first])
        table = table[(table != "").any(axis=1)].rename(columns=str.lower)
        if (unnamed := (table[["source", "target"]] == "").any(axis=1)).any():
            raise InputError(f"Row {unnamed.idxmax()} needs a source and a target.")
        values = numbers.parse_numbers(table[["score"]], None, delimiter)[0][:, 0]
        if not np.isfinite(values).all() or not len(values):
            raise InputError(
                numbers.not_a_number(table[["score"]], np.isfinite(values).argmin(), 0)
                if len(values)
                else "It has no rows."
            )
    ends = table[["source", "target"]].map(lambda name: ESCAPED.sub("", name))
    names = _all_names(set(ends.to_numpy().ravel()), path.parent)
    pairs = tuple(pd.Index(names).get_indexer(ends[end]) for end in ends)
    scores, selected = np.full((len(names),) * 2, values.min() - 1), np.zeros((len(names),) * 2, bool)
    scores[pairs] = values
    if "selected" in table:
        selected[pairs] = table["selected"].str.lower().isin(["true", "1", "yes"])
    np.fill_diagonal(scores, 0)
    np.fill_diagonal(selected, False)
    return Findings(tuple(names), scores, selected, np.ones_like(selected))


def _all_names(listed: set[str], folder: Path) -> list[str]:
    """The folder's record knows the data's order, which a truth given as a plain matrix relies on."""
    try:
        recorded = read_record(folder)["names"]
    except InputError:
        recorded = []
    return recorded if listed <= set(recorded) else sorted(listed, key=lambda name: (len(name), name))


def score_edges(path: Path, truth: Path) -> Scores:
    """Score an edge table, unless the truth relies on an order of nodes that nothing records."""
    graph = read_edges(path)
    known = graph.names == numbered(len(graph.names)) or path.with_name("run.json").exists()
    if (
        not known
        and (load_truth(truth, graph.names) != load_truth(truth, graph.names[::-1])[::-1, ::-1]).any()
    ):
        raise InputError(
            f"{truth} does not name its nodes, and no run.json beside {path} records their order."
        )
    return score(graph, truth)
