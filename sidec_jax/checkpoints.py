"""One checkpoint on disk: named arrays in Orbax's format, beside a manifest that can verify them."""

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from sidec_jax.errors import CheckpointError

FORMAT_VERSION = 1
UNFINISHED = ".unfinished-"


def fingerprint(array: np.ndarray) -> dict[str, Any]:
    digest = hashlib.sha256(np.ascontiguousarray(array).data).hexdigest()
    return {"shape": list(array.shape), "dtype": array.dtype.name, "sha256": digest}


def write_checkpoint(folder: Path, arrays: Mapping[str, np.ndarray], settings: Any) -> None:
    """Write under a temporary name, then rename: ``folder`` is whole or absent, wherever a kill lands."""
    import orbax.checkpoint as ocp

    folder.parent.mkdir(parents=True, exist_ok=True)
    draft = Path(tempfile.mkdtemp(prefix=UNFINISHED, dir=folder.parent)).resolve()
    with ocp.StandardCheckpointer() as checkpointer:
        checkpointer.save(draft / "arrays", dict(arrays))
    fingerprints = {name: fingerprint(array) for name, array in arrays.items()}
    manifest = {"format_version": FORMAT_VERSION, "settings": settings, "arrays": fingerprints}
    (draft / "manifest.json").write_text(json.dumps(manifest, indent=1), encoding="utf-8")
    shutil.copymode(folder.parent, draft)
    draft.rename(folder)


def read_checkpoint(folder: str | os.PathLike[str]) -> dict[str, np.ndarray]:
    """The arrays of a checkpoint, bit for bit as they were written."""
    import orbax.checkpoint as ocp

    folder = Path(folder).resolve()
    try:
        manifest = json.loads((folder / "manifest.json").read_text(encoding="utf-8"))
        if manifest["format_version"] > FORMAT_VERSION:
            raise CheckpointError(
                f"The checkpoint {folder} has a newer format. Upgrade sidec_jax to read it."
            )
        # Without NumPy targets, Orbax silently restores float64 as float32.
        targets = {name: np.empty(of["shape"], of["dtype"]) for name, of in manifest["arrays"].items()}
        with ocp.StandardCheckpointer() as checkpointer:
            arrays = checkpointer.restore(folder / "arrays", targets)
        if {name: fingerprint(array) for name, array in arrays.items()} != manifest["arrays"]:
            raise ValueError("the arrays do not match their checksums")
    except (CheckpointError, MemoryError):
        raise
    except Exception as error:  # Orbax and TensorStore report damage with many types, Exception included
        raise CheckpointError(f"The checkpoint {folder} is damaged. Delete it to recompute it.") from error
    return arrays


def remove_checkpoint(folder: Path) -> None:
    """Rename before deleting, so that a kill cannot leave half a checkpoint under a valid name."""
    shutil.rmtree(folder.rename(folder.with_name(UNFINISHED + folder.name)))
