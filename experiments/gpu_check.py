"""Check a GPU against the CPU, and time both: the sweep, 64 vmapped seeds, `auto` and `pair-law`.

Each device runs in a process of its own, from an empty compilation cache. The exit status is 1 if they
disagree. Without a GPU, the CPU is checked against itself.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd

from benchmarks.devices import WORKS, run
from sidec_jax.terminal import print_table, short_errors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--works", nargs="*", choices=WORKS, default=list(WORKS))
    names = parser.parse_args().works
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh:
        device, cpu = (fresh.submit(run, platform, names).result() for platform in (None, "cpu"))
    table = pd.DataFrame(
        [
            (
                name,
                *device[name][:3],
                *cpu[name][1:3],
                np.abs(device[name][3] - cpu[name][3]).max(),
                WORKS[name][1],
            )
            for name in names
        ],
        columns=["work", "device", "first", "warm", "CPU first", "CPU warm", "difference", "allowed"],
    )
    print_table(table)
    if not (table["difference"] <= table["allowed"]).all():
        raise SystemExit("The devices disagree.")
    print("The devices agree. Times are in seconds.")


if __name__ == "__main__":
    with short_errors():
        main()
