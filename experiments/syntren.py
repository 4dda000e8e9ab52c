"""The SynTReN rows of the time-varying report's Table 1: static methods on 500 independent samples.

Each gene is ranked and standardised, and the diagonal is scored, as in the NO-BEARS script that the
report's figures probably come from.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from sidec_jax import infer, score
from sidec_jax.methods import configure
from sidec_jax.stats.transforms import ranks, standardised
from sidec_jax.terminal import print_table, progress, short_errors, use_compilation_cache

PUBLISHED = {
    "ecoli_100": (73.3, 8.5),
    "ecoli_300": (83.6, 10.5),
    "yeast_100": (83.2, 14.1),
    "yeast_300": (88.5, 11.6),
}
METHODS = {"notears": configure("notears", penalty=0.05, constraint="log-det", despike=False)}
METHODS |= {name: configure(name) for name in ("ppcor", "aracne", "clr", "pidc")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder described in docs/results.md")
    parser.add_argument("--sets", nargs="+", choices=PUBLISHED, default=list(PUBLISHED))
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    options = parser.parse_args()
    use_compilation_cache()

    rows = []
    with progress(log_in_pipe=True) as report:
        for done, name in enumerate(options.sets):
            with np.load(options.data / "syntren" / f"{name}.npz") as arrays:
                samples, truth = standardised(ranks(arrays["run0"])), arrays["truth"]
            rows.append((name, "notears, published", *PUBLISHED[name], np.nan))
            for method in options.methods:
                report(f"{name}, {method}", done / len(options.sets))
                found = score(infer(samples, METHODS[method]), truth, "authors")
                rows.append((name, method, 100 * found.auroc, 100 * found.aupr, 100 * found.f1))
    print_table(pd.DataFrame(rows, columns=["set", "method", "auroc", "aupr", "f1"]).round(1))


if __name__ == "__main__":
    with short_errors():
        main()
