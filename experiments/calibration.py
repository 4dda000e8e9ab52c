"""Whether `auto` calls edges at the error rate it states, by simulation."""

import argparse
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.series import independent_series, sparse_autoregression
from sidec_jax import infer
from sidec_jax.terminal import print_table, progress, short_errors, use_compilation_cache

NULLS = [(10, 500, 0.9), (10, 500, 0.99), (10, 500, 1.0), (20, 200, 0.95), (20, 2000, 0.95), (20, 2000, 1.0)]
# Nodes, steps, the two edge strengths, and the conditioning if it is forced.
SPARSE = [
    (20, 1000, (0.3, 0.3), None),
    (20, 1000, (0.3, 0.3), "sparse"),
    (100, 400, (0.3, 0.3), None),
    (20, 3000, (0.5, 0.1), None),
    (20, 3000, (0.5, 0.1), "sparse"),
    (20, 30_000, (0.5, 0.1), None),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200, help="per null; sparse graphs get a quarter as many")
    runs = max(4, parser.parse_args().runs)
    use_compilation_cache()
    nulls: list[tuple] = []
    sparse: list[tuple] = []
    with progress() as report:
        for null in NULLS:
            report(f"Independent series {null}", len(nulls) / len(NULLS))
            empty = [not infer(independent_series(seed, *null)).selected.any() for seed in range(runs)]
            nulls.append((*null, np.mean(empty)))
        for nodes, steps, strengths, conditioning in SPARSE:
            report(f"Sparse graphs of {nodes} nodes", len(sparse) / len(SPARSE))
            rates = []
            for series, truth in map(
                partial(sparse_autoregression, nodes=nodes, steps=steps, strengths=strengths),
                range(runs // 4),
            ):
                selected = infer(series, conditioning=conditioning).selected
                rates.append(((selected & ~truth).sum() / max(selected.sum(), 1), selected[truth].mean()))
            sparse.append((nodes, steps, strengths, conditioning or "chosen", *np.mean(rates, axis=0)))
    print_table(pd.DataFrame(nulls, columns=["nodes", "steps", "memory", "runs with no edge"]))
    print_table(pd.DataFrame(sparse, columns=["nodes", "steps", "strengths", "conditioning", "FDR", "power"]))


if __name__ == "__main__":
    with short_errors():
        main()
