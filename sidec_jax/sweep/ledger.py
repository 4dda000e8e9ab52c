"""A folder's results.csv: which of its rows new runs keep, replace or outdate."""

from pathlib import Path

import numpy as np
import pandas as pd

from sidec_jax.host.errors import InputError, reading
from sidec_jax.results.edge_table import ESCAPED

COLUMNS = ["dataset", "nodes", "method", "graph", "seed", "auroc", "aupr", "seconds"]
COLUMNS += ["f1", "precision", "recall", "trajectories", "frames", "noise", "fingerprint"]
LABELS = ["dataset", "method"]
# What tells one setting of a system from another.
SETTING = ["dataset", "nodes", "trajectories", "frames", "noise"]
METRICS = {"auroc": "AUROC", "aupr": "AUPR", "f1": "F1"}
RESULTS, OUTDATED = "results.csv", "outdated.csv"


def earlier_runs(folder: Path, file: str = RESULTS) -> pd.DataFrame | None:
    """The rows of the folder's table, if it has one. Files that are not a comparison's are refused."""
    taken = [name for name in ("table.tex", "plot.pdf") if (folder / name).exists()]
    if taken and not (folder / RESULTS).exists():
        raise InputError(
            f"{folder / taken[0]} is not part of a comparison. Move it, or choose another folder."
        )
    if not (path := folder / file).exists():
        return None
    with reading(path):
        runs = pd.read_csv(path, dtype=dict.fromkeys(LABELS, str), keep_default_na=False, na_values=[""])
        if not set(COLUMNS[:8]) <= set(runs):
            raise InputError("This is not a comparison's table. Move it, or choose another folder.")
    runs[LABELS] = runs[LABELS].fillna("").map(lambda text: ESCAPED.sub("", text))
    return runs.reindex(columns=list(dict.fromkeys([*COLUMNS, *runs])))


def sort_out(earlier: pd.DataFrame, runs: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Of the earlier rows that were not run again: those that still hold, and those that do not.

    A method's rows on a setting are outdated if one of them had other data, or another result on the same.
    """
    run, cell = ["method", "graph", "seed"], [*SETTING, "method"]
    unsized = earlier["trajectories"].isna()
    again = _among(earlier, runs, [*SETTING, *run]) | (unsized & _among(earlier, runs, [*SETTING[:2], *run]))
    pairs = earlier[~unsized].merge(runs, on=[*SETTING, "graph", "seed"], suffixes=("", "_now"))

    def differ(names: list[str]) -> np.ndarray:
        before, now = pairs[names].to_numpy(float), pairs[[f"{name}_now" for name in names]].to_numpy(float)
        return ~np.isclose(before, now, equal_nan=True).all(axis=1)

    changed = differ(["fingerprint"]) | (differ(list(METRICS)) & (pairs["method"] == pairs["method_now"]))
    outdated = _among(earlier, pairs[changed], cell)
    return earlier[~again & ~outdated], earlier[~again & outdated]


def _among(rows: pd.DataFrame, others: pd.DataFrame, names: list[str]) -> np.ndarray:
    return rows.set_index(names).index.isin(others.set_index(names).index)
