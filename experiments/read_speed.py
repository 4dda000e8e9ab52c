"""Time and peak memory of `load` on large CSV files, beside pandas' `read_csv`."""

import argparse
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.reading import TABLES, measure, write_table
from sidec_jax.terminal import print_table, short_errors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--share", type=float, default=1.0, help="of each table's rows")
    share, rows = parser.parse_args().share, []
    with TemporaryDirectory() as folder, ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh:
        path = Path(folder, "table.csv")
        for name, (length, columns, run_length) in TABLES.items():
            fresh.submit(write_table, path, int(share * length), columns, run_length).result()
            ours, theirs = (fresh.submit(measure, path, each).result() for each in (True, False))
            rows.append((name, *ours, *theirs))
    print_table(
        pd.DataFrame(rows, columns=["table", "seconds", "GiB", "pandas seconds", "pandas GiB"]).round(2)
    )


if __name__ == "__main__":
    with short_errors():
        main()
