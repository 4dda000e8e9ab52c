"""A result folder: writing it, and reading it back."""

import json
import re
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np

import sidec_jax
from sidec_jax.data import header, text
from sidec_jax.data.archives import read_archive
from sidec_jax.data.trajectories import numbered
from sidec_jax.data.truth import load_truth
from sidec_jax.errors import InputError, reading
from sidec_jax.files import staged
from sidec_jax.graph import NOT_BY_PAIR, Graph
from sidec_jax.metrics import Scores, score
from sidec_jax.relational.settings import MODEL_FILE

FORMAT = "sidec_jax graph"
FORMAT_VERSION = 2
FILES = ("edges.csv", "graph.graphml", "graph.npz", "run.json", "report.html")
# A spreadsheet would run a name with one of these starts as a formula; a leading apostrophe stops it.
FORMULA = re.compile(r"^(?='*[=+\-@])")
ESCAPED = re.compile(r"^'(?='*[=+\-@])")


def check_destination(folder: Path, inputs: Sequence[Path] = ()) -> None:
    """An earlier result may be replaced; a user's own file of the same name may not."""
    if blocker := next((path for path in [folder, *folder.parents] if path.is_file()), None):
        raise InputError(f"Cannot write to {folder}: {blocker} is a file.")
    written = (*FILES, MODEL_FILE)
    if clash := {path.resolve() for path in inputs} & {(folder / name).resolve() for name in written}:
        raise InputError(f"The results would replace the input {clash.pop()}. Choose another folder.")
    if taken := [name for name in written if (folder / name).exists()]:
        try:
            _read_record(folder)
        except InputError:
            raise InputError(
                f"{folder / taken[0]} is not part of a result that this version can replace. "
                "Move it, or choose another folder."
            ) from None


def save(graph: Graph, folder: Path, truth: np.ndarray | None) -> None:
    from sidec_jax.report.page import render

    check_destination(folder)
    edges = graph.to_frame()
    as_text = {name: FORMULA.sub("'", name) for name in graph.names}
    edges["source"], edges["target"] = edges["source"].map(as_text), edges["target"].map(as_text)
    matrices: dict[str, Any] = {
        name: value for name, value in vars(graph).items() if isinstance(value, np.ndarray)
    }
    record = {"format": FORMAT, "format_version": FORMAT_VERSION}
    record |= {
        name: value for name, value in vars(graph).items() if name not in matrices and value is not None
    }
    record |= {} if graph.model is None else {"model": MODEL_FILE}
    record |= {} if truth is None else {"metrics": asdict(score(graph, truth))}
    # Without a byte-order mark, a spreadsheet would garble accents.
    encoding = "utf-8" if "".join(graph.names).isascii() else "utf-8-sig"
    with staged(folder) as scratch:
        edges.to_csv(scratch / "edges.csv", index=False, encoding=encoding)
        nx.write_graphml(graph.to_networkx(), scratch / "graph.graphml")
        np.savez_compressed(scratch / "graph.npz", **matrices)
        if graph.model is not None:
            graph.model.save(scratch / MODEL_FILE)
        (scratch / "run.json").write_text(
            json.dumps(record, indent=1, default=np.generic.item) + "\n", "utf-8"
        )
        (scratch / "report.html").write_text(render(graph, truth, "report.html"), "utf-8")


def load(folder: Path) -> Graph:
    record = _read_record(folder)
    model = sidec_jax.RelationalModel.load(folder) if "model" in record else None
    with reading(folder / "graph.npz"):
        matrices: dict[str, Any] = read_archive(folder / "graph.npz")
        try:
            fields = {name: record[name] for name in ("method", "settings", "provenance")}
            fields |= {name: tuple(record[name]) for name in ("names", "notes", "problems")}
            graph = Graph(**matrices, **fields, model=model)
        except (KeyError, TypeError) as error:
            raise InputError(f"The saved graph is incomplete: {error}.") from None
        if any(
            matrices[name].shape[-2:] != (len(graph.names),) * 2 for name in matrices.keys() - NOT_BY_PAIR
        ):
            raise InputError("Its matrices do not fit the names in run.json.")
    return graph


def model_file(folder: Path) -> Path:
    """A model that an earlier result left in the folder is kept, but does not belong to this one."""
    if (folder / "run.json").exists() and "model" not in _read_record(folder):
        raise InputError(f"The result in {folder} has no model. Only nri and ipsi train one.")
    return folder / MODEL_FILE


def _read_record(folder: Path) -> dict[str, Any]:
    with reading(path := folder / "run.json"):
        record = json.loads(path.read_text("utf-8"))
        if not isinstance(record, dict) or record.get("format") != FORMAT:
            raise InputError("This is not the record of a saved graph.")
        if record.get("format_version") not in range(1, FORMAT_VERSION + 1):
            raise InputError("This has a newer format. Upgrade sidec_jax to read it.")
    return record


def read_edges(path: Path) -> Graph:
    """The ranking and calls of an edges.csv, ours or another tool's. Unlisted pairs rank last."""
    with reading(path):
        rows, delimiter = text.read_rows(path, largest=None)
        first = next(
            (line for line, row in rows.items() if {"source", "target", "score"} <= set(map(str.lower, row))),
            None,
        )
        if first is None:
            raise InputError("An edge table needs the columns source, target and score.")
        table = header.to_frame(rows, first)
        table = table[(table != "").any(axis=1)].rename(columns=str.lower)
        if (unnamed := (table[["source", "target"]] == "").any(axis=1)).any():
            raise InputError(f"Row {unnamed.idxmax()} needs a source and a target.")
        values = text.parse_numbers(table[["score"]], None, delimiter)[0][:, 0]
        if not np.isfinite(values).all() or not len(values):
            raise InputError(
                text.not_a_number(table[["score"]], np.isfinite(values).argmin(), 0)
                if len(values)
                else "It has no rows."
            )
    names, ends = np.unique(table[["source", "target"]].to_numpy(str), return_inverse=True)
    pairs = tuple(ends.reshape(-1, 2).T)
    scores, selected = np.full((len(names),) * 2, values.min() - 1), np.zeros((len(names),) * 2, bool)
    scores[pairs] = values
    if "selected" in table:
        selected[pairs] = table["selected"].str.lower().isin(["true", "1", "yes"])
    np.fill_diagonal(scores, 0)
    np.fill_diagonal(selected, False)
    # The folder's record knows the data's order, which a truth given as a plain matrix relies on.
    listed = [ESCAPED.sub("", name) for name in names.tolist()]
    order = _original_order(listed, path.parent)
    square = np.ix_(order, order)
    return Graph(
        tuple(listed[place] for place in order), scores[square], selected[square], np.ones_like(selected)
    )


def _original_order(names: list[str], folder: Path) -> list[int]:
    place = {name: position for position, name in enumerate(names)}
    try:
        recorded = _read_record(folder)["names"]
    except InputError:
        recorded = []
    order = recorded if set(recorded) == set(names) else sorted(names, key=lambda name: (len(name), name))
    return [place[name] for name in order]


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
