"""A result folder: writing it, and reading it back."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from sidec_jax.data.archives import read_archive
from sidec_jax.data.saved import (
    GRAPH_FORMAT,
    GRAPH_VERSION,
    LINEAR_FILE,
    PAIR_LAW_FILE,
    RELATIONAL_FILE,
    VDE_FILE,
    read_record,
)
from sidec_jax.effects.model import LinearModel
from sidec_jax.host.errors import InputError, reading
from sidec_jax.host.files import staged
from sidec_jax.results.edge_table import write_csv
from sidec_jax.results.edge_types import coupling_table
from sidec_jax.results.findings import Findings
from sidec_jax.results.metrics import score
from sidec_jax.results.verdict import Verdict

FILES = ("edges.csv", "graph.graphml", "graph.npz", "run.json", "report.html")
MODEL_FILES = (RELATIONAL_FILE, VDE_FILE, PAIR_LAW_FILE, LINEAR_FILE)
# Tables that only some results have.
TABLE_FILES = ("couplings.csv", "changes.csv", "differences.csv", "subjects.csv")


def check_destination(folder: Path, inputs: Sequence[Path] = (), tables: Sequence[str] = ()) -> list[str]:
    """An earlier result may be replaced; a user's own file of the same name may not.

    ``tables`` are those of ``TABLE_FILES`` that will be written. Returns those of the earlier result.
    """
    if blocker := next((path for path in [folder, *folder.parents] if path.is_file()), None):
        raise InputError(f"Cannot write to {folder}: {blocker} is a file.")
    written = (*FILES, *MODEL_FILES, *tables)
    taken, earlier = [name for name in written if (folder / name).exists()], []
    if taken:
        with suppress(InputError):
            earlier = _table_files(read_record(folder))
            taken = [name for name in taken if name in tables and name not in earlier]
    if clash := {path.resolve() for path in inputs} & {
        (folder / name).resolve() for name in (*written, *earlier)
    }:
        raise InputError(f"The results would replace the input {clash.pop()}. Choose another folder.")
    if taken:
        raise InputError(
            f"{folder / taken[0]} is not part of a result that this version can replace. "
            "Move it, or choose another folder."
        )
    return earlier


def _table_files(record: dict[str, Any]) -> list[str]:
    names = [f"{name}.csv" for name, rows in record.get("tables", {}).items() if rows]
    return [
        name
        for name in TABLE_FILES
        if name in names + ["couplings.csv"] * (record.get("model") == PAIR_LAW_FILE)
    ]


def save(graph: Findings, folder: Path, truth: np.ndarray | None) -> None:
    from sidec_jax.results.report.page import render

    arrays: dict[str, Any] = graph.arrays()
    record = {"format": GRAPH_FORMAT, "format_version": GRAPH_VERSION}
    record |= {name: value for name, value in vars(graph).items() if name not in arrays and value is not None}
    if graph.model is not None:
        record["model"] = graph.model.file
    if graph.verdict is not None:
        record["verdict"] = asdict(graph.verdict)
    if truth is not None:
        record["metrics"] = {
            name: None if np.isnan(value) else value for name, value in asdict(score(graph, truth)).items()
        }
    tables = _table_files(record)
    outdated = set(check_destination(folder, tables=tables)) - set(tables)
    with staged(folder) as scratch:
        write_csv(graph.to_frame(), ["source", "target"], scratch / "edges.csv")
        for name in tables:
            table = (
                coupling_table(graph)
                if name == "couplings.csv"
                else pd.DataFrame(graph.tables[Path(name).stem])
            )
            write_csv(table, ["source", "target"], scratch / name)
        nx.write_graphml(graph.to_networkx(), scratch / "graph.graphml")
        np.savez_compressed(scratch / "graph.npz", **arrays)
        if graph.model is not None:
            graph.model.save(scratch / graph.model.file)
        (scratch / "run.json").write_text(
            json.dumps(record, indent=1, default=lambda array: array.tolist()) + "\n", "utf-8"
        )
        (scratch / "report.html").write_text(render(graph, truth, "report.html"), "utf-8")
    for name in outdated:
        (folder / name).unlink(missing_ok=True)


def load(folder: Path) -> Findings:
    record = read_record(folder)
    model = load_model(folder, record.get("model"))
    with reading(folder / "graph.npz"):
        matrices: dict[str, Any] = read_archive(folder / "graph.npz")
        try:
            fields = {name: record[name] for name in ("method", "settings", "provenance")}
            fields |= {name: tuple(record[name]) for name in ("names", "notes", "problems")}
            fields["verdict"] = Verdict(**record["verdict"]) if "verdict" in record else None
            graph = Findings(**matrices, **fields, model=model, tables=record.get("tables", {}))
        except (KeyError, TypeError) as error:
            raise InputError(f"The saved graph is incomplete: {error}.") from None
        graph.check_shapes(len(graph.names))
    return graph


def load_model(folder: Path, file: str | None) -> Any:
    """The models import Flax, so only a result that has one pays for that."""
    if file == RELATIONAL_FILE:
        from sidec_jax.relational.model import RelationalModel

        return RelationalModel.load(folder)
    if file == PAIR_LAW_FILE:
        from sidec_jax.pair_law.model import PairLawModel

        return PairLawModel.load(folder)
    if file == LINEAR_FILE:
        return LinearModel.load(folder)
    if file == VDE_FILE:
        from sidec_jax.vde.trained import VdeModel

        return VdeModel.load(folder)
    return None


def load_forecaster(path: Path) -> Any:
    """The model in a result folder, or in a file of any name."""
    files = {
        "sidec_jax pair law": PAIR_LAW_FILE,
        "sidec_jax linear model": LINEAR_FILE,
        "sidec_jax relational model": RELATIONAL_FILE,
    }
    if path.is_dir():
        file = read_record(path).get("model")
    else:
        with reading(path):
            file = files.get(json.loads(str(read_archive(path).get("record", "{}"))).get("format"))
    if file not in files.values():
        raise InputError(f"{path} has no model that can forecast.")
    return load_model(path, file)
