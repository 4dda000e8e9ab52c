"""``sidec inspect``."""

from typing import TYPE_CHECKING, Any

import sidec_jax
from sidec_jax.cli.options import READING, Data, print_findings, with_groups
from sidec_jax.host.errors import InputError
from sidec_jax.terminal import Report, print_table, progress, short_errors

if TYPE_CHECKING:
    import pandas as pd

    from sidec_jax.data.trajectories import Trajectories


UNITS = {"year": 31_557_600, "month": 2_629_800, "day": 86_400, "hour": 3600, "minute": 60, "second": 1}


@with_groups(reading=READING)
def inspect(data: Data, reading: dict[str, Any]) -> None:
    """Show how data is understood, and what is wrong with it."""
    with short_errors():
        with progress() as report:
            report("Reading", None)
            trajectories = sidec_jax.load(data, **reading)
            problems = find_problems(trajectories, report)
        print(describe(trajectories))
        print_findings(trajectories.notes, problems)
        print_table(node_table(trajectories))


def describe(data: "Trajectories") -> str:
    lengths = sorted({len(run) for run in data.runs})
    lines = {
        "Nodes": data.nodes,
        "Features per node": ", ".join(data.feature_names) or data.features,
        "Trajectories": len(data.runs),
        "Frames in each": lengths[0] if len(lengths) == 1 else f"{lengths[0]} to {lengths[-1]}",
        "Time step": _step(data),
    }
    return "\n".join(f"{name}: {value}" for name, value in lines.items())


def _step(data: "Trajectories") -> str:
    if data.step is None or not data.in_seconds:
        return "unknown" if data.step is None else f"{data.step:.6g}"
    unit = next((unit for unit, seconds in UNITS.items() if data.step >= 0.99 * seconds), "second")
    count = f"{data.step / UNITS[unit]:.3g}"
    return f"{count} {unit}{'s' * (count != '1')}"


def find_problems(data: "Trajectories", report: Report) -> tuple[str, ...]:
    """All that ``auto`` would warn of, and then what would stop it."""
    from sidec_jax.host.limits import check_memory
    from sidec_jax.inference import analyse
    from sidec_jax.methods import METHODS

    try:
        check_memory(data.frames, data.nodes, data.features)
        return analyse(METHODS["auto"], [data], [0], report=report)[0].problems
    except InputError as error:
        return (*data.problems, f"No graph can be inferred. {error}")


def node_table(data: "Trajectories") -> "pd.DataFrame":
    """Each node's first value, range and share of missing values, over all its features."""
    import numpy as np
    import pandas as pd

    return pd.DataFrame(
        {
            "node": data.names,
            "first": data.runs[0][0, :, 0],
            "lowest": np.fmin.reduce([np.fmin.reduce(run, axis=(0, 2)) for run in data.runs]),
            "highest": np.fmax.reduce([np.fmax.reduce(run, axis=(0, 2)) for run in data.runs]),
            "missing %": 100 * sum(np.isnan(run).any(axis=2).sum(axis=0) for run in data.runs) / data.frames,
        }
    )
