"""Recover who influences whom from trajectories.

Names are imported on first use, so that ``sidec --help`` does not wait for JAX.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sidec_jax.errors import CheckpointError, DataWarning, InputError

if TYPE_CHECKING:
    from sidec_jax.dag.settings import DagSettings
    from sidec_jax.data.loading import load
    from sidec_jax.data.trajectories import Trajectories
    from sidec_jax.graph import Graph
    from sidec_jax.methods import infer
    from sidec_jax.metrics import Scores, score
    from sidec_jax.relational.model import RelationalModel
    from sidec_jax.relational.settings import PAPER_RELATIONAL, RelationalSettings
    from sidec_jax.vde.settings import PAPER_VDE, VdeSettings

__version__ = "0.2.0"
__all__ = [
    "PAPER_RELATIONAL",
    "PAPER_VDE",
    "CheckpointError",
    "DagSettings",
    "DataWarning",
    "Graph",
    "InputError",
    "RelationalModel",
    "RelationalSettings",
    "Scores",
    "Trajectories",
    "VdeSettings",
    "infer",
    "load",
    "score",
]

_HOMES = {
    "PAPER_RELATIONAL": "relational.settings",
    "PAPER_VDE": "vde.settings",
    "DagSettings": "dag.settings",
    "Graph": "graph",
    "RelationalModel": "relational.model",
    "RelationalSettings": "relational.settings",
    "Scores": "metrics",
    "Trajectories": "data.trajectories",
    "VdeSettings": "vde.settings",
    "infer": "methods",
    "load": "data.loading",
    "score": "metrics",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
