"""The public data sets with known graphs, as found under one folder."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sidec_jax.data.loading import load
from sidec_jax.data.trajectories import Trajectories
from sidec_jax.host.errors import InputError
from sidec_jax.results.metrics import scorable_truth


class Problem(NamedTuple):
    """One graph to recover. ``peer_lags`` is given to the peers, which cannot choose their own."""

    dataset: str
    data: Trajectories
    truth: np.ndarray
    peer_lags: int


def _from_files(name: str, files: list[tuple[str, str]], peer_lags: int, folder: Path) -> list[Problem]:
    loaded = [(load(folder / series), folder / truth) for series, truth in files]
    return [Problem(name, data, scorable_truth(truth, data.names), peer_lags) for data, truth in loaded]


def _subjects(folder: Path) -> list[Problem]:
    (pooled,) = SETS["fmri-pooled"](folder)
    return [
        pooled._replace(dataset="fmri-single", data=replace(pooled.data, runs=[run]))
        for run in pooled.data.runs
    ]


_DREAM4 = "dream4/insilico_size100_{}_timeseries.tsv", "dream4/DREAM4_GoldStandard_InSilico_Size100_{}.tsv"
FILES = {
    "dream4": ([(_DREAM4[0].format(network), _DREAM4[1].format(network)) for network in range(1, 6)], 1),
    "fmri-pooled": ([("fmri/sim3.mat", "fmri/sim3.mat")], 1),
    "rivers": ([("rivers/rivers_ts_flood.csv", "rivers/truth.csv")], 3),
    "finance": (
        [("finance/random-rels_20_1_3_returns30007000_header.csv", "finance/random-rels_20_1_3.csv")],
        3,
    ),
    "traffic": ([("traffic/los_speed.csv", "traffic/los_adj.csv")], 1),
    "server": ([("it_monitoring/preprocessed_1.csv", "it_monitoring/structure.txt")], 1),
}
SETS: dict[str, Callable[[Path], list[Problem]]] = {
    name: partial(_from_files, name, files, lags) for name, (files, lags) in FILES.items()
} | {"fmri-single": _subjects}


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
