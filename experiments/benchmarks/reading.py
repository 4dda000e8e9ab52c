"""Reading a large CSV with ``load`` and with pandas. Each measurement is meant for a fresh process."""

import resource
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

from sidec_jax import load
from sidec_jax.host.limits import GIB

# Rows, columns, and the rows in each run.
TABLES = {"500,000 rows by 20": (500_000, 20, None), "10,000 runs of 10 rows by 5": (100_000, 5, 10)}


def write_table(path: Path, rows: int, columns: int, run_length: int | None) -> None:
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(rows, columns)).round(5)).add_prefix("x")
    run, step = np.divmod(np.arange(rows), run_length or rows)
    table.assign(time=step, **{"run": run} if run_length else {}).to_csv(path, index=False)


def measure(path: Path, ours: bool) -> tuple[float, float]:
    """Seconds, and the process's peak of resident GiB."""
    began = time.perf_counter()
    (load if ours else pd.read_csv)(path)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return time.perf_counter() - began, peak / GIB
