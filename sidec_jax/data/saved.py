"""The records of what this package saves: a result folder's run.json, and a model's .npz file."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from sidec_jax.data.archives import read_npz
from sidec_jax.host.errors import InputError, reading
from sidec_jax.host.files import staged

GRAPH_FORMAT, GRAPH_VERSION = "sidec_jax graph", 4
RELATIONAL_FILE, VDE_FILE, PAIR_LAW_FILE = "relational-model.npz", "vde-model.npz", "pair-law-model.npz"
LINEAR_FILE = "linear-model.npz"


def read_record(folder: Path) -> dict[str, Any]:
    """The run.json of a result folder."""
    with reading(path := folder / "run.json"):
        return _checked(json.loads(path.read_text("utf-8")), GRAPH_FORMAT, GRAPH_VERSION)


def write_model(path: str | os.PathLike[str], record: Mapping[str, Any], arrays: Mapping[str, Any]) -> None:
    """One .npz file, in which the array ``record`` holds JSON."""
    path = Path(path)
    with staged(path.parent) as scratch, (scratch / path.name).open("wb") as file:
        np.savez(file, record=json.dumps(record, default=np.generic.item), **arrays)


@contextmanager
def read_model(
    path: str | os.PathLike[str], file: str, kind: str, version: int
) -> Iterator[tuple[dict[str, Any], dict[str, np.ndarray]]]:
    """The record and the arrays at ``path``, or in the result folder's ``file``. A missing entry is named."""
    path = Path(path)
    if path.is_dir():
        # A model that an earlier result left in the folder is kept, but does not belong to this one.
        if (path / "run.json").exists() and read_record(path).get("model") != file:
            raise InputError(f"The result in {path} has no model of this method.")
        path /= file
    with reading(path):
        arrays = read_npz(path)
        record = _checked(json.loads(str(arrays.pop("record", "{}"))), kind, version)
        try:
            yield record, arrays
        except (KeyError, TypeError) as error:
            raise InputError(f"The model is incomplete: {error}.") from None


def _checked(record: Any, kind: str, version: int) -> dict[str, Any]:
    if not isinstance(record, dict) or record.get("format") != kind:
        raise InputError(f"This is not a saved {kind}.")
    if record.get("format_version") not in range(1, version + 1):
        raise InputError("This has a newer format. Upgrade sidec_jax to read it.")
    return record
