"""IPSI's Tables 1 and 3: springs, charged particles and Kuramoto oscillators, with a graph per trajectory.

`ipsi` starts from NRI's labels and `ipsi-meta` from the meta-dataset. `nri-long` trains for as long as `ipsi`
took, and `nri-timed` as long as `mpm`. Names with `together` or `mlp` are the ablations. The default preset
is reduced; `paper` wants a GPU.
"""

import argparse
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import jax
import numpy as np
import pandas as pd

from benchmarks import relational as benchmark
from sidec_jax import RelationalModel
from sidec_jax.host.files import staged
from sidec_jax.relational.fit import fit
from sidec_jax.relational.settings import default_settings, paper_settings
from sidec_jax.terminal import print_table, progress, short_errors, use_compilation_cache

PRESETS = {"quick": (default_settings, 10_000, 1000), "paper": (paper_settings, 50_000, 10_000)}
# Each row's method, and what it changes.
ROWS: dict[str, tuple[str, dict[str, Any]]] = {
    name: (name, {}) for name in ("nri", "mpm", "isidg", "ipsi", "ipsi-mpm")
}
ROWS |= {
    "ipsi-meta": ("ipsi", {}),
    "ipsi-mlp": ("ipsi", {"embedding": "mlp"}),
    "ipsi-meta-mlp": ("ipsi", {"embedding": "mlp"}),
    "ipsi-together": ("ipsi", {"together": True}),
    "nri-long": ("nri", {}),
    "nri-timed": ("nri", {}),
}
AS_LONG_AS = {"nri-long": "ipsi", "nri-timed": "mpm"}
CASE, ERRORS = ["system", "nodes", "method"], [f"mse{horizon}" for horizon in benchmark.HORIZONS]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--preset", choices=PRESETS, default="quick")
    parser.add_argument("--out", type=Path, default=Path("results", "ipsi"))
    parser.add_argument("--systems", nargs="+", choices=benchmark.SYSTEMS, default=list(benchmark.SYSTEMS))
    parser.add_argument("--nodes", type=int, nargs="+", default=[5, 10])
    parser.add_argument("--methods", nargs="+", choices=ROWS, default=list(ROWS)[:5])
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--steps", type=int, help="of training each model; default: the preset's")
    parser.add_argument("--trajectories", type=int, help="to train and to test on; default: the preset's")
    options = parser.parse_args()
    preset, trained, tested = PRESETS[options.preset]
    trained, tested = options.trajectories or trained, options.trajectories or tested
    use_compilation_cache()

    def train(row: str, system: str, series: np.ndarray, seed: int) -> tuple[RelationalModel, float]:
        method, changes = ROWS[row]
        base = benchmark.as_published(system, preset(method), "mpm" in method)
        # A step costs as much as there are pairs, so the quick preset takes fewer on larger systems.
        steps = options.steps or round(
            base.steps * (min(1, 5 / series.shape[2]) ** 2 if options.preset == "quick" else 1)
        )
        if row in AS_LONG_AS:
            other, own = (train(each, system, series, seed)[1] for each in (AS_LONG_AS[row], method))
            steps = round(steps * other / own)
        meta_types = benchmark.META_TYPES[system] if "meta" in row else ()
        settings = replace(base, steps=steps, meta_types=meta_types, **changes)
        model, parts = fit(series, method, seed, settings, options.out / "checkpoints", report)
        return model, sum(parts.values())

    rows = []
    with progress(log_in_pipe=True) as report:
        for system, nodes, seed in product(options.systems, options.nodes, options.seeds):
            training_key, test_key = jax.random.split(jax.random.key(seed))
            frames = benchmark.FRAMES + 1 + max(benchmark.HORIZONS)
            series = np.asarray(benchmark.simulate(training_key, system, trained, nodes, benchmark.FRAMES)[0])
            test, truth = map(np.asarray, benchmark.simulate(test_key, system, tested, nodes, frames))
            for method in options.methods:
                if "meta" in method and system not in benchmark.META_TYPES:
                    continue
                model, seconds = train(method, system, series, seed)
                measures = benchmark.judge(model, test, truth, np.ptp(series, axis=(0, 1, 2)))
                rows.append((system, nodes, method, seed, *measures, seconds))
                print(f"{system}, {nodes} nodes, seed {seed}, {method}: {measures[0]:.1f}%", flush=True)

    results = pd.DataFrame(rows, columns=[*CASE, "seed", "accuracy", *ERRORS, "seconds"])
    with staged(options.out) as scratch:
        results.to_csv(scratch / "results.csv", index=False)
    table = results.drop(columns="seed").groupby(CASE, sort=False).mean()
    table.insert(1, "published", [benchmark.PUBLISHED_ACCURACY.get(case, np.nan) for case in table.index])
    table[ERRORS] = table[ERRORS].map("{:.1e}".format)
    published = (benchmark.PUBLISHED_ERRORS.get(case, ()) for case in table.index)
    table["published mse"] = [" ".join(f"{error:.1e}" for error in errors) or "-" for errors in published]
    print_table(table.reset_index())
    print(f"Accuracy in %, with the {options.preset} preset. Wrote results.csv to {options.out}.")


if __name__ == "__main__":
    with short_errors():
        main()
