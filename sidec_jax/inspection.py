"""What ``sidec inspect`` shows."""

import numpy as np
import pandas as pd

from sidec_jax.auto.plan import Choices
from sidec_jax.cleaning.nodes import reduce_nodes
from sidec_jax.data.trajectories import Trajectories
from sidec_jax.errors import InputError
from sidec_jax.estimators.auto import repair_and_plan
from sidec_jax.limits import check_memory
from sidec_jax.terminal import Report


def describe(data: Trajectories) -> str:
    lengths = sorted({len(run) for run in data.runs})
    lines = {
        "Nodes": data.nodes,
        "Features per node": ", ".join(data.feature_names) or data.features,
        "Trajectories": len(data.runs),
        "Frames in each": lengths[0] if len(lengths) == 1 else f"{lengths[0]} to {lengths[-1]}",
        "Time step": "unknown" if data.step is None else f"{data.step:.6g} (in seconds, if times are dates)",
    }
    return "\n".join(f"{name}: {value}" for name, value in lines.items())


def find_problems(data: Trajectories, report: Report) -> tuple[str, ...]:
    """All that ``auto`` would warn of, and then what would stop it."""
    try:
        check_memory(data.frames, data.nodes, data.features)
        data, _ = reduce_nodes(data)
        return repair_and_plan(data, Choices(), None, report)[0].problems
    except InputError as error:
        return (*data.problems, f"No graph can be inferred. {error}")


def node_table(data: Trajectories) -> pd.DataFrame:
    """Each node's first value, range and share of missing values, over all its features."""
    return pd.DataFrame(
        {
            "node": data.names,
            "first": data.runs[0][0, :, 0],
            "lowest": np.fmin.reduce([np.fmin.reduce(run, axis=(0, 2)) for run in data.runs]),
            "highest": np.fmax.reduce([np.fmax.reduce(run, axis=(0, 2)) for run in data.runs]),
            "missing %": 100 * sum(np.isnan(run).any(axis=2).sum(axis=0) for run in data.runs) / data.frames,
        }
    )
