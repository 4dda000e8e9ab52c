"""The public data sets with known graphs, as found under one folder."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from sidec_jax.data.loading import load
from sidec_jax.host.errors import InputError
from sidec_jax.results.metrics import scorable_truth
from sidec_jax.sweep.systems import Problem

_DREAM4 = "dream4/insilico_size100_{}_timeseries.tsv", "dream4/DREAM4_GoldStandard_InSilico_Size100_{}.tsv"
# Series and true graphs, as their owners publish them.
FILES = {
    "dream4": [(_DREAM4[0].format(network), _DREAM4[1].format(network)) for network in range(1, 6)],
    "rivers": [("rivers/rivers_ts_flood.csv", "rivers/truth.csv")],
    "beeline": [("beeline/ExpressionData.csv", "beeline/GroundTruthNetwork.csv")],
}


def read_files(folder: Path, name: str) -> list[Problem]:
    loaded = [(load(folder / series), folder / truth) for series, truth in FILES[name]]
    return [Problem(data, scorable_truth(truth, data.names)) for data, truth in loaded]


def read_suite(folder: Path) -> dict[str, list[Problem]]:
    """By family, from files suite/FAMILY__CASE.npz that hold run0, run1 and so on, and truth."""
    families = defaultdict(list)
    for file in sorted((folder / "suite").glob("*__*.npz")):
        with np.load(file) as arrays:
            data = load(
                [arrays[f"run{run}"] for run in range(sum(name.startswith("run") for name in arrays))]
            )
            families[file.stem.split("__")[0]].append(
                Problem(data, scorable_truth(arrays["truth"], data.names))
            )
    if not families:
        raise InputError(f"{folder / 'suite'} holds no FAMILY__CASE.npz files.")
    return dict(families)


def read_traffic(folder: Path, frames: int = 49) -> tuple[np.ndarray, np.ndarray]:
    """A PEMS folder, or a table of series beside its matrix: trajectories, and the symmetric road graph."""
    tables = sorted(folder.glob("*.csv"), key=lambda file: file.stat().st_size)
    archives = list(folder.glob("*.npz"))
    if len(archives) > 1 or len(archives) + len(tables) != 2:
        raise InputError(f"{folder} must hold one .npz or .csv file of series, and one .csv file of roads.")
    data = load(archives[0], axes="time,node,feature") if archives else load(tables[1])
    # PEMS03 names its sensors in a text file; the other sets count them.
    listed = [file.read_text(encoding="utf-8-sig").split() for file in folder.glob("*.txt")]
    names = next((tuple(ids) for ids in listed if len(ids) == data.nodes), data.names)
    roads = scorable_truth(tables[0], names)
    pieces = [
        run[start : start + frames] for run in data.runs for start in range(0, len(run) - frames + 1, frames)
    ]
    if not pieces:
        raise InputError(f"Too few rows: the series are shorter than {frames} frames.")
    return np.array(pieces, float), roads | roads.T
