"""`auto` on public data with known graphs, beside `sidec`, tigramite's PCMCI and Granger tests.

The peers need `pip install ".[peers]"`.
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks import peers, public_data
from sidec_jax import load
from sidec_jax.host.files import staged
from sidec_jax.methods import configure
from sidec_jax.sweep.runner import MEASURED, measure
from sidec_jax.sweep.systems import Problem
from sidec_jax.terminal import print_table, progress, short_errors, silent, use_compilation_cache


def methods(lags: int) -> dict[str, Any]:
    return {
        "auto": "auto",
        "sidec": "sidec",
        "pcmci": lambda values: peers.pcmci(load(np.asarray(values)), lags),
        "pcmci-lag0": lambda values: peers.pcmci(load(np.asarray(values)), lags, first=0),
        "granger": lambda values: peers.granger(load(np.asarray(values)), lags),
        "no-pairwise": configure("auto", pairwise=0),
        "no-hubs": configure("auto", hubs=False),
        "no-same-step": configure("auto", same_step=False),
        "no-weights": configure("auto", weight_rows=False),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder described in docs/results.md")
    parser.add_argument("--out", type=Path, default=Path("results", "real_data"))
    parser.add_argument("--sets", nargs="+", choices=public_data.SETS, default=list(public_data.SETS))
    parser.add_argument(
        "--methods", nargs="+", choices=methods(1), default=["auto", "sidec", "pcmci", "granger"]
    )
    options = parser.parse_args()

    problems = [problem for name in options.sets for problem in public_data.SETS[name](options.data)]
    use_compilation_cache()
    rows = []
    with progress(log_in_pipe=True) as report:
        for done, (dataset, data, truth, lags) in enumerate(problems):
            for name in options.methods:
                report(f"{dataset}, {name}", done / len(problems))
                method, checkpoints = configure(methods(lags)[name]), options.out / "checkpoints"
                rows.append(
                    (dataset, name, *measure(method, [Problem(data, truth)], [0], checkpoints, silent)[0])
                )
    results = pd.DataFrame(rows, columns=["dataset", "method", *MEASURED])
    with staged(options.out) as scratch:
        results.to_csv(scratch / "results.csv", index=False)
    print_table(
        results.groupby(["dataset", "method"], sort=False)[MEASURED[:6]].mean().round(1).reset_index()
    )


if __name__ == "__main__":
    with short_errors():
        main()
