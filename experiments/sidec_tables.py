"""SIDEC's Tables 1, 2, 5 and 6 with all their rows, as measured AUROC and F1, and the published AUROC.

The neural methods take hours at the published size, so by default they run at 15 nodes or fewer, on few
trajectories and for few steps. Their rows are marked as reduced. A rerun skips what is finished.
"""

import argparse
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.published import PUBLISHED
from sidec_jax import compare
from sidec_jax.methods import METHODS, configure
from sidec_jax.stats.transforms import unit_frames
from sidec_jax.terminal import print_table, progress, short_errors, use_compilation_cache
from simulators import GENE_NETWORKS, catalogue, landscape_graph

NEURAL = ["nri", "mpm", "acd", "isidg", "rcsi"]
CLASSICAL = ["tigress", "aracne", "clr", "pidc", "scribe", "dyngenie3", "xgbgrn"]
CLASSICAL += ["pearson", "distance", "low-order", "semi-partial", "ppcor"]
TABLES = {
    "1": {name: [*NEURAL, "sidec"] for name in ("VN_SP", "VN_NS")},
    "2": {name: [*NEURAL, "sidec"] for name in GENE_NETWORKS},
    "5": {name: [*NEURAL, "sidec"] for name in ("SN_SP", "SN_NS")},
    "6": {"LN_SP": [*NEURAL, "sidec-v", "sidec"], "LN_NS": [*CLASSICAL, *NEURAL, "sidec-v", "sidec"]},
}
# A landscape's threshold, as a multiple of its nodes. The benchmark has a graph for each.
THRESHOLDS = (0.5, 1.0, 2.0)
NEURAL_NODES, NEURAL_TRAJECTORIES = 15, 400
# NetSims explodes on landscapes. This row shows what is left of SIDEC's kernel once the growth is taken out.
VARIANTS = {
    "lagged-pcor, unit frames": configure("lagged-pcor", encoder=lambda chunk: unit_frames(chunk[0])[None])
}


def systems(name: str) -> dict[str, Any]:
    if not name.startswith("LN"):
        return {name: name}

    def landscape(threshold: float) -> catalogue.System:
        return catalogue.system(name)._replace(
            draw=lambda key, size: landscape_graph(key, size.nodes, threshold * size.nodes)
        )

    return {f"{name} at {threshold:g}": landscape(threshold) for threshold in THRESHOLDS}


def run(name: str, rows: list[str], options: argparse.Namespace, report: Any) -> list[pd.DataFrame]:
    rows = [row for row in [*rows, "auto", *(VARIANTS if name == "LN_NS" else [])] if row in options.methods]
    sized, shared = (
        name not in GENE_NETWORKS,
        {"seeds": 1, "out": options.out, "scoring": options.scoring, "report": report},
    )
    reduced = {
        f"{row}, reduced": configure(
            row, steps=options.steps, null_type=True, pairs_per_step=1000, **{"relational.encoder": "mlp"}
        )
        for row in rows
        if row in NEURAL
    }
    others = {row: VARIANTS.get(row, row) for row in rows if row not in NEURAL}
    if "dyngenie3" in others:
        del others["dyngenie3"]
        others["dyngenie3, reduced"] = configure("dyngenie3", trees=options.trees)
    tables = []
    if others:
        tables.append(
            compare(
                others,
                systems(name),
                options.nodes if sized else None,
                trajectories=options.trajectories,
                **shared,
            )
        )
    if reduced:
        middle = dict([list(systems(name).items())[len(systems(name)) // 2]])
        tables.append(
            compare(
                reduced,
                middle,
                NEURAL_NODES if sized else None,
                trajectories=min(options.trajectories, NEURAL_TRAJECTORIES),
                **shared,
            )
        )
    return [
        table.runs.assign(dataset=name, method=table.runs["method"].str.removesuffix(", authors' scoring"))
        for table in tables
    ]


def formatted(runs: pd.DataFrame) -> pd.DataFrame:
    """A row per method, and a column per data set and size."""
    means = runs.groupby(["method", "dataset", "nodes"], sort=False)[["auroc", "f1"]].mean().reset_index()
    cells: dict[str, dict[str, str]] = {}
    for method, dataset, nodes, auroc, f1 in means.itertuples(index=False):
        published = PUBLISHED.get(method.removesuffix(", reduced"), {}).get(dataset, {}).get(nodes)
        cells.setdefault(method, {})[f"{dataset} {nodes}"] = f"{auroc:.1f} / {f1:.0f}" + (
            f" ({published})" if published else ""
        )
    return pd.DataFrame.from_dict(cells, orient="index").fillna("-").rename_axis("method").reset_index()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--out", type=Path, default=Path("results", "sidec_tables"))
    add("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    add("--methods", nargs="+", choices=[*METHODS, *VARIANTS], default=[*METHODS, *VARIANTS])
    add("--nodes", type=int, nargs="+", default=[15, 30, 50, 100])
    add("--trajectories", type=int, default=2000, help="the benchmark tests on 2,000")
    add("--steps", type=int, default=1000, help="of training each neural method")
    add("--trees", type=int, default=20, help="of dyngenie3, whose own default is 1,000")
    add("--scoring", choices=["pooled", "authors"], default="authors")
    options = parser.parse_args()
    use_compilation_cache()

    for number in options.tables:
        with progress(log_in_pipe=True) as report:
            runs = [
                part for name, rows in TABLES[number].items() for part in run(name, rows, options, report)
            ]
        if runs:
            print(f"\nTable {number}: AUROC / F1 in %, with the published AUROC in brackets")
            print_table(formatted(pd.concat(runs)))


if __name__ == "__main__":
    with short_errors():
        main()
