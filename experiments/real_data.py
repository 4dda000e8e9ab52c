"""`auto` on public data with known graphs, beside `sidec`, tigramite's PCMCI and Granger tests.

The peers need `pip install ".[peers]"`. Finished runs are kept under --out, and a rerun skips them.
"""

import argparse
from pathlib import Path

from sidec_jax.benchmarks import public_data
from sidec_jax.benchmarks.comparison import RANKERS, compare
from sidec_jax.files import staged
from sidec_jax.terminal import print_table, progress, short_errors, use_compilation_cache


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder described in docs/results.md")
    parser.add_argument("--out", type=Path, default=Path("results", "real_data"))
    parser.add_argument("--sets", nargs="+", choices=public_data.SETS, default=list(public_data.SETS))
    parser.add_argument(
        "--methods", nargs="+", choices=RANKERS, default=["auto", "sidec", "pcmci", "granger"]
    )
    options = parser.parse_args()

    problems = [problem for name in options.sets for problem in public_data.SETS[name](options.data)]
    use_compilation_cache()
    with progress(log_in_pipe=True) as report:
        results = compare(problems, options.methods, options.out / "checkpoints", report)
    with staged(options.out) as scratch:
        results.to_csv(scratch / "results.csv", index=False)
    means = results.groupby(["dataset", "method"], sort=False)[["auroc", "aupr", "seconds"]].mean()
    print_table(means.round(1).reset_index())


if __name__ == "__main__":
    with short_errors():
        main()
