"""Arrays in any axis order, as trajectories."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from sidec_jax.data.codes import without_codes
from sidec_jax.data.runs import LARGEST_COPY
from sidec_jax.data.trajectories import Trajectories, numbered
from sidec_jax.host.errors import InputError
from sidec_jax.host.limits import check_size

AXES = ("trajectory", "time", "node", "feature")
USUAL_AXES = {2: AXES[1:3], 3: AXES[:3], 4: AXES}
SEPARATE_GRAPHS = (
    "Each trajectory or step has a graph of its own, and a pooled graph describes none of them. "
    "nri, ipsi and time-varying also give the separate ones."
)


def read_npy(path: Path) -> np.ndarray:
    """Map the file into memory. That refuses Python objects, so nothing is ever unpickled."""
    return np.lib.format.open_memmap(path, mode="r")


class Run(np.ndarray):
    """A ``(time, node, feature)`` array out of ``load``, which is read back with those axes."""

    __array_priority__ = -1.0  # whatever is stacked from several is a plain array
    frame_shape: tuple[int, ...] = ()

    def __array_finalize__(self, source: Any) -> None:
        self.frame_shape = getattr(source, "frame_shape", self.shape[1:])

    def __array_wrap__(self, result: Any, context: Any = None, return_scalar: bool = False) -> Any:
        plain = np.asarray(result)
        return plain.view(Run) if plain.shape == self.shape and plain.ndim == 3 else plain[()]


def from_array(
    array: Any,
    axes: str | None = None,
    names: Sequence[str] | None = None,
    missing: Sequence[float] | None = None,
) -> Trajectories:
    values = _numeric(array)
    # No graph has a single node, so a last axis of one is a feature.
    if values.ndim == 3 and (values.shape[2] == 1 or values.shape[1:] == getattr(array, "frame_shape", None)):
        axes = axes or "time,node,feature"
    order = tuple(axes.replace(",", " ").split()) if axes else USUAL_AXES.get(values.ndim)
    if order is None:
        raise InputError(
            f"The array has shape {values.shape}. Expected (time, node), (trajectory, time, node) "
            "or (trajectory, time, node, feature)."
        )
    if not {"time", "node"} <= set(order) <= set(AXES) or not len(set(order)) == len(order) == values.ndim:
        raise InputError(
            f"The axes {axes!r} do not describe an array of shape {values.shape}. "
            "Name each axis once: time and node, and trajectory or feature if present."
        )
    note = f"Read an array of shape {values.shape} as ({', '.join(order)})."
    values = values.transpose([order.index(axis) for axis in AXES if axis in order])
    values = np.expand_dims(values, [place for place, axis in enumerate(AXES) if axis not in order])
    check_size(values.shape[0] * values.shape[1], *values.shape[2:])
    names, problems = tuple(names or numbered(values.shape[2])), list[str]()
    if values.size and len(names) == values.shape[2] and (missing or values.size <= LARGEST_COPY):
        columns = values.reshape(*values.shape[:2], -1)
        columns, problems = without_codes(columns, np.repeat(names, values.shape[3]).tolist(), missing)
        values = columns.reshape(values.shape) if problems else values
    return Trajectories(list(values), names, (note,), tuple(problems))


def graph_problems(graph: np.ndarray) -> tuple[str, ...]:
    """Only whether the stored graphs differ is read from them; no method sees any."""
    differs = graph.ndim == 3 and (graph != graph[:1]).any()
    return (SEPARATE_GRAPHS,) * bool(differs)


def _numeric(array: Any) -> np.ndarray:
    try:
        values = np.asanyarray(array)
        if values.dtype.kind not in "biufO":
            raise TypeError(f"it holds {values.dtype}")
        if values.dtype.kind == "O" or np.ma.isMaskedArray(values):
            return np.ma.filled(values.astype(float), np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(f"The data is not an array of real numbers: {error}.") from None
    return np.asarray(values)
