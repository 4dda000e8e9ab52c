"""True graphs, from files and objects, as a boolean ``[source, target]`` matrix in the data's order."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from sidec_jax.data import archives, dosi, numbers, text
from sidec_jax.data.arrays import read_npy
from sidec_jax.data.names import label_text, words
from sidec_jax.host.errors import InputError, reading, some

_FIRST = "source|from|cause|regulator|tf|parent|src|upstream|pre|sender|predictor|driver"
_SECOND = "target|to|effect|child|dst|downstream|post|receiver|response"
SOURCE = re.compile(rf"\b({_FIRST})\b|(gene|node|var) ?1$")
TARGET = re.compile(rf"\b({_SECOND})\b|(gene|node|var) ?2$")
# Zero means "no edge" in a column with one of these names, in this order of preference.
FLAGS = ("selected", "is edge", "edge", "exists", "gold", "label", "true", "weight", "value", "strength")
YES_OR_NO = {"0", "1", "0.0", "1.0", "true", "false"}


def load_truth(truth: Any, names: Sequence[str]) -> np.ndarray:
    """Read a path, a matrix, a DataFrame, a networkx graph or a list of (source, target) pairs."""
    if isinstance(truth, str | os.PathLike):
        with reading(path := Path(truth).expanduser()):
            return _read_file(path, names)
    if isinstance(truth, nx.Graph):
        return edge_matrix(truth.to_directed().edges(), names)
    if isinstance(truth, pd.DataFrame):
        square = len(truth) == truth.shape[1] and set(truth.index) == set(truth.columns)
        if square and isinstance(truth.columns, pd.RangeIndex):
            return _from_matrix(truth.sort_index(), names)
        table = truth.reset_index() if square else truth
        head = [] if isinstance(truth.columns, pd.RangeIndex) else [table.columns]
        rows = [[label_text(cell) for cell in row] for row in [*head, *table.to_numpy(object)]]
        return _from_rows(dict(enumerate(rows)), names)
    if isinstance(truth, list | tuple | set) and all(_is_pair(item, names) for item in truth):
        return edge_matrix(truth, names)
    return _from_matrix(truth, names)


def load_graph_per_trajectory(truth: Any, names: Sequence[str]) -> np.ndarray | None:
    """``(trajectory, source, target)`` couplings, or ``None`` unless the truth holds graphs that differ."""
    own = None
    if isinstance(truth, str | os.PathLike):
        with reading(path := Path(truth).expanduser()):
            if path.suffix.lower() == ".npy":
                truth = (
                    read_npy(path).swapaxes(-1, -2) if dosi.FILE_NAME.fullmatch(path.name) else read_npy(path)
                )
            elif path.suffix.lower() in archives.SUFFIXES:
                truth, own = archives.read_truth(path)
    if getattr(truth, "ndim", 0) != 3 or ((values := np.asarray(truth, float)) == values[:1]).all():
        return None
    if np.isnan(values).any() or values.shape[1:] != (len(names),) * 2:
        raise InputError(
            f"The true graphs have shape {values.shape}, or missing values; the data has {len(names)} nodes."
        )
    order = np.arange(len(names)) if own is None else np.argsort(_positions(own, names))
    return values[:, order[:, None], order]


def edge_matrix(edges: Iterable[Sequence[Any]], names: Sequence[str]) -> np.ndarray:
    """Mark (source, target) pairs, given by name."""
    labels = [label_text(end) for edge in edges for end in edge]
    ends = _positions(labels, names).reshape(-1, 2)
    matrix = np.zeros((len(names), len(names)), bool)
    matrix[ends[:, 0], ends[:, 1]] = True
    return matrix


def _is_pair(item: Any, names: Sequence[str]) -> bool:
    """With two nodes, a list of two numbers is a row of a matrix."""
    if not isinstance(item, list | tuple) or len(item) != 2:
        return False
    return len(names) > 2 or isinstance(item, tuple) or isinstance(item[0], str)


def _read_file(path: Path, names: Sequence[str]) -> np.ndarray:
    if path.suffix.lower() == ".graphml":
        return _read_graphml(path, names)
    if path.suffix.lower() == ".npy":
        matrix = _from_matrix(read_npy(path), names)
        return matrix.T if dosi.FILE_NAME.fullmatch(path.name) else matrix
    if path.suffix.lower() in archives.SUFFIXES:
        matrix, own = archives.read_truth(path)
        if own is None:
            return _from_matrix(matrix, names)
        return edge_matrix(
            [(own[source], own[target]) for source, target in np.argwhere(_from_matrix(matrix, own))], names
        )
    rows, _ = text.read_rows(path)
    width = text.usual_width(rows)
    rows = {line: row for line, row in rows.items() if any(row) and not row[0].startswith("# ")}
    first = next((line for line, row in rows.items() if sum(map(bool, row)) >= max(2, width / 2)), 0)
    return _from_rows({line: row for line, row in rows.items() if line >= first}, names)


def _read_graphml(path: Path, names: Sequence[str]) -> np.ndarray:
    try:
        network = nx.read_graphml(path)
    except (nx.NetworkXError, KeyError) as error:
        raise ValueError(error) from error
    # igraph, Gephi and Cytoscape number the nodes, and keep their names in an attribute.
    for attribute in "name", "label":
        labels = nx.get_node_attributes(network, attribute)
        if len(labels) == len(network):
            renamed = nx.relabel_nodes(network, {node: label_text(label) for node, label in labels.items()})
            if set(renamed) <= set(names) or not set(network) <= set(names):
                return load_truth(renamed, names)
    return load_truth(network, names)


def _from_matrix(matrix: Any, names: Sequence[str]) -> np.ndarray:
    try:
        values = np.asarray(matrix, float)
    except (TypeError, ValueError):
        raise InputError("The truth is neither a matrix of numbers nor a list of pairs.") from None
    if np.isnan(values).any():
        raise InputError("The true matrix has missing values.")
    links = values != 0
    if links.ndim == 3 and len(links):
        if (links != links[0]).any():
            raise InputError(
                "Each trajectory or step has a true graph of its own, so no pooled graph can be scored. "
                "The method 'pair-law' finds a graph per trajectory."
            )
        links = links[0]
    if links.shape != (len(names), len(names)):
        raise InputError(f"The true matrix has shape {values.shape}, but the data has {len(names)} nodes.")
    return links


def _from_rows(rows: text.Lines, names: Sequence[str]) -> np.ndarray:
    """Tell a matrix, with or without names, from an edge list."""
    size, table = len(names), list(rows.values())
    if not table or len(table[0]) < 2:
        raise InputError("The truth needs a source and a target in each row, or a square matrix.")
    head = [label_text(cell) for cell in table[0][-size:]]
    if (
        len(table) == size + 1
        and set(head) == set(names)
        and all(_is_matrix_row(row[-size:]) for row in table[1:])
    ):
        sources = [row[0] for row in table[1:]] if len(table[1]) > size else head
        links = np.argwhere([[_is_link(cell) for cell in row[-size:]] for row in table[1:]])
        return edge_matrix([(sources[row], head[column]) for row, column in links], names)
    if (
        len(table) == len(table[0])
        and all(map(_is_matrix_row, table))
        and (len(table) == size or len(table) > 3)
    ):
        ends = {cell for row in table for cell in row[:2]}
        if size == 3 and ends <= set(names) and not ends <= YES_OR_NO:
            raise InputError("This could be a matrix or a list of three edges. Give it a header.")
        return _from_matrix([[_is_link(cell) for cell in row] for row in table], names)
    return _from_edge_list(rows, names)


def _is_matrix_row(row: list[str]) -> bool:
    return all(numbers.is_number(cell) or cell.lower() in YES_OR_NO | numbers.MISSING for cell in row)


def _is_link(cell: str) -> bool:
    zero = re.fullmatch(r"false|no|[+-]?0*[.,]?0+(e[+-]?\d+)?|0\.", cell.lower())
    return not zero and cell.lower() not in numbers.MISSING


def _from_edge_list(rows: text.Lines, names: Sequence[str]) -> np.ndarray:
    first = min(rows)
    titles = [words(cell) for cell in rows[first]]
    sources, targets = (
        [place for place, title in enumerate(titles) if role.search(title)] for role in (SOURCE, TARGET)
    )
    has_header = bool(sources or targets) and not all(cell in names for cell in rows[first][:2])
    source, target = 0, 1
    if has_header and sources and targets:
        source, target = sources[0], targets[0]
    elif has_header and (1 in sources or 0 in targets):  # one name settles which of two columns is which
        source, target = 1, 0
    body = {line: row for line, row in rows.items() if line != first or not has_header}
    for line, row in body.items():
        if len(row) <= max(source, target) or not row[source] or not row[target]:
            raise InputError(f"Row {line} needs a source and a target.")
    edges = list(body.values())
    flag = next((titles.index(title) for title in FLAGS if has_header and title in titles), None)
    if not has_header and all(len(row) > 2 and row[2].lower() in YES_OR_NO for row in edges):
        flag = 2 if _flags_edges(edges, len(names)) else None
    if flag is not None:
        edges = [row for row in edges if len(row) <= flag or not row[flag] or _is_link(row[flag])]
    return edge_matrix([(row[source], row[target]) for row in edges], names)


def _flags_edges(rows: list[list[str]], nodes: int) -> bool:
    """Whether an untitled column of zeros and ones is a gold standard's flag, or holds lags."""
    zeros = [row for row in rows if not _is_link(row[2])]
    pairs, sources = {(row[0], row[1]) for row in rows if row[0] != row[1]}, {row[0] for row in rows}
    # A gold standard lists each of its sources with every target, and a pair only once.
    complete = len(pairs) == len(sources) * (nodes - 1) and len({tuple(row[:2]) for row in rows}) == len(rows)
    if not zeros or zeros[0][2].isalpha() or complete:
        return True
    # Influence within a step has no cycle, and a node's influence on itself has a lag.
    if not nx.is_directed_acyclic_graph(nx.DiGraph([row[:2] for row in zeros])):
        return True
    # A gold standard that lists only some pairs has its edges first, and more pairs without one.
    if rows[-len(zeros) :] != zeros or len(zeros) == len(rows) or len(pairs) < len(rows):
        return False
    if 2 * len(zeros) >= len(rows) > 3:
        return True
    raise InputError(
        "The third column could be a lag, or 0 for no edge. "
        "Add a header: source,target,lag or source,target,edge."
    )


def _positions(labels: list[str], names: Sequence[str]) -> np.ndarray:
    """Find labels among the names. Bare numbers may also end the names (7 for S7), or count the nodes."""
    names = [label_text(name) for name in names]
    spellings = [names]
    if not any(name.isdecimal() for name in names):
        if len({name.rstrip("0123456789") for name in names}) == 1:
            spellings.append([re.sub(r".*?0*(\d+)$", r"\1", name) for name in names])
        # A count is unambiguous only if it shows where it starts.
        spellings += [
            [str(place + start) for place in range(len(names))]
            for start, telltale in enumerate(["0", str(len(names))])
            if telltale in labels
        ]
    for spelling in spellings:
        place = {name: position for position, name in enumerate(spelling)}
        if place.keys() >= set(labels):
            return np.array([place[label] for label in labels], int)
    unknown = [label for label in dict.fromkeys(labels) if label not in names]
    raise InputError(f"The data has no node named {some(unknown)}. Its nodes are {some(names)}.")
