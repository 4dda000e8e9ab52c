"""Traces kept on disk. JAX's own cache spares a new process the compiling, but not the tracing."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jax
import numpy as np
from joblib import Memory

from sidec_jax.compiling.ahead import shape_of

PACKAGE = Path(__file__).parents[1]
LARGEST_STORE = 2**26


def code_digest(folder: Path) -> str:
    return hashlib.sha256(b"".join(file.read_bytes() for file in sorted(folder.rglob("*.py")))).hexdigest()


# Taken now: the files may be edited while this process still runs the old code.
CODE = code_digest(PACKAGE), *map(version, ["jax", "jaxlib", "flax", "numpy"])


@cache
def stored(function: Callable[..., Any]) -> Callable[..., Any]:
    """For use under ``jit``: ``function``, traced by no process twice. It has no derivative.

    It must be this package's own, and close over nothing, as only its name and arguments identify it.
    Without a writable folder as JAX's compilation cache, nothing is kept.
    """

    @wraps(function)
    def from_store(*arguments: Any) -> Any:
        if (memory := _memory()) is None:
            return function(*arguments)
        leaves, tree = jax.tree.flatten(arguments)
        arrays = {
            place: leaf for place, leaf in enumerate(leaves) if isinstance(leaf, jax.Array | np.ndarray)
        }
        described = [jax.typeof(leaf) if place in arrays else leaf for place, leaf in enumerate(leaves)]
        setting = CODE, jax.config.values, jax.default_backend()
        key = repr([function.__module__, function.__qualname__, tree, described, setting]).encode()

        def of_arrays(*given: Any) -> Any:
            filled = dict(enumerate(leaves)) | dict(zip(arrays, given, strict=True))
            return function(*jax.tree.unflatten(tree, list(filled.values())))

        def export() -> tuple[bytearray, Any]:
            memory.reduce_size(LARGEST_STORE)
            return _exported(of_arrays, [shape_of(described[place]) for place in arrays])

        program, result = memory.cache(_once, ignore=["compute"])(hashlib.sha256(key).hexdigest(), export)
        return jax.tree.unflatten(result, jax.export.deserialize(program).call(*arrays.values()))

    return from_store


def _memory() -> Memory | None:
    settings = jax.config.values
    folder = settings["jax_enable_compilation_cache"] and settings["jax_compilation_cache_dir"]
    if folder and "://" not in folder and not settings["jax_disable_jit"]:
        with suppress(OSError):
            (store := Path(folder, "traces of sidec_jax")).mkdir(parents=True, exist_ok=True)
            return Memory(store, verbose=0) if os.access(store, os.W_OK) else None
    return None


def _once(key: str, compute: Callable[[], Any]) -> Any:
    return compute()


def _exported(function: Callable[..., Any], shapes: list[Any]) -> tuple[bytearray, Any]:
    """The program from and to flat lists, which JAX can write without knowing our classes; and its result."""
    whole = jax.jit(function)
    flat = jax.jit(lambda *arrays: jax.tree.leaves(whole(*arrays)))
    return jax.export.export(flat)(*shapes).serialize(), jax.tree.structure(whole.eval_shape(*shapes))
