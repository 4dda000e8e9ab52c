"""What users know of a graph beforehand: edges that cannot exist, and the only possible sources."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from sidec_jax.data import text
from sidec_jax.data.names import NODE, label_text, words
from sidec_jax.data.truth import SOURCE, edge_matrix, load_truth
from sidec_jax.host.errors import reading, some


def allowed_edges(names: Sequence[str], forbidden: Any, sources: Any) -> tuple[np.ndarray, list[str]]:
    """A ``[source, target]`` matrix, and a warning of any sources that were not measured."""
    allowed, problems = ~np.eye(len(names), dtype=bool), []
    if forbidden is not None:
        allowed &= ~load_truth(forbidden, names)
    if sources is not None:
        given = [sources] if isinstance(sources, str | os.PathLike) else sources
        listed = dict.fromkeys(name for each in given for name in _names(each, names))
        if len(unknown := [name for name in listed if name not in names]) not in (0, len(listed)):
            problems.append(f"{len(unknown)} of the sources are not in the data: {some(unknown)}.")
        usable = [name for name in listed if name in names] or listed
        allowed &= edge_matrix([(name, name) for name in usable], names).any(axis=1, keepdims=True)
    return allowed, problems


def _names(given: Any, nodes: Sequence[str]) -> list[str]:
    """A name, or those in a file: its one row, or else its first column, which may have a title."""
    if not isinstance(given, os.PathLike):
        return [label_text(given)]
    with reading(path := Path(given).expanduser()):
        rows = [row for row in text.read_rows(path, "\t;,")[0].values() if any(row) and row[0][:1] != "#"]
    names = [label_text(name) for name in (rows[0] if len(rows) == 1 else [row[0] for row in rows]) if name]
    titles = [name for name in names[:1] if NODE.fullmatch(words(name)) or SOURCE.search(words(name))]
    return [name for name in names if name in nodes or name not in titles]
