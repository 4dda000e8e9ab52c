"""The classical methods whose heavy part is ours, timed beside their references.

The references are R's ppcor and parmigene, SciPy, and dit, which must all be installed. dit is timed on
a few triples of nodes, and scaled to all of them.
"""

import argparse
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from sidec_jax import infer
from sidec_jax.stats.transforms import equal_count_bins
from sidec_jax.terminal import print_table, short_errors

IN_R = {
    "ppcor": 'ppcor::pcor(rows, method = "spearman")',
    "aracne": "bins <- apply(rows, 2, function(x) floor((rank(x) - 0.5) / sqrt(length(x)))); "
    'parmigene::aracne.a(-0.5 * log(1 - pmin(cor(bins, method = "spearman")^2, 0.999999)), 0.1)',
}
TRIPLES = 3


def seconds(work: Callable[[], Any]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def in_r(method: str, rows: np.ndarray) -> float:
    with tempfile.TemporaryDirectory() as folder:
        rows.T.tofile(Path(folder, "rows"))
        script = f'rows <- matrix(readBin("rows", "double", {rows.size}), {len(rows)}); '
        script += f'cat(system.time({{{IN_R[method]}}})[["elapsed"]])'
        return float(
            subprocess.run(["Rscript", "-e", script], cwd=folder, capture_output=True, check=True).stdout
        )


def scipy_clr(rows: np.ndarray) -> np.ndarray:
    bins = (stats.rankdata(rows, axis=0) - 0.5) // len(rows) ** 0.5
    information = -np.log1p(-np.minimum(stats.spearmanr(bins).statistic ** 2, 0.999999)) / 2
    z = np.maximum(stats.zscore(information * (1 - np.eye(len(information))), axis=1, ddof=1), 0)
    return np.hypot(z, z.T)


def in_dit(rows: np.ndarray) -> float:
    from dit import Distribution
    from dit.pid import PID_WB

    nodes = rows.shape[1]
    bins = equal_count_bins(rows[:, : TRIPLES + 2], round(nodes**0.5))

    def decompose(first: int) -> None:
        counts = Counter(map(tuple, bins[:, first : first + 3].tolist()))
        PID_WB(Distribution(list(counts), [count / len(rows) for count in counts.values()])).get_pi(((0,),))

    return (
        np.mean([seconds(partial(decompose, first)) for first in range(TRIPLES)])
        * nodes
        * (nodes - 1)
        * (nodes - 2)
        / 2
    )


REFERENCES: dict[str, Callable[[np.ndarray], float]] = {name: partial(in_r, name) for name in IN_R}
REFERENCES |= {"clr": lambda rows: seconds(partial(scipy_clr, rows)), "pidc": in_dit}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--methods", nargs="+", choices=REFERENCES, default=list(REFERENCES))
    parser.add_argument("--nodes", type=int, default=100)
    parser.add_argument("--rows", type=int, default=98_000)
    options = parser.parse_args()
    rows = np.random.default_rng(0).normal(size=(options.rows, options.nodes)).cumsum(axis=1)
    table = pd.DataFrame(
        [
            (name, *(seconds(partial(infer, rows, name)) for _ in range(2)), REFERENCES[name](rows))
            for name in options.methods
        ],
        columns=["method", "first", "warm", "reference"],
    )
    print_table(table.eval("ratio = reference / warm"))


if __name__ == "__main__":
    with short_errors():
        main()
