"""Our speed beside each baseline's, in float64. Run it on an idle machine.

`first` includes compilation, and `warm` does not. The longest NumPy loops are timed on a sample.
"""

import argparse
import os
import warnings
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path

import jax
import pandas as pd

from benchmarks import first_calls, speed
from sidec_jax.host.files import staged
from sidec_jax.terminal import print_table, progress, short_errors

RACES: dict[str, Callable[[], Iterator[speed.Race]]] = {
    race.__name__: race
    for race in (
        speed.kernel,
        speed.auto,
        speed.moments,
        speed.particles,
        speed.seeds,
        speed.notears,
        first_calls.new_shapes,
        first_calls.growth,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--data", type=Path, help="also race PCMCI on the folder described in docs/results.md"
    )
    parser.add_argument("--races", nargs="*", choices=RACES, default=list(RACES))
    parser.add_argument(
        "--features", nargs="*", choices=first_calls.FEATURES, default=list(first_calls.FEATURES)
    )
    parser.add_argument("--out", type=Path, default=Path("results", "benchmark"))
    options = parser.parse_args()
    if options.data and not find_spec("tigramite"):
        parser.error('--data needs tigramite. Install the peers with: pip install ".[peers]"')
    chosen = {name: RACES[name]() for name in options.races}
    chosen["features"] = first_calls.features(options.features)
    if options.data:
        chosen |= {"public data": speed.public(options.data), "the suite": first_calls.suite(options.data)}
    # Some races start a process of their own, which needs its share of a GPU.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

    rows = []
    with jax.enable_x64(True), progress(log_in_pipe=True) as report, warnings.catch_warnings(action="ignore"):
        for done, (name, races) in enumerate(chosen.items()):
            report(name, done / len(chosen))
            for work, baseline, ours, theirs, target in races:
                rows.append((work, *ours, baseline, theirs, theirs / ours.warm, target))
                print(
                    f"{work}: {ours.first:.3g} s, then {ours.warm:.3g} s; ratio {theirs / ours.warm:.3g}",
                    flush=True,
                )
    table = pd.DataFrame(rows, columns=["work", "first", "warm", "against", "theirs", "ratio", "target"])
    with staged(options.out) as scratch:
        table.to_csv(scratch / "results.csv", index=False)
    print_table(table)
    print(f"In seconds, on {jax.devices()[0].device_kind}. Wrote results.csv to {options.out}.")


if __name__ == "__main__":
    with short_errors():
        main()
