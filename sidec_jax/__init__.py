"""Recover who influences whom from trajectories.

Names are imported on first use, so that ``sidec --help`` does not wait for JAX.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from sidec_jax.host.errors import CheckpointError, DataWarning, InputError
from sidec_jax.host.version import __version__

if TYPE_CHECKING:
    from sidec_jax.dag.settings import DagSettings
    from sidec_jax.data.loading import load
    from sidec_jax.data.trajectories import Trajectories
    from sidec_jax.effects.model import LinearModel
    from sidec_jax.groups import Groups, infer_groups
    from sidec_jax.inference import infer
    from sidec_jax.pair_law.model import PairLawModel
    from sidec_jax.relational.model import RelationalModel
    from sidec_jax.relational.settings import PAPER_RELATIONAL, RelationalSettings, paper_settings
    from sidec_jax.results.graph import Graph
    from sidec_jax.results.metrics import Scores, score
    from sidec_jax.sweep.comparison import Comparison
    from sidec_jax.sweep.runner import compare
    from sidec_jax.vde.settings import PAPER_VDE, VdeSettings
    from sidec_jax.vde.trained import VdeModel

__all__ = [
    "PAPER_RELATIONAL",
    "PAPER_VDE",
    "CheckpointError",
    "Comparison",
    "DagSettings",
    "DataWarning",
    "Graph",
    "Groups",
    "InputError",
    "LinearModel",
    "PairLawModel",
    "RelationalModel",
    "RelationalSettings",
    "Scores",
    "Trajectories",
    "VdeModel",
    "VdeSettings",
    "__version__",
    "compare",
    "infer",
    "infer_groups",
    "load",
    "paper_settings",
    "score",
]

_HOMES = {
    "PAPER_RELATIONAL": "relational.settings",
    "PAPER_VDE": "vde.settings",
    "Comparison": "sweep.comparison",
    "DagSettings": "dag.settings",
    "Graph": "results.graph",
    "Groups": "groups",
    "LinearModel": "effects.model",
    "PairLawModel": "pair_law.model",
    "RelationalModel": "relational.model",
    "RelationalSettings": "relational.settings",
    "Scores": "results.metrics",
    "Trajectories": "data.trajectories",
    "VdeModel": "vde.trained",
    "VdeSettings": "vde.settings",
    "compare": "sweep.runner",
    "infer": "inference",
    "infer_groups": "groups",
    "load": "data.loading",
    "paper_settings": "relational.settings",
    "score": "results.metrics",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    if name.isidentifier() and not name.startswith("_") and find_spec(f"{__name__}.{name}"):
        return import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
