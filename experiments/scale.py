"""Time and peak memory of `infer` on a .npy file of VN_NS, against nodes and against rows.

Each size runs in a process of its own. The full preset writes up to 4.5 GiB under --out, and removes it.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from matplotlib.figure import Figure

from benchmarks.scale import measure, write_netsims
from sidec_jax.host.files import staged
from sidec_jax.terminal import print_table, progress, short_errors

# (nodes, trajectories, frames), along each axis.
PRESETS = {
    "tiny": {"nodes": [(10, 50, 10)], "rows": [(10, 100, 10)]},
    "quick": {
        "nodes": [(nodes, 2000, 10) for nodes in (100, 300, 1000)],
        "rows": [(100, count, 49) for count in (120, 1200, 12_000)],
    },
    "widest": {"nodes": [(5000, 12_000, 10)]},
    "full": {
        "nodes": [(nodes, 12_000, 10) for nodes in (100, 300, 1000, 2000, 5000)],
        "rows": [(1000, count, 49) for count in (1200, 4000, 12_000)],
    },
}


def plot(table: pd.DataFrame, path: Path) -> None:
    figure = Figure((8, 5), layout="constrained")
    panels = figure.subplots(2, 2, sharex="col", sharey="row").ravel()
    for axes, (cost, along) in zip(panels, product(["seconds", "peak GiB"], ["nodes", "rows"]), strict=True):
        line, other = table[table["along"] == along], "rows" if along == "nodes" else "nodes"
        axes.plot(line[along], line[cost], "o-", label=f"{line[other].iloc[0]:,} {other}")
        axes.set(xlabel=along, ylabel=cost, xscale="log", yscale="log" if cost == "seconds" else "linear")
        axes.set_xticks(line[along], map("{:,}".format, line[along]))
        axes.set_xticks([], minor=True)
        axes.label_outer()
        axes.legend(frameon=False)
    panels[-1].set_ylim(0)
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--preset", choices=PRESETS, default="quick")
    parser.add_argument("--noise", type=float, default=0, help="each level adds a deviation of 0.02")
    parser.add_argument("--out", type=Path, default=Path("results", "scale"))
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    cases = [(along, *size) for along, sizes in PRESETS[options.preset].items() for size in sizes]
    rows: list[tuple[object, ...]] = []
    with (
        TemporaryDirectory(dir=options.out) as folder,
        ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh,
        progress(log_in_pipe=True) as report,
    ):
        path = Path(folder, "series.npy")
        for along, nodes, count, frames in cases:
            report(f"{nodes} nodes, {count} trajectories", len(rows) / len(cases))
            truth = fresh.submit(write_netsims, path, nodes, count, frames, options.noise).result()
            rows.append((along, nodes, count * (frames - 1), *fresh.submit(measure, path, truth).result()))
    table = pd.DataFrame(
        rows, columns=["along", "nodes", "rows", "seconds", "peak GiB", "auroc", "aupr", "f1"]
    )
    with staged(options.out) as scratch:
        table.to_csv(scratch / "results.csv", index=False)
        if table["along"].nunique() > 1:
            plot(table, scratch / "scale.png")
    print_table(table)
    print(f"Wrote the results to {options.out}.")


if __name__ == "__main__":
    with short_errors():
        main()
