"""`auto` on series that only seem to have edges, and on single edges that are hard to see."""

import argparse

import numpy as np
import pandas as pd

from benchmarks.traps import NO_EDGE, ONE_EDGE
from sidec_jax import infer
from sidec_jax.terminal import print_table, short_errors, use_compilation_cache


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--series", nargs="+", choices=NO_EDGE | ONE_EDGE, default=[*NO_EDGE, *ONE_EDGE])
    options = parser.parse_args()
    use_compilation_cache()
    rows = []
    for name in options.series:
        draw = (NO_EDGE | ONE_EDGE)[name]
        selected = np.array(
            [infer(draw(np.random.default_rng(seed))).selected for seed in range(options.seeds)]
        )
        found = selected[:, 0, 1] & (name in ONE_EDGE)
        clean = selected.sum(axis=(1, 2)) == found
        rows.append((name, clean.sum(), found.sum() if name in ONE_EDGE else np.nan))
    print_table(
        pd.DataFrame(rows, columns=["series", "seeds without a false edge", "seeds that find the edge"])
    )


if __name__ == "__main__":
    with short_errors():
        main()
