"""What users know of a graph beforehand: edges that cannot exist or must, and what nodes are."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sidec_jax.data import text
from sidec_jax.data.names import NODE, label_text, words
from sidec_jax.data.truth import SOURCE, edge_matrix, load_truth
from sidec_jax.host.errors import reading, some


class Knowledge(NamedTuple):
    """The ``[source, target]`` edges that may and that must exist, and ``(run, node)`` perturbations."""

    allowed: np.ndarray
    known: np.ndarray | None = None
    perturbed: np.ndarray | None = None


def marked(given: Any, names: Sequence[str]) -> np.ndarray:
    """Whether each node is among some names, or in the ``Path`` of a file of names."""
    return np.diag(edge_matrix([(name, name) for name in _listed(given, names)], names))


def _listed(given: Any, names: Sequence[str]) -> list[str]:
    several = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    return list(dict.fromkeys(name for each in several for name in _names(each, names)))


def allowed_edges(
    names: Sequence[str], forbidden: Any, sources: Any, drivers: Any
) -> tuple[np.ndarray, list[str]]:
    """A ``[source, target]`` matrix, and a warning of any sources that were not measured."""
    allowed, problems = ~np.eye(len(names), dtype=bool), []
    if drivers is not None:
        allowed &= ~marked(drivers, names)
    if forbidden is not None:
        allowed &= ~load_truth(forbidden, names)
    if sources is not None:
        listed = _listed(sources, names)
        if len(unknown := [name for name in listed if name not in names]) not in (0, len(listed)):
            problems.append(f"{len(unknown)} of the sources are not in the data: {some(unknown)}.")
        usable = [name for name in listed if name in names] or listed
        allowed &= marked(usable, names)[:, None]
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
