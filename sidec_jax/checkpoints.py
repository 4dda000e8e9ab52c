"""One checkpoint on disk: named arrays in Orbax's format, beside a manifest that can verify them."""

import hashlib
import json
import os
from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from functools import cache
from pathlib import Path
from threading import Lock
from typing import Any

import jax
import numpy as np

from sidec_jax.host.errors import CheckpointError
from sidec_jax.host.files import scratch_folder

FORMAT_VERSION = 1
# Orbax numbers its operations with one counter for the whole process.
_ONE_AT_A_TIME = Lock()


def fingerprint(array: np.ndarray) -> dict[str, Any]:
    digest = hashlib.sha256(np.ascontiguousarray(array).data).hexdigest()
    return {"shape": list(array.shape), "dtype": array.dtype.name, "sha256": digest}


def write_checkpoint(folder: Path, arrays: Mapping[str, np.ndarray], settings: Any, drafts: Path) -> None:
    """Write inside ``drafts``, then rename: ``folder`` is whole or absent, wherever a kill lands."""
    with scratch_folder(drafts) as scratch:
        draft = scratch.resolve() / "checkpoint"
        draft.mkdir()
        _outside_the_job(_save, draft / "arrays", dict(arrays))
        fingerprints = {name: fingerprint(array) for name, array in arrays.items()}
        manifest = {"format_version": FORMAT_VERSION, "settings": settings, "arrays": fingerprints}
        (draft / "manifest.json").write_text(json.dumps(manifest, indent=1), encoding="utf-8")
        draft.rename(folder)


def read_checkpoint(folder: str | os.PathLike[str]) -> dict[str, np.ndarray]:
    """The arrays of a checkpoint, bit for bit as they were written."""
    folder = Path(folder).resolve()
    try:
        manifest = json.loads((folder / "manifest.json").read_text(encoding="utf-8"))
        if manifest["format_version"] > FORMAT_VERSION:
            raise CheckpointError(
                f"The checkpoint {folder} has a newer format. Upgrade sidec_jax to read it."
            )
        # Without NumPy targets, Orbax silently restores float64 as float32.
        targets = {name: np.empty(of["shape"], of["dtype"]) for name, of in manifest["arrays"].items()}
        arrays = _outside_the_job(_restore, folder / "arrays", targets)
        if {name: fingerprint(array) for name, array in arrays.items()} != manifest["arrays"]:
            raise ValueError("the arrays do not match their checksums")
    except (CheckpointError, MemoryError):
        raise
    except Exception as error:  # Orbax and TensorStore report damage with many types, Exception included
        raise CheckpointError(f"The checkpoint {folder} is damaged. Delete it to recompute it.") from error
    return arrays


def _outside_the_job(function: Callable[..., Any], *arguments: Any) -> Any:
    """Under ``jax.distributed``, Orbax waits for every host and writes only the first one's NumPy arrays.

    Our hosts work on different stages, so each leaves its files to a process that is not part of the job.
    """
    with _ONE_AT_A_TIME:
        if jax.process_count() == 1:
            return function(*arguments)
        return _helper().submit(function, *arguments).result()


@cache
def _helper() -> Executor:
    """Not joblib's shared one, which a method in another thread may be using."""
    from joblib.externals.loky import ProcessPoolExecutor

    return ProcessPoolExecutor(1, timeout=3600, env={"JAX_PLATFORMS": "cpu"})


def _save(folder: Path, arrays: dict[str, np.ndarray]) -> None:
    import orbax.checkpoint as ocp

    with ocp.StandardCheckpointer() as checkpointer:
        checkpointer.save(folder, arrays)


def _restore(folder: Path, targets: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    import orbax.checkpoint as ocp

    with ocp.StandardCheckpointer() as checkpointer:
        return checkpointer.restore(folder, targets)
