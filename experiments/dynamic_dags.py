"""AUROC against smoothing on slowly and quickly changing Gaussian networks, raw and standardised."""

import argparse
from functools import partial
from itertools import product
from pathlib import Path

import jax
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import simulators
from benchmarks.smoothing_curves import SMOOTHINGS, smoothing_curves
from sidec_jax.dag.acyclicity import CONSTRAINTS
from sidec_jax.host.files import staged
from sidec_jax.terminal import print_table, progress, short_errors, use_compilation_cache
from sidec_jax.training.keys import source_digest
from sidec_jax.training.stages import Stage

NETWORKS = {"slow": simulators.SLOW_CHANGE, "fast": simulators.FAST_CHANGE}
CODE = source_digest(), source_digest(Path(__file__).parent)
CURVE = ["network", "data", "model"]


def plot(means: pd.DataFrame, path: Path) -> None:
    figure = Figure((9, 3.8), layout="constrained")
    panels = dict(zip(NETWORKS, figure.subplots(1, 2, sharey=True), strict=True))
    for (network, data, model), curve in means.groupby(CURVE, sort=False):
        style = f"C{['squared', 'l1', 'kernel'].index(model)}" + ("-" if data == "raw" else ":")
        panels[network].plot(curve["smoothing"], curve["auroc"], style, label=f"{model}, {data}")
    for network, axes in panels.items():
        axes.set_xscale("symlog", linthresh=SMOOTHINGS[1], linscale=0.5)
        axes.set(title=f"The {network} network", xlabel="smoothing", ylabel="AUROC, %", xlim=(0, None))
    lines, labels = panels["slow"].get_legend_handles_labels()
    figure.legend(lines, labels, loc="outside right center", frameon=False)
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("results", "dynamic_dags"))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--nodes", type=int, default=10)
    parser.add_argument("--frames", type=int, default=20)
    parser.add_argument("--density", type=float, default=0.3, help="0.5 makes births as likely as deaths")
    parser.add_argument("--constraint", choices=CONSTRAINTS, default="trace-exp")
    options = parser.parse_args()
    use_compilation_cache()

    cases, rows = list(product(NETWORKS, ["raw", "standardised"], range(options.seeds))), []
    with progress(log_in_pipe=True) as report, jax.enable_x64(True):
        for done, (network, data, seed) in enumerate(cases):
            report(f"{network}, {data}, seed {seed}", done / len(cases))
            graph_key, sample_key = jax.random.split(jax.random.key(seed))
            weights = simulators.dynamic_dag(
                graph_key, options.nodes, options.frames, NETWORKS[network], options.density
            )
            series = np.asarray(simulators.dag_samples(sample_key, weights))[..., 0]
            series = series if data == "raw" else series / series.std(axis=(0, 1))
            settings = {"data": series, "truth": weights, "constraint": options.constraint, "code": CODE}
            measure = partial(smoothing_curves, series, np.asarray(weights) != 0, options.constraint)
            found = Stage(options.out / "checkpoints", "curves", settings).result(measure)
            for model in ("squared", "l1", "kernel"):
                automatic = float(found.get(f"{model}, automatic", np.nan))
                points = zip(SMOOTHINGS, found[model], strict=True)
                rows += [(network, data, model, seed, *point, automatic) for point in points]

    results = pd.DataFrame(rows, columns=[*CURVE, "seed", "smoothing", "auroc", "automatic"])
    means = results.groupby([*CURVE, "smoothing"], sort=False).mean().reset_index()
    with staged(options.out) as scratch:
        results.to_csv(scratch / "results.csv", index=False)
        plot(means, scratch / "auroc.png")
    summary = means.groupby(CURVE, sort=False).agg(
        none=("auroc", "first"),
        peak=("auroc", "max"),
        most=("auroc", "last"),
        automatic=("automatic", "mean"),
    )
    print_table(summary.round(1).reset_index())
    print(f"AUROC in %, by smoothing. Wrote results.csv and auroc.png to {options.out}.")


if __name__ == "__main__":
    with short_errors():
        main()
