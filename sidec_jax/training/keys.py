"""What a stored result depends on besides its inputs, so that nothing stale is ever reused."""

import ast
import hashlib
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jax

PACKAGE = Path(__file__).parents[1]
LIBRARIES = ("jax", "jaxlib", "flax", "optax", "numpy", "scipy")
SETTINGS = ("jax_default_prng_impl", "jax_threefry_partitionable", "jax_default_matmul_precision")

_version = cache(version)


def environment() -> dict[str, Any]:
    """The device, the libraries' versions, and the settings of JAX that change numbers."""
    found = {name: _version(name) for name in LIBRARIES} | {
        name: jax.config.values[name] for name in SETTINGS
    }
    return {"environment": found | {"device": jax.local_devices()[0].device_kind}}


def program_digest(function: Callable[..., Any], *arguments: Any) -> str | None:
    """A hash of what a JAX function computes, with every value that it closes over.

    ``None`` if the program calls back into Python, where anything may happen, or reads no argument.
    """
    # JAX remembers a function's trace by its identity, and would miss a changed global.
    traced = jax.jit(lambda *given: function(*given)).trace(*arguments)
    text = traced.lower().as_text()
    return None if "callback" in text or "@main()" in text else hashlib.sha256(text.encode()).hexdigest()


@cache
def source_digest(folder: Path = PACKAGE) -> str:
    """A hash of all the code and weights in a folder. Comments, docstrings and layout do not count."""
    digest = hashlib.sha256()
    for file in sorted([*folder.rglob("*.py"), *folder.rglob("*.npz")]):
        digest.update(_without_prose(file) if file.suffix == ".py" else file.read_bytes())
    return digest.hexdigest()


def _without_prose(file: Path) -> bytes:
    tree = ast.parse(file.read_bytes())
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node):
            del node.body[0]
    return ast.dump(tree).encode()
